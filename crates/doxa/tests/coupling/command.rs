use std::fs;
use std::process::{Command, Output};

use crate::support::assert_near;

fn coupling(observations: &str, flags: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("updates.csv"), observations).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_doxa"));
    let output = command.args(["coupling", "--observations", "updates.csv"]).args(flags).current_dir(&folder).output();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "without --out, nothing is written");
    output.unwrap()
}

#[test]
fn recorded_updates_give_gamma_with_the_own_opinion_held_fixed() {
    let output = coupling("Own;Neighbor;Updated\r\n1;3;1,5\r\n2;2;2\r\n5;7;5,5\r\n6;4;5,5\r\n", &["--json"]);
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_near(&json["gamma"], 0.25, 1e-9);
    assert_near(&json["own_weight"], 0.75, 1e-9);
}

#[test]
fn a_mistake_gets_its_cause_and_no_result() {
    for (rows, flags, cause) in [
        ("1,3,2\n2,x,2\n", &[][..], "line 3"),
        ("1,5,2\n2,5,3\n3,5,3\n4,5,4\n", &[], "never varies"),
        ("1,3,2\n", &["--planted"], "cannot be used with"),
    ] {
        let output = coupling(&format!("own,neighbour,updated\n{rows}"), flags);
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
