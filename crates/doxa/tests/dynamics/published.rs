//! Logs under other people's headings, for `diagnose` and `coupling`.

use std::fs;

use serde_json::json;
use study_stats::Seed;
use tempfile::{TempDir, tempdir};

use crate::assert_near;
use crate::commands::doxa;

/// `runs.csv` and `guesses.csv` hold DeGroot runs of a pair, which have a prior of 70 under the framing `con`.
/// `updates.csv` has γ = 0.25 or 0.5 by framing. In each, the framing `rare` has too few rows.
fn folder() -> TempDir {
    let mut runs = "Topic,seed,framing,t,name,belief,reply\n".to_owned();
    let (mut guesses, mut updates) = (runs.clone(), "x_i,x_j,dx,|dx|,framing,name\n".to_owned());
    for (framing, count, eta, gamma) in [("pro", 24, 0.0, 0.25), ("con", 24, 0.3, 0.5), ("rare", 1, 0.0, 0.0)] {
        for run in 0..count {
            let draw = |at| Seed::new(run).index(at).uniform();
            let mut now = [0, 1].map(|at| 10.0 + 60.0 * draw(2) + 20.0 * draw(at));
            for round in 1..=4 {
                for (agent, opinion) in now.iter().enumerate() {
                    let line = |value: f64| {
                        format!("t{},{},{framing},{round},{agent},{value},\"{round}, I say\"\n", run % 4, run / 4)
                    };
                    runs += &line(*opinion);
                    guesses += &line(10f64.powf(2.0 + opinion / 100.0));
                }
                now = [0, 1].map(|at| now[at] + 0.2 * (now[1 - at] - now[at]) + eta * (70.0 - now[at]));
            }
            let [own, neighbour] = [0, 1].map(|at| 1.0 + 4.0 * (3.0 * draw(at)).floor());
            let change = gamma * (neighbour - own);
            updates += &format!("{own},{neighbour},{change},{},{framing},n{}\n", f64::abs(change), run % 5);
        }
    }
    let folder = tempdir().unwrap();
    let files = [("runs.csv", runs), ("guesses.csv", guesses), ("updates.csv", updates)];
    files.into_iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

const RUNS: &str = "--columns run=topic+seed,agent=name,opinion=belief --by framing --graph complete:n=2";
const UPDATES: &str = "coupling --observations updates.csv --columns own=x_i,neighbor=x_j,change=dx";

#[test]
fn each_framing_gets_its_verdict_and_its_dynamics() {
    let folder = folder();
    let found = doxa(&folder, &format!("diagnose runs.csv {RUNS} --cluster topic --out out")).unwrap();
    let [pro, con, rare] = [0, 1, 2].map(|at| &found["groups"][at]);
    assert_eq!(
        [&pro["by"], &pro["verdict"], &con["verdict"]],
        [&json!({ "framing": "pro" }), &json!("REAL"), &json!("ARTIFACT")]
    );
    assert_eq!([&pro["dynamics"]["best"], &con["dynamics"]["best"]], ["degroot", "degroot_prior"]);
    assert_eq!([&pro["clusters"], &pro["dynamics"]["folds"]], [4, 4]);
    assert_near(&con["slope"], 0.7f64.powi(3), 1e-9);
    assert_near(&con["dynamics"]["fits"][2]["prior"], 70.0, 1e-6);
    assert!(rare["problem"].as_str().unwrap().contains("10 complete runs") && rare["verdict"].is_null());
    assert!(found["cautions"].to_string().contains("no result with framing = rare"));
    let verdicts = fs::read_to_string(folder.path().join("out/verdicts.csv")).unwrap();
    assert!(
        verdicts.contains("framing,verdict,slope")
            && verdicts.contains("con,ARTIFACT,0.34")
            && verdicts.contains("rare,,")
    );
    assert_eq!(doxa(&folder, "run out/study.toml --out again").unwrap()["groups"], found["groups"]);
}

#[test]
fn guesses_on_a_log_scale_give_the_verdict_of_their_logarithms() {
    let found = doxa(&folder(), &format!("diagnose guesses.csv {RUNS} --scale log --prior 501.187")).unwrap();
    let [pro, con] = [0, 1].map(|at| &found["groups"][at]);
    assert_eq!([&pro["verdict"], &con["verdict"], &con["scale"]], ["REAL", "ARTIFACT", "log"]);
    assert_near(&con["attractor"], 2.7, 1e-9);
    assert_eq!(con["prior_check"]["holds"], true);
}

#[test]
fn starts_that_allow_no_verdict_still_give_the_dynamics() {
    let found = doxa(&folder(), &format!("diagnose runs.csv {RUNS} --scale 0,1000")).unwrap();
    let con = &found["groups"][1];
    assert!(con["verdict"].is_null() && con["reason"].as_str().unwrap().contains("too close together"));
    assert_near(&con["dynamics"]["fits"][2]["eta"], 0.3, 1e-9);
}

#[test]
fn updates_are_fitted_by_framing_from_flags_or_keys() {
    let folder = folder();
    let found = doxa(&folder, &format!("{UPDATES} --by framing --cluster name")).unwrap();
    assert_near(&found["groups"][0]["gamma"], 0.25, 1e-9);
    assert_near(&found["groups"][1]["gamma"], 0.5, 1e-9);
    assert_eq!(found["groups"][1]["cluster"]["count"], 5);
    assert!(found["groups"][2]["problem"].is_string());
    let study = "[[experiment]]\nkind = 'coupling'\nobservations = 'updates.csv'\nby = 'framing'\ncluster = 'name'\n\
        columns = { own = 'x_i', neighbour = 'x_j', change = 'dx' }";
    fs::write(folder.path().join("study.toml"), study).unwrap();
    assert_eq!(doxa(&folder, "run study.toml --out out").unwrap()["groups"], found["groups"]);

    // Each update is the geometric mean of the two opinions.
    let guesses = "own,neighbour,change\n1,100,9\n100,1,-90\n4,9,2\n25,4,-15\n";
    fs::write(folder.path().join("g.csv"), guesses).unwrap();
    assert_near(&doxa(&folder, "coupling --observations g.csv --scale log").unwrap()["gamma"], 0.5, 1e-9);
}

#[test]
fn a_column_that_restates_the_outcome_is_not_taken_for_a_group() {
    let folder = folder();
    let row = |row: u64| {
        let [own, neighbour, noise] = [0, 1, 2].map(|at| (7.0 * Seed::new(row).index(at).uniform()).floor());
        let change = (0.4 * (neighbour - own) + 0.3 * (noise - 3.0)).round();
        format!("{own},{neighbour},{},{change}\n", own + change)
    };
    let text = "own,neighbour,updated,dx\n".to_owned() + &(0..200).map(row).collect::<String>();
    fs::write(folder.path().join("both.csv"), text).unwrap();
    assert_near(&doxa(&folder, "coupling --observations both.csv").unwrap()["gamma"], 0.4, 0.06);
}

#[test]
fn mistakes_in_a_logs_flags_name_their_fix() {
    let folder = folder();
    fs::write(folder.path().join("zero.csv"), "run,round,agent,opinion\n1,0,a,3\n1,1,a,0\n").unwrap();
    fs::write(folder.path().join("sum.csv"), "own,neighbour,change,who\n0.3,1,-0.1,NA\n0.3,2,-0.3,a\n").unwrap();
    let observations = "coupling --observations updates.csv";
    for (arguments, cause) in [
        (observations.to_owned(), "--columns own=HEADING"),
        (format!("{observations} --columns onw=x_i"), "did you mean \"own\""),
        (
            format!("{observations} --columns own=x_i,neighbour=x_j,change=dxx"),
            "no column \"dxx\" (did you mean \"dx\"",
        ),
        (format!("{observations} --columns own=x_i,neighbour=x_i,change=dx"), "cannot be both own and neighbour"),
        (format!("{observations} --columns own=x_i+x_j"), "is one column"),
        (format!("{observations} --columns own"), "as in own=x_i"),
        (format!("{UPDATES},updated=x_j"), "give only one"),
        (format!("{UPDATES} --by framng"), "did you mean \"framing\""),
        (format!("{UPDATES} --by framing --cluster framing"), "at least 3 clusters"),
        (format!("{UPDATES} --cluster name,framing"), "join several with +"),
        ("coupling --by framing".into(), "--observations"),
        ("coupling --observations sum.csv --cluster who".into(), "line 2 has no who"),
        ("coupling --observations sum.csv --scale log".into(), "line 3: the updated opinion 0 has no logarithm"),
        ("diagnose zero.csv --scale log".into(), "line 3: the opinion 0 has no logarithm"),
        ("diagnose runs.csv --columns run=seed,agent=name,opinion=belief".into(), "--columns run=topic+seed"),
        (format!("diagnose runs.csv {RUNS} --control reply"), "changes within a run, on line 4"),
        ("diagnose --planted --by framing".into(), "cannot be used with"),
    ] {
        let message = doxa(&folder, &arguments).unwrap_err();
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}
