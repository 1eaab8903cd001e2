use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::tempdir;

use crate::support::{HOSTILE, files};

/// Runs in `home`, which also holds every cache, and never downloads.
fn command(home: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_doxa"));
    command.args(arguments.split(' ')).current_dir(home);
    command.env("HOME", home).env("XDG_CACHE_HOME", home.join("cache")).env("HF_HUB_OFFLINE", "1");
    command
}

fn doxa(home: &Path, arguments: &str) -> String {
    let Output { status, stdout, stderr } = command(home, arguments).output().unwrap();
    assert!(status.success(), "doxa {arguments}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

fn tables(folder: &Path) -> BTreeMap<String, String> {
    let mut found = files(folder);
    found.retain(|name, _| name.ends_with(".csv") || name == "results.json");
    found
}

/// A study of hostile text on a network from a file, with a model of random weights beside it.
fn write_study(folder: &Path) {
    let model = Path::new(env!("CARGO_MANIFEST_DIR")).join("../llm-backend/tests/families/qwen2");
    fs::create_dir_all(folder.join("tiny")).unwrap();
    for file in fs::read_dir(model).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.join("tiny").join(file.file_name())).unwrap();
    }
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
    assert_eq!(files(&author.join("results/office-2")), files(&author.join("results/office")));
    doxa(author, "run work/office.toml --seed 6");
    assert_ne!(tables(&author.join("results/office-3")), tables(&author.join("results/office")));

    fs::rename(author.join("results/office"), colleague.join("received")).unwrap();
    fs::remove_dir_all(author).unwrap();
    doxa(colleague, "run received --out again");
    assert_eq!(files(&colleague.join("again")), files(&colleague.join("received")));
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
