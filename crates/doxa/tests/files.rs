//! Users' own files, through the commands that read them.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// Runs a command beside `files`, and returns what it printed, or its error.
fn doxa(files: &[(&str, &str)], command: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let output =
        Command::new(env!("CARGO_BIN_EXE_doxa")).args(command.split(' ')).current_dir(&folder).output().unwrap();
    let words = |bytes: &[u8]| String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ");
    if output.status.success() { Ok(words(&output.stdout)) } else { Err(words(&output.stderr)) }
}

fn json(files: &[(&str, &str)], command: &str) -> Value {
    serde_json::from_str(&doxa(files, &format!("{command} --json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!(found.as_f64().is_some_and(|found| (found - expected).abs() < 1e-9), "{found} is not {expected}");
}

const OPINIONS: (&str, &str) = ("x.csv", "node,opinion\na,0\nb,60\n");
const KERNEL: (&str, &str) = ("k.csv", "k,p_adopt\n0,0\n1,0\n2,1\n");
const DEGROOT: &str = "dynamics --graph g.csv --directed --opinions x.csv --rule degroot";
const CASCADE: &str = "cascade --graph g.csv --directed --kernel k.csv --steps 1 --seed-nodes a";

#[test]
fn a_weight_on_oneself_counts_in_dynamics_and_is_no_peer_in_a_cascade() {
    let files = [("g.csv", "source,target,weight\na,a,0.9\nb,a,0.1\na,b,0.5\nb,b,0.5\n"), OPINIONS, KERNEL];
    assert_near(&json(&files, DEGROOT)["final"]["b"], 10.0);
    assert!(!doxa(&files, DEGROOT).unwrap().contains("their own peer"));
    // Only a unanimous set of peers converts b.
    assert_near(&json(&files, CASCADE)["final_fraction"][0], 1.0);
    assert!(doxa(&files, CASCADE).unwrap().contains("Nobody is their own peer"));
}

#[test]
fn a_missing_weight_stops_only_what_uses_weights() {
    let files = [("g.csv", "source,target,weight\na,b,0.2\nb,a,\nb,NA,\n"), OPINIONS, KERNEL];
    assert!(doxa(&files, DEGROOT).unwrap_err().contains("g.csv, line 3: the edge \"b\" to \"a\" has no weight"));
    assert!(doxa(&files, CASCADE).unwrap().contains("give a node and no edge: 1 in g.csv"));
}

#[test]
fn dynamics_refuse_a_size_or_a_radius_that_cannot_serve() {
    let files = [("x.csv", "0,0.1\n1,0.5\n2,0.9\n")];
    let refusal =
        |graph| doxa(&files, &format!("dynamics --graph {graph} --opinions x.csv --rule bounded")).unwrap_err();
    assert!(refusal("ring:n=3").contains("give --radius"));
    for graph in ["ring:n=10000001", "complete:n=8000"] {
        assert!(refusal(graph).contains("limits for classical dynamics"));
    }
    let old = "format = 1\n[[experiment]]\nkind = 'dynamics'\ngraph = 'ring:n=3'\nopinions = 'x.csv'\nrule = 'bounded'";
    assert!(doxa(&[files[0], ("s.toml", old)], "run s.toml").unwrap().contains("from 0.800 to 0.000"));
}

#[test]
fn a_topics_prior_is_not_reported_as_influence() {
    // Everyone moves halfway to the topic's prior, and ignores the neighbour.
    let rows = [20, 50, 80].into_iter().flat_map(|prior| {
        let row = move |(own, other)| format!("t{prior},{},{},{}\n", prior + own, prior + other, prior + own / 2);
        [(-4, -4), (-4, 4), (4, -4), (4, 4)].repeat(5).into_iter().map(row)
    });
    let log = "topic,own,neighbour,updated\n".to_owned() + &rows.collect::<String>();
    let study = |format: u8, keys: &str| {
        format!("format = {format}\n[[experiment]]\nkind = 'coupling'\nobservations = 'o.csv'\n{keys}")
    };
    let studies = [study(2, "control = 'topic'"), study(2, "control = ['topic']"), study(1, "")];
    let files = [("o.csv", &*log), ("a.toml", &studies[0]), ("b.toml", &studies[1]), ("old.toml", &studies[2])];
    let command = "coupling --observations o.csv";

    let refusal = doxa(&files, command).unwrap_err();
    assert!(["0.247", "0.000", "--control topic"].iter().all(|part| refusal.contains(part)), "{refusal}");
    let within = json(&files, &format!("{command} --control topic"));
    assert_near(&within["gamma"]["estimate"], 0.0);
    assert_eq!(within["control"][0], "topic");
    for command in [&format!("{command} --control topic"), "run a.toml", "run b.toml"] {
        assert!(doxa(&files, command).unwrap().contains("and topic held fixed, the update has no clear association"));
    }
    for command in [&format!("{command} --control none"), "run old.toml"] {
        assert!(doxa(&files, command).unwrap().contains("is associated with an update 0.25 points higher"));
    }
    assert!(doxa(&files, &format!("{command} --control team")).unwrap_err().contains("no column \"team\""));
}
