use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::assert_near;

/// Small networks and their opinions.
fn folder() -> TempDir {
    let folder = tempdir().unwrap();
    let files = [
        ("pair.csv", "source,target\na,b\n"),
        ("foes.csv", "source,target,weight\na,b,-1\n"),
        ("x.csv", "node,opinion\na,20\nb,80\n"),
        ("each.csv", "node,opinion,gamma\na,20,0\nb,80,\n"),
        ("ring.csv", "node,opinion\n0,0\n1,100\n2,0\n3,100\n"),
    ];
    files.into_iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// What a command prints with `--json`, or its complaint.
pub fn doxa(folder: &TempDir, arguments: &str) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_doxa"));
    command.args(arguments.split(' ')).arg("--json").current_dir(folder).env("HF_HUB_OFFLINE", "1");
    let output = command.env("HOME", folder.path()).env("XDG_CACHE_HOME", folder.path()).output().unwrap();
    if output.status.success() {
        return Ok(serde_json::from_slice(&output.stdout).unwrap());
    }
    assert!(output.stdout.is_empty());
    Err(String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_rule_gives_its_closed_form() {
    let folder = folder();
    let cases = [
        ("pair.csv --opinions x.csv --rule fj --gamma 0.5", 40.0, 60.0),
        ("pair.csv --opinions x.csv --rule fj --gamma 0.5 --eta 0.5 --prior 10", 10.0, 10.0),
        ("pair.csv --opinions x.csv --rule fj --gamma 0.5 --directed", 20.0, 50.0),
        ("pair.csv --opinions each.csv --rule fj --gamma 0.25", 20.0, 65.0),
        ("pair.csv --opinions x.csv --rule degroot", 50.0, 50.0),
        ("pair.csv --opinions x.csv --rule degroot --gamma 0.25 --rounds 2", 42.5, 57.5),
        ("pair.csv --opinions x.csv --rule degroot --gamma 0.25 --rounds 0", 20.0, 80.0),
        ("pair.csv --opinions x.csv --rule bounded", 20.0, 80.0),
        ("pair.csv --opinions x.csv --rule bounded --radius 60", 50.0, 50.0),
        ("foes.csv --opinions x.csv --rule signed --gamma 0.1 --rounds 1", 14.0, 86.0),
        ("foes.csv --opinions x.csv --rule signed --gamma 0.1 --clip 0,100", 0.0, 100.0),
        ("foes.csv --opinions x.csv --rule signed --beta -3", 50.0, 50.0),
        ("foes.csv --opinions x.csv --rule signed --laplacian altafini --neutral 40", 10.0, 70.0),
    ];
    for (arguments, a, b) in cases {
        let json = doxa(&folder, &format!("dynamics --graph {arguments}")).unwrap();
        assert_near(&json["final"]["a"], a, 1e-9);
        assert_near(&json["final"]["b"], b, 1e-9);
    }
    assert!(!folder.path().join("results").exists());
}

#[test]
fn mistakes_and_missing_limits_name_their_fix() {
    let folder = folder();
    let cases = [
        (
            "dynamics --graph ring:n=4 --opinions ring.csv --rule degroot --gamma 1",
            "repeating every 2 rounds; lower gamma",
        ),
        ("dynamics --graph foes.csv --opinions x.csv --rule signed", "grow without bound; stop after"),
        ("dynamics --graph foes.csv --opinions x.csv --rule fj --gamma 0.5", "use --rule signed"),
        ("dynamics --graph pair.csv --opinions x.csv --rule fj", "give --gamma"),
        // Here b settles at (20γ + 10η)/(γ + η).
        ("dynamics --graph pair.csv --directed --opinions x.csv --rule degroot --eta 0.2 --prior 10", "give --gamma"),
        ("dynamics --graph pair.csv --opinions each.csv --rule fj", "node \"b\" has no gamma"),
        ("dynamics --graph pair.csv --opinions x.csv --rule fj --gamma 43", "gamma must be from 0 to 1"),
        ("dynamics --graph pair.csv --opinions x.csv --rule degroot --radius 5", "belongs to the rule bounded"),
        ("dynamics --graph pair.csv --opinions ring.csv --rule degroot", "ring.csv, line 2: the network has no node"),
        ("diagnose x.csv", "x.csv"),
        ("diagnose --scale 1,7", "RUNS.csv"),
        ("diagnose --planted --scale 0,100", "cannot be used with"),
        ("diagnose --rounds 2 --scale 1,7", "cannot be used with"),
        ("diagnose --topic flat-earth --prior 3", "cannot be used with"),
        ("diagnose --samples 3 --anchoring initial --gamma 0.2", "cannot be used with"),
        ("diagnose x.csv --anchoring initial", "`gamma` goes with"),
    ];
    for (arguments, expected) in cases {
        let complaint = doxa(&folder, arguments).unwrap_err();
        assert!(complaint.contains(expected), "{arguments}: {complaint}");
    }
}

#[test]
fn the_log_of_a_diagnosis_gives_that_diagnosis_again() {
    let folder = folder();
    let study = "planted = true\n[[experiment]]\nkind = 'diagnosis'\n\
        agents.planted = [{ name = 'a', agent = { gamma = 0.3, eta = 0.3, prior = 71, noise = 1 } }]";
    fs::write(folder.path().join("study.toml"), study).unwrap();
    let live = doxa(&folder, "run study.toml --out live").unwrap();
    let live = live.get("diagnosis").unwrap_or(&live);
    let logged = doxa(&folder, "diagnose live/diagnosis-runs.csv --anchoring current --prior 71").unwrap();
    for key in ["slope", "bias", "kappa", "eta"] {
        assert_near(&logged[key]["high"], live[key]["high"].as_f64().unwrap(), 1e-9);
    }
    assert_eq!([&live["verdict"], &logged["verdict"]], ["ARTIFACT"; 2]);
    assert_eq!(logged["prior_check"]["agrees"], true);
    assert!(
        doxa(&folder, "diagnose live/diagnosis-runs.csv --scale -1,1")
            .unwrap_err()
            .contains("outside the scale of -1 to 1")
    );
}
