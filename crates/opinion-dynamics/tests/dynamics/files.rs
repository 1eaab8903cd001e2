use opinion_dynamics::Opinions;
use proptest::prelude::*;
use social_graph::{Direction, Graph};
use study_tables::{Table, TableError};

use crate::support::cases;

fn read(text: &str) -> Result<Opinions, TableError> {
    let network =
        Graph::parse("ties.csv", "source,target\nroom#4,\"Ng, Zoë\"\n1000000000,room#4\n", Direction::Undirected);
    Opinions::read(&Table::from_text("x.csv", text), &network.unwrap())
}

#[test]
fn tables_as_people_save_them_give_the_same_opinions() {
    let forms = [
        "node,opinion,gamma\nroom#4,10,0.5\n\"Ng, Zoë\",37.5,\n1000000000,-2,1\n",
        "\"Ng, Zoë\",37.5\nroom#4,10,0.5\n1000000000,-2,1",
        "\u{feff}Wave 2\r\n\r\nGamma;Age;OPINION;Node\r\n0,5;31;10;room#4\r\n;44;37,5;Ng, Zoe\u{308}\r\n1;9;-2;1000000000\r\n",
        "# exported\nnode\topinion\tgamma\nroom#4\t10\t0.5\nNg, Zoë\t37.5\t\n1000000000.0\t-2\t1\n",
    ];
    let expected = Opinions { opinions: vec![10.0, 37.5, -2.0], gammas: vec![Some(0.5), None, Some(1.0)] };
    for form in forms {
        assert_eq!(read(form).unwrap_or_else(|error| panic!("{form}: {error}")), expected, "{form}");
    }
}

#[test]
fn a_bad_row_is_an_error_with_its_file_and_line_and_never_a_zero() {
    let rows = [
        ("1000000000,,", "line 3: opinion is missing"),
        ("1000000000,NaN,", "line 3: opinion is \"NaN\""),
        ("1000000000,high,", "line 3: opinion is \"high\""),
        ("room#5,1,", "line 3: the network has no node \"room#5\""),
        ("room#4,1,", "line 3: node \"room#4\" already has an opinion, on line 2"),
        ("1000000000,1,43", "line 3: gamma must be from 0 to 1"),
        ("", "no opinion for node \"1000000000\" (1 of 3"),
    ];
    for (row, expected) in rows {
        let error = read(&format!("node,opinion,gamma\nroom#4,10,\n{row}\n\"Ng, Zoë\",5,\n")).unwrap_err().to_string();
        assert!(error.starts_with("x.csv") && error.contains(expected), "{error}");
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn any_text_gives_finite_opinions_or_names_the_file(
        text in "(node,opinion,gamma\n)?((room#4|1000000000|\"Ng, Zoë\"|\\PC{0,2})[,;\t ](-?[0-9]{1,3}|1e999|nan|\\PC{0,2})(,[01.\"]{0,3})?\r?\n){0,4}",
    ) {
        match read(&text) {
            Ok(table) => prop_assert!(table.opinions.len() == 3 && table.opinions.iter().all(|x| x.is_finite())),
            Err(error) => prop_assert!(error.to_string().starts_with("x.csv")),
        }
    }
}
