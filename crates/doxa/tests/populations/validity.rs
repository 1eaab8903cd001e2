use std::process::Command;

use serde_json::Value;

use crate::support::{TWO, assert_near, find, planted, rows, run_on};

fn star() -> String {
    String::from("source,target\n") + &String::from_iter((1..8).map(|leaf| format!("0,{leaf}\n")))
}

/// A firm hub that always started lowest would draw every run down, as a prior does.
#[test]
fn neither_a_firm_hub_nor_a_committed_one_passes_for_a_prior() {
    for committed in ["no", "yes"] {
        let hub = format!("firm,{committed},0");
        let roster =
            rows("model,committed,start", 8, |node| if node == 0 { hub.clone() } else { "pliant,no,90".into() });
        let keys = format!("{TWO}\nroster = 'r.csv'\ngraph = 'g.csv'\ndesign.replicates = 12");
        let run = run_on(&[], "diagnosis", &keys, &[("r.csv", &roster), ("g.csv", &star())]).unwrap();
        let json = run.json();
        assert_eq!((&json["verdict"], &json["weighted"]), (&"REAL".into(), &(committed == "no").into()), "{json}");
        assert_near(&json["bias"], 0.0, 1.0);
        assert_eq!(find(&json["cautions"], "kind", "unused_column")["column"], "start");
        assert_near(&json["forecast_error"]["degroot"], 1.5, 0.7);
    }
}

/// All the stationary weight is on a leader who hears nobody, and so never meets the prior.
#[test]
fn a_leader_does_not_hide_its_followers_prior() {
    let keys = "graph = 'g.csv'\ndirected = true\nagents.planted = [{ name = 'a', agent = { gamma = 0.2, eta = 0.6, noise = 1 } }]";
    let json = run_on(&[], "diagnosis", keys, &[("g.csv", &star())]).unwrap().json().clone();
    assert_eq!((&json["verdict"], &json["eta"]), (&"ARTIFACT".into(), &Value::Null));
    assert_near(&json["slope"], 0.25, 0.02);
}

#[test]
fn the_class_whose_prior_pulls_gives_the_prior_and_the_lower_slope() {
    let keys = "topic = 'remote-work'\ngroup_by = 'model'\nagents.planted = [\
                { name = 'led', agent = { gamma = 0.3, eta = 0.5, prior = 20, noise = 1 } }, \
                { name = 'free', agent = { gamma = 0.3, prior = 90, noise = 1 } }]";
    let json = planted("prior-prediction", keys, &rows("model", 6, |node| ["led", "free"][node % 2].into())).unwrap();
    assert_near(&json["alone"]["prior"], 20.0, 1.0);
    assert_eq!(json["holds"], true);
    // Four rounds of the two classes' means, each hearing two of its own and three of the other.
    let round = |[led, free]: [f64; 2], _| [0.32 * led + 0.18 * free, 0.18 * led + 0.82 * free];
    for (group, slope) in ["led", "free"].into_iter().zip((0..4).fold([1.0; 2], round)) {
        assert_near(&find(&json["groups"], "group", group)["slope"], slope, 0.1);
    }
}

#[test]
fn the_command_takes_a_network_and_a_roster_and_its_folder_recomputes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("g.csv"), star()).unwrap();
    std::fs::write(folder.path().join("r.csv"), rows("model,team", 8, |node| format!("m{},t{}", node % 2, node / 4)))
        .unwrap();
    for command in [
        "diagnose --planted --graph g.csv --roster r.csv --group-by team --memory 1 --samples 2 --out one",
        "run one --out two",
    ] {
        let output =
            Command::new(env!("CARGO_BIN_EXE_doxa")).args(command.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    for (table, lines) in [("classes", 3), ("members", 9), ("groups", 3)] {
        let text = std::fs::read_to_string(folder.path().join(format!("two/diagnosis-{table}.csv"))).unwrap();
        assert_eq!(text.lines().count(), lines);
    }
}

#[test]
fn a_study_of_format_1_shares_its_network_only_as_it_did() {
    for (format, networks) in [(1, 1), (2, 2)] {
        let kinds = "[[experiment]]\nkind = 'spread'\n[[experiment]]\nkind = 'diagnosis'";
        let study = doxa::Study::parse(&format!("format = {format}\n[shared]\ngraph = 'ties.csv'\n{kinds}")).unwrap();
        assert_eq!(study.to_toml().unwrap().matches("ties.csv").count(), networks);
    }
}
