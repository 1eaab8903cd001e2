//! Tables as people save them, and as we write them.

use std::io::Write;

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252};
use flate2::{Compression, write::GzEncoder};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use study_tables::{Column, Field, MAX_FILE_BYTES, Table, TableError, TableWriter};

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
fn a_value_is_one_part_however_its_accents_are_typed() {
    let table = Table::from_text("log.csv", "x,city\n1,Z\u{fc}rich\n2,Bern\n4,Zu\u{308}rich\n");
    let mut rows = table.rows(&[Column::required("x")]).unwrap();
    let mut split = study_tables::Split::new(&table, &rows, &["City".into()]).unwrap();
    while let Some(row) = rows.next_row().unwrap() {
        *split.part(&row, || 0.0).unwrap() += row.number(0).unwrap();
    }
    let sums: Vec<_> = split.into_parts().into_iter().map(|(key, sum)| format!("{key}: {sum}")).collect();
    assert_eq!(sums, ["city = Z\u{fc}rich: 5", "city = Bern: 2"]);
}

#[test]
fn every_spelling_gives_the_same_table() {
    let expected = vec![("room#4".to_owned(), 37.5, None), ("Zoë".to_owned(), -2.0, None)];
    for text in [
        "node,opinion\nroom#4,37.5\nZoë,-2\n",
        "room#4,37.5\nZoë,-2",
        "node,opinion\nroom#4,３７．５\nZoë,－２",
        "room#4   37.5 \n Zoë\t-2\n",
        "\u{feff}node;opinion\r\nroom#4;37,5\r\n;\r\n\r\nZoë;−2\r\n",
        "room#4;37,5\rZoë;-2\r",
        "sep=;\nroom#4;37,5\nZoë;-2\n",
        "node\topinion\tgamma\nroom#4\t37.5\t\nZoë\t-2\t\n",
        "node\tnote\topinion\nroom#4\t\t37.5\nZoë\ta, b\t-2\n",
        "Opinion by node, wave 2\nExported,2024\n\n,OPINION , Node\n0,37.5,room#4\n1,-2,Zoë\n",
        "# a \"comment\n% another\nID, \"opinion\"\n\"room#4\" , \"37,5\",\nZoë, -2e0,\n",
        "# opinion node\n37.5 room#4\n-2 Zoë\n",
        "node,opinion\nroom#4 37.5\nZoë -2\n",
        "node,opinion,gamma\nroom#4,37.5,NA\n# a comment, that, fits\n#nor this\nZoë,-2,\n",
        "\"node\" \"opinion\"\n\"1\" \"room#4\" 37.5\n\"2\" \"Zoë\" -2\n",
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
        ("a,1\nb,2\nnode,opinion\nc,1\n", "line 1: this looks like a row, but the header is below it"),
        ("node,opinion\na,1\nnode,opinion\nb,2\n", "line 3: the header appears again"),
        ("#fire,1\nb,2\n", "line 1: this could be a comment or a row"),
        ("node,opinion\n", "there are no rows"),
        ("", "there are no rows"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text:?} gave {error}");
    }
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_is_decoded_or_named_as_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.csv");
    std::fs::write(&path, b"Zo\xeb,1\n").unwrap();
    assert_eq!(opinions(&Table::read(&path).unwrap()).unwrap(), [("Zoë".to_owned(), 1.0, None)]);
    let refusal = |bytes: &[u8]| Table::from_bytes("piped", bytes).unwrap_err().to_string();
    assert!(refusal(b"PK\x03\x04\x14\0\x06\0[Content_Types].xml").starts_with("piped: this is an .xlsx"));
    assert!(refusal(b"\xd0\xcf\x11\xe0\0\0").starts_with("piped: this is not text"));
    let whole = gzipped(b"node,opinion\na,1\n");
    assert!(refusal(&whole[..whole.len() - 9]).starts_with("cannot read piped"));
    std::fs::File::create(&path).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(Table::read(&path).unwrap_err().to_string().contains("limit of 1 GiB"));
}

#[test]
fn too_many_rows_or_cells_are_refused() {
    let table = Table::from_text("x.csv", "a,1\nb,2\n");
    let mut rows = table.rows(&COLUMNS).unwrap().at_most(1);
    assert!(
        rows.next_row().is_ok() && rows.next_row().is_err_and(|error| error.to_string().contains("limit of 1 rows"))
    );
    let wide = parse(&format!("node,opinion\na,1{}", ",".repeat(20_000))).unwrap_err();
    assert!(wide.to_string().contains("line 2: this row has more than the limit"));
}

#[test]
fn further_columns_are_read_by_their_headings() {
    let table = Table::from_text("x.csv", "Team,node,opinion,age\nred,a,1,old\n");
    let mut rows = table.rows(&COLUMNS).unwrap();
    assert_eq!(rows.others().collect::<Vec<_>>(), [(3, "Team"), (4, "age")]);
    let row = rows.next_row().unwrap().unwrap();
    assert_eq!(row.text(3).unwrap(), "red");
    assert!(row.number(4).unwrap_err().to_string().contains("line 2: age is \"old\""));
}

/// Names in a script, and the encoding in which its users' spreadsheets save them.
const SCRIPTS: [(&Encoding, [&str; 5]); 4] = [
    (UTF_8, ["#fire", "Lee, Bo; Jr", "say \"hi\"", "50%", "%d"]),
    (WINDOWS_1252, ["André", "Jürgen Müller", "Françoise", "José García", "Hélène"]),
    (WINDOWS_1251, ["Анна Петрова", "Борис", "Светлана", "Дмитрий Иванов", "Екатерина"]),
    (SHIFT_JIS, ["田中さくら", "鈴木ひろし", "佐藤", "高橋みどり", "やまだ"]),
];

/// One way to save a table.
#[derive(Debug)]
struct Saving {
    separator: char,
    line_end: &'static str,
    preamble: &'static str,
    /// Unicode, UTF-8 with a mark, UTF-16, or the script's own.
    encoding: u8,
    options: [bool; 6],
}

impl Saving {
    fn save(&self, rows: &[Opinion], legacy: &'static Encoding) -> Vec<u8> {
        let [quotes_all, decimal_comma, reversed, indexed, capitals, packed] = self.options;
        let quoted = |cell: String| {
            let needs_quotes = quotes_all || cell.contains([self.separator, '"']);
            if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
        };
        let line = |index: String, mut cells: [String; 3]| {
            if reversed {
                cells.reverse();
            }
            let cells: Vec<_> = indexed.then_some(index).into_iter().chain(cells).map(quoted).collect();
            cells.join(&self.separator.to_string()) + self.line_end
        };
        let number = |value: f64| value.to_string().replace('.', if decimal_comma { "," } else { "." });
        let header = ["node", "opinion", "gamma"].map(|name| if capitals { name.to_uppercase() } else { name.into() });
        let mut text = self.preamble.replace('\n', self.line_end) + &line("row".into(), header);
        for (at, (node, opinion, gamma)) in rows.iter().enumerate() {
            text += &line(at.to_string(), [node.clone(), number(*opinion), gamma.map_or("NA".into(), number)]);
        }
        let bytes = match self.encoding {
            0 => text.into_bytes(),
            1 => format!("\u{feff}{text}").into_bytes(),
            2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => legacy.encode(&text).0.into_owned(),
        };
        if packed { gzipped(&bytes) } else { bytes }
    }
}

fn savings() -> impl Strategy<Value = Saving> {
    let preambles = vec!["", "\n", "Survey, wave 2\n\n", "# a \"comment\n", "\"x0\",\"x1\"\n\"-5\",\"5\"\n"];
    let layouts = (select(vec![',', ';', '\t', ' ']), select(vec!["\n", "\r\n", "\r", "\n\n"]), select(preambles));
    (layouts, 0..4_u8, any::<[bool; 6]>()).prop_map(|((separator, line_end, preamble), encoding, options)| Saving {
        separator,
        line_end,
        preamble,
        encoding,
        options,
    })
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
    fn a_table_is_the_same_however_it_was_saved(
        (legacy, names) in select(SCRIPTS.to_vec()),
        numbers in prop::collection::vec((-9999..9999, prop::option::of(0..100)), 5),
        saving in savings(),
    ) {
        let hundredths = |number: i32| f64::from(number) / 100.0;
        let row = |(name, (opinion, gamma)): (&str, (i32, Option<i32>))| {
            (name.to_owned(), hundredths(opinion), gamma.map(hundredths))
        };
        let rows: Vec<Opinion> = names.into_iter().zip(numbers).map(row).collect();
        let table = Table::from_bytes("x.csv", saving.save(&rows, legacy)).unwrap();
        prop_assert_eq!(opinions(&table).map_err(|error| error.to_string()), Ok(rows), "{}", table.text());
    }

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
