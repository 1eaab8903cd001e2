use std::fs;

use doxa::{Run, Study, Subject};
use serde_json::Value;

/// Two planted agents that differ in γ.
pub const TWO: &str = "agents.planted = [{ name = 'firm', agent = { gamma = 0.1, noise = 1 } }, \
                       { name = 'pliant', agent = { gamma = 0.6, noise = 1 } }]";

/// A study file beside these other files.
pub fn study(text: &str, files: &[(&str, &str)]) -> doxa::Result<(tempfile::TempDir, Study)> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files.iter().chain([&("study.toml", text)]) {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    Study::load(folder.path().join("study.toml")).map(|study| (folder, study))
}

pub fn run_on(subjects: &[Subject], kind: &str, keys: &str, files: &[(&str, &str)]) -> doxa::Result<Run> {
    let text = format!("planted = {}\n[[experiment]]\nkind = '{kind}'\n{keys}", subjects.is_empty());
    let (_folder, study) = study(&text, files)?;
    pollster::block_on(study.run_with(subjects))
}

/// The JSON of one planted experiment with a roster.
pub fn planted(kind: &str, keys: &str, roster: &str) -> doxa::Result<Value> {
    Ok(run_on(&[], kind, &format!("roster = 'r.csv'\n{keys}"), &[("r.csv", roster)])?.json().clone())
}

/// A roster for the nodes of a generator.
pub fn rows(header: &str, nodes: usize, cells: impl Fn(usize) -> String) -> String {
    format!("node,{header}\n") + &String::from_iter((0..nodes).map(|node| format!("{node},{}\n", cells(node))))
}

/// The first entry of a list whose `key` is `value`.
pub fn find<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|it| it[key] == value).unwrap_or_else(|| panic!("no {value} in {list}"))
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().or(value["estimate"].as_f64()).unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
pub fn assert_near(value: &Value, truth: f64, tolerance: f64) {
    assert!((number(value) - truth).abs() <= tolerance, "{value} is not {truth}");
}
