//! Tables as people save them, and as we write them.

use proptest::{prelude::*, test_runner::RngSeed};
use study_tables::{Column, Field, Table, TableError, TableWriter};

const COLUMNS: [Column; 3] =
    [Column::required("node").or(&["id"]), Column::required("opinion"), Column::optional("gamma")];

type Opinion = (String, f64, Option<f64>);

fn opinions(table: &Table) -> Result<Vec<Opinion>, TableError> {
    let mut rows = table.rows(&COLUMNS)?;
    let mut found = Vec::new();
    while let Some(row) = rows.next_row()? {
        found.push((row.text(0)?.to_owned(), row.number(1)?, row.optional_number(2)?));
    }
    Ok(found)
}

fn parse(text: &str) -> Result<Vec<Opinion>, TableError> {
    opinions(&Table::from_text("x.csv", text))
}

#[test]
fn every_spelling_gives_the_same_table() {
    let expected = vec![("room#4".to_owned(), 37.5, None), ("Zoë".to_owned(), -2.0, None)];
    for text in [
        "node,opinion\nroom#4,37.5\nZoë,-2\n",
        "room#4,37.5\nZoë,-2",
        "room#4   37.5 \n Zoë\t-2\n",
        "\u{feff}node;opinion\r\nroom#4;37,5\r\n;\r\n\r\nZoë;−2\r\n",
        "room#4;37,5\rZoë;-2\r",
        "sep=;\nroom#4;37,5\nZoë;-2\n",
        "node\topinion\tgamma\nroom#4\t37.5\t\nZoë\t-2\t\n",
        "node\tnote\topinion\nroom#4\t\t37.5\nZoë\ta, b\t-2\n",
        "Opinion by node, wave 2\nExported,2024\n\n,OPINION , Node\n0,37.5,room#4\n1,-2,Zoë\n",
        "# a \"comment\n% another\nID, \"opinion\"\n\"room#4\" , \"37,5\",\nZoë, -2e0,\n",
        "# opinion node\n37.5 room#4\n-2 Zoë\n",
    ] {
        assert_eq!(parse(text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, message) in [
        ("node,opinion\na,1\n\nb,\n", "x.csv, line 4: opinion is missing"),
        ("node,opinion\n\"a\nb\",1\nc,NaN\n", "line 4: opinion is \"NaN\", which is not a finite"),
        ("opinion,node\n1,a\n#DIV/0!,b\n", "line 3: opinion is \"#DIV/0!\", a spreadsheet's error"),
        ("node;opinion\n#NV;1\nb;2\n", "line 2: node is \"#NV\", a spreadsheet's error"),
        ("node,opinion\na,37,5\n", "line 2: there are 3 cells where 2"),
        ("node,opinoin\na,1\n", "line 1: there is a column \"opinoin\" but no \"opinion\""),
        ("node,opinion,gama\na,1,0.5\n", "\"gama\" but no \"gamma\""),
        ("score,node\n1,2\n", "no column \"opinion\""),
        ("who,score\na,2\n", "a header should name the columns node, opinion"),
        ("node,opinion,Opinion\na,1,2\n", "appears twice"),
        ("node,opinion\n\"a,1\nb,2\n", "line 2: a quotation mark is never closed"),
        ("node\topinion\na\t1,234\n", "decimals or thousands"),
        ("node;opinion\na;1.234\nb;0,5\n", "mixes points and commas"),
        ("node,opinion\n", "there are no rows"),
        ("", "there are no rows"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?} gave {error}");
    }
}

#[test]
fn files_are_unicode_or_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.csv");
    let utf16: Vec<u8> = "\u{feff}Zoë\t1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&path, utf16).unwrap();
    assert_eq!(opinions(&Table::read(&path).unwrap()).unwrap(), [("Zoë".to_owned(), 1.0, None)]);
    std::fs::write(&path, b"Zo\xeb,1\n").unwrap();
    assert!(Table::read(&path).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn formulas_stay_text_and_negative_numbers_stay_numbers() {
    let mut writer = TableWriter::new(Vec::new(), ["a", "b", "c"]).unwrap();
    writer.row(["=1+1".into(), (-2.5).into(), "-7".into()]).unwrap();
    writer.row(["#tag".into(), Field::Empty, "@x,y".into()]).unwrap();
    assert!(writer.row([Field::Empty]).is_err());
    assert_eq!(String::from_utf8(writer.finish().unwrap()).unwrap(), "a,b,c\n'=1+1,-2.5,-7\n\"#tag\",,\"'@x,y\"\n");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_we_write_reads_back_whole(
        rows in prop::collection::vec(("[-=+@'\"#%,; \t\r\na1é]{1,6}", prop::num::f64::NORMAL), 1..8),
    ) {
        let mut writer = TableWriter::new(Vec::new(), ["node", "opinion"]).unwrap();
        for (node, opinion) in &rows {
            writer.row([node.into(), (*opinion).into()]).unwrap();
        }
        let text = String::from_utf8(writer.finish().unwrap()).unwrap();
        let expected: Vec<Opinion> = rows.iter().map(|(node, opinion)| (node.clone(), *opinion, None)).collect();
        prop_assert_eq!(parse(&text).unwrap(), expected);
        for (record, (node, _)) in csv::Reader::from_reader(text.as_bytes()).records().zip(&rows) {
            let cell = record.unwrap()[0].to_owned();
            prop_assert!(cell == *node || cell.strip_prefix('\'') == Some(node));
            prop_assert!(!cell.trim_start().starts_with(['=', '@']));
        }
    }

    #[test]
    fn any_text_gives_finite_numbers_or_an_error(text in "(node|opinion|[-'\"#,; \t\r\n.019é−]){0,40}") {
        match parse(&text) {
            Ok(rows) => prop_assert!(!rows.is_empty() && rows.iter().all(|row| row.1.is_finite())),
            Err(error) => prop_assert!(error.to_string().starts_with("x.csv")),
        }
    }
}
