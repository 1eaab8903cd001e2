use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{HOSTILE, differing, files};

const NOTHING: [&str; 0] = [];

/// Runs in `home`, which also holds the store, and never downloads.
pub fn command(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_doxa"));
    command.args(arguments.split(' ')).current_dir(home);
    command.env("DOXA_STORE", home.join("store")).env("HF_HUB_CACHE", home.join("hub")).env("HF_HUB_OFFLINE", "1");
    command
}

fn succeed(home: &Path, arguments: &str) -> Output {
    let output = command(home, arguments).output().unwrap();
    assert!(output.status.success(), "doxa {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

pub fn doxa(home: &Path, arguments: &str) -> String {
    String::from_utf8(succeed(home, arguments).stdout).unwrap()
}

fn messages(home: &Path, arguments: &str) -> String {
    String::from_utf8(succeed(home, arguments).stderr).unwrap()
}

pub fn refusal(home: &Path, arguments: &str) -> String {
    let output = command(home, arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "doxa {arguments}");
    String::from_utf8(output.stderr).unwrap()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { fs::copy(from, to).map(drop).unwrap() }
    }
}

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A study of hostile text on a network from a file, with a model of random weights beside it.
pub fn write_study(folder: &Path) {
    copy(&in_crate("../llm-backend/tests/families/qwen2"), &folder.join("tiny"));
    let [script, formula, template] = HOSTILE;
    fs::write(folder.join("ties.csv"), format!("from,to\n{script},{formula}\n{formula},{template}\n{template},Zoë\n"))
        .unwrap();
    let study = format!(
        r#"
        seed = 5
        [[model]]
        name = "tiny"
        [shared]
        claim = "{formula} {script} {template}"
        persona = "Be."
        [shared.prompts]
        peers = 2
        peers_sentence = "{{{{ believers }}}}"
        adopt_answers = ["A", "B"]
        retain_answers = ["C", "D"]
        wordings = [{{ name = "{formula}", adopt = "{slots}", retain = "{slots}" }}]
        [[experiment]]
        kind = "kernel"
        [[experiment]]
        kind = "spread"
        graph = "ties.csv"
        seed_nodes = ["{formula}"]
        "#,
        slots = "{{ claim }} {{ peers }} {{ first }} {{ second }}",
    );
    fs::write(folder.join("office.toml"), study).unwrap();
}

#[test]
fn a_study_reruns_identically_and_recomputes_from_its_folder_alone() {
    let (author, colleague) = (tempdir().unwrap(), tempdir().unwrap());
    let (author, colleague) = (author.path(), colleague.path());
    write_study(&author.join("work"));
    assert!(doxa(author, "run work/office.toml").ends_with("Report: results/office/report.html\n"));
    doxa(author, "run work/office.toml --threads 1");
    let first = author.join("results/office");
    assert_eq!(differing(&author.join("results/office-2"), &first), NOTHING);
    doxa(author, "run work/office.toml --seed 6");
    assert!(differing(&author.join("results/office-3"), &first).contains(&"spread-steps.csv".into()));

    fs::rename(first, colleague.join("received")).unwrap();
    fs::remove_dir_all(author).unwrap();
    assert!(messages(colleague, "run received --out again").contains("Every recomputed table is identical"));
    assert_eq!(differing(&colleague.join("again"), &colleague.join("received")), NOTHING);

    for name in ["spread.csv", "kernel.json", "results.json"] {
        let path = colleague.join("received").join(name);
        let text = fs::read_to_string(&path).unwrap();
        fs::write(&path, text.replacen("0.", "1.", 1)).unwrap();
        assert!(refusal(colleague, "run received").contains(&format!("differ from those in received: {name}.")));
        fs::write(&path, text).unwrap();
    }
}

/// Releases 0.1.0 and 0.2.0 wrote these. Never regenerate them: a new format gets a folder beside them.
#[test]
fn a_folder_and_a_study_file_of_each_format_still_open() {
    for format in ["format-1", "format-2"] {
        let home = tempdir().unwrap();
        copy(&in_crate("tests/frame").join(format), home.path());
        assert_opens(home.path());
    }
}

fn assert_opens(home: &Path) {
    assert!(doxa(home, "report results").contains("The office kettles have been recalled"));
    assert!(home.join("results/report.html").is_file());

    let stored: Value = serde_json::from_str(&files(home)["results/results.json"]).unwrap();
    let recomputed: Value = serde_json::from_str(&doxa(home, "run results --json --out again")).unwrap();
    assert_keeps(&recomputed, &stored, "");
    assert!(doxa(home, "run study.toml --planted --out planted").contains("planted agents"));
}

/// Later releases may add fields, and other platforms may round the last digits otherwise.
fn assert_keeps(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, old)| assert_keeps(&new[key], old, &format!("{place}.{key}")))
        }
        Value::Array(items) => (0..items.len()).for_each(|at| assert_keeps(&new[at], &items[at], place)),
        Value::Number(old) => {
            assert!(new.as_f64().is_some_and(|new| (new - old.as_f64().unwrap()).abs() < 1e-9), "{place}")
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

#[test]
fn the_tutorials_mixed_office_is_one_short_file_and_one_command() {
    let home = tempdir().unwrap();
    copy(&in_crate("../../examples/tutorial"), home.path());
    assert!(files(home.path())["office.toml"].lines().count() < 30);
    assert!(doxa(home.path(), "run office.toml --planted").ends_with("Report: results/office/report.html\n"));
    let table = &files(&home.path().join("results/office"))["spread.csv"];
    // Two claims on two networks, each beside random ones, with peers and without.
    assert_eq!(table.lines().filter(|row| row.contains(",finance,")).count(), 16);
}

#[test]
fn the_tutorial_goes_from_a_short_study_file_to_a_report() {
    let home = tempdir().unwrap();
    copy(&in_crate("../../examples/tutorial"), home.path());
    assert!(files(home.path())["recall.toml"].lines().count() < 20);
    let printed = doxa(home.path(), "run recall.toml --planted");
    assert!(printed.contains("Peers spread it") && printed.ends_with("Report: results/recall/report.html\n"));
}

#[test]
fn hostile_text_reaches_the_model_as_written_and_the_reader_as_text() {
    let home = tempdir().unwrap();
    write_study(home.path());
    doxa(home.path(), "run office.toml --out out");
    let [script, formula, template] = HOSTILE;
    let mut written = files(&home.path().join("out"));
    written.retain(|name, _| !name.starts_with("inputs/"));
    assert!(written["answers.jsonl"].contains(&format!("{formula} {script} {template}")));
    assert!(written["report.html"].contains(template) && !written["report.html"].contains("<script"));
    for (name, table) in written.iter().filter(|(name, _)| name.ends_with(".csv")) {
        assert!(!table.split([',', '\n', '"']).any(|cell| cell.starts_with('=')), "{name}");
    }
}

#[test]
fn report_redraws_what_run_drew() {
    let home = tempdir().unwrap();
    let printed = doxa(home.path(), "kernel --planted --out out");
    let drawn = files(&home.path().join("out"));
    fs::remove_file(home.path().join("out/report.html")).unwrap();
    assert_eq!(doxa(home.path(), "report out"), printed);
    assert_eq!(files(&home.path().join("out")), drawn);

    assert_eq!(doxa(home.path(), "report out --json --out copy"), drawn["results.json"]);
    assert_eq!(files(&home.path().join("copy"))["report.html"], drawn["report.html"]);
}

#[test]
fn the_common_flags_are_taken_by_commands_that_ask_no_model() {
    let home = tempdir().unwrap();
    let home = home.path();
    doxa(home, "kernel --planted --precision f32 --out planted");
    doxa(home, "coupling --planted");
    fs::write(home.join("x.csv"), "node,opinion\n0,1\n1,2\n2,6\n").unwrap();
    fs::write(home.join("o.csv"), "own,neighbour,updated\n1,3,1.5\n2,2,2\n5,7,5.5\n6,4,5.5\n").unwrap();
    for command in [
        "cascade --graph ring:n=9 --kernel planted/kernel.csv --steps 2",
        "dynamics --graph ring:n=3 --opinions x.csv --rule fj --gamma 0.5",
        "coupling --observations o.csv",
        "report planted",
    ] {
        let plain = format!("{command} --seed 1 --json");
        let output = succeed(home, &format!("{plain} --model a/b --precision f32 --threads 1 --no-cache --out out"));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), doxa(home, &plain));
        assert!(String::from_utf8(output.stderr).unwrap().contains("asks no model"), "{command}");
    }
}

#[test]
fn precision_alone_applies_to_the_models_of_a_study_file() {
    let home = tempdir().unwrap();
    write_study(home.path());
    doxa(home.path(), "run office.toml --precision f32 --out out");
    let written = files(&home.path().join("out"));
    assert!(written["study.toml"].contains("name = \"tiny\"\nprecision = \"f32\""));
    assert!(written["answers.jsonl"].contains("cpu f32"));
}

#[test]
fn the_audit_prints_each_part_as_its_own_command_does() {
    let home = tempdir().unwrap();
    let json = |arguments| serde_json::from_str::<Value>(&doxa(home.path(), arguments)).unwrap();
    let audit = json("audit --planted --json --out audit");
    assert_eq!(audit["kernel"]["p_adopt"], json("kernel --planted --json")["p_adopt"]);
    assert_eq!(audit["cascade"]["graph"]["nodes"], 30);
    assert!(audit["cascade"]["final_fraction"][0].is_number());
    assert!(audit["coupling"]["gamma"]["estimate"].is_number());
    assert_eq!(audit["diagnosis"]["verdict"], "REAL");
    assert_eq!(json("run audit --json"), audit);
    fs::write(home.path().join("study.toml"), "[[experiment]]\nkind = 'audit'").unwrap();
    doxa(home.path(), "run study.toml --planted --out from-file");
    assert_eq!(differing(&home.path().join("from-file"), &home.path().join("audit")), NOTHING);
}

#[test]
fn a_mistake_gets_one_line_and_a_failing_status_and_leaves_nothing() {
    let home = tempdir().unwrap();
    for (arguments, expected) in [
        ("run missing.toml", "missing.toml"),
        ("run .", "is not a result folder"),
        ("report .", "is not a result folder"),
        ("kernel --planted --model other", "asks no model"),
        ("kernel --planted --peers 0 --out out", "peer"),
    ] {
        let Output { status, stdout, stderr } = command(home.path(), arguments).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(status.code() == Some(1) && stdout.is_empty(), "doxa {arguments}: {message}");
        assert!(message.contains(expected) && message.lines().count() == 1, "doxa {arguments}: {message}");
    }
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

#[test]
fn a_bad_setting_in_the_last_experiment_opens_no_model() {
    let home = tempdir().unwrap();
    fs::write(home.path().join("bad.toml"), "[[wording]]\nname = 'only'").unwrap();
    for (kind, setting) in [
        ("kernel", "prompts.peers = 0"),
        ("kernel", "claim = ' '"),
        ("kernel", "prompts.wordings = [{ name = 'a', adopt = '{{ clam }}', retain = '' }]"),
        ("coherence", "family = 'weather'"),
        ("coherence", "prompts.orders = []"),
        ("spread", "graph = 'missing.csv'"),
        ("spread", "seed_nodes = ['nobody']"),
        ("spread", "steps = 99999999"),
        ("spread", "prompts.adopt_answers = ['A', 'A']"),
        ("ignition", "cutoff = 2"),
        ("ignition", "kernel_files = ['missing.csv']"),
        ("clustering", "seed_fractions = [0.0]"),
        ("hysteresis", "zealot_peak = 2"),
        ("hysteresis", "dwell = 99999999"),
        ("tipping", "seed_placement = 'first-block'"),
        ("coupling", "group = 0"),
        ("coupling", "group = 99"),
        ("coupling", "agents.samples = 0"),
        ("coupling", "agents.prompts = 'bad.toml'"),
        ("coupling", "agents.sampling.temperature = -1"),
        ("coupling-factorial", "group = 1000"),
        ("coupling-regimes", "rounds = 0"),
        ("coupling-blocks", "graph = 'ring:n=8'"),
        ("coupling-town-halls", "group = 99"),
        ("diagnosis", "members = 1"),
        ("diagnosis", "design.rounds = 0"),
        ("diagnosis", "design.means = [50]"),
        ("priors", "topics = []"),
        ("battery", "design.replicates = 0"),
        ("interior-facts", "design.reach = 90"),
        ("prior-prediction", "members = 1000"),
        ("log-diagnosis", "runs = 'bad.toml'"),
        ("dynamics", "graph = 'ring:n=3'"),
    ] {
        // The default model is not at hand, so opening it would be the error.
        let study =
            format!("[[experiment]]\nkind = 'kernel'\n[[experiment]]\nkind = '{kind}'\nname = 'last'\n{setting}");
        fs::write(home.path().join("study.toml"), study).unwrap();
        let message = String::from_utf8(command(home.path(), "run study.toml").output().unwrap().stderr).unwrap();
        let is_named = message.starts_with("error: last: ") || message.starts_with("error: study.toml, line");
        assert!(is_named && !home.path().join("store").exists(), "{kind} with {setting}: {message}");
    }
}

#[test]
fn closed_pipes_lose_no_results() {
    let home = tempdir().unwrap();
    for (number, flags) in ["", " --json"].into_iter().enumerate() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut audit = command(home.path(), &format!("audit --planted --out {number}{flags}"));
        assert!(audit.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
        assert!(home.path().join(format!("{number}/report.html")).is_file());
    }
}
