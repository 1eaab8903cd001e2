use std::sync::Arc;

use doxa::{Cell, Run, Study};
use llm_backend::LanguageModel;
use serde_json::Value;
use study_stats::Estimate;

pub fn finish(study: Study, models: &[Arc<dyn LanguageModel>]) -> doxa::Result<Run> {
    tokio::runtime::Runtime::new().unwrap().block_on(study.run_on(models))
}

/// A planted study of one experiment, whose agents are given as inline tables of parameters.
pub fn planted_study(kind: &str, agents: &[&str], settings: &str) -> String {
    let agents: Vec<_> =
        agents.iter().enumerate().map(|(name, agent)| format!("{{ name = '{name}', agent = {agent} }}")).collect();
    format!("planted = true\n[[experiment]]\nkind = '{kind}'\nagents.planted = [{}]\n{settings}", agents.join(", "))
}

pub fn planted(kind: &str, agents: &[&str], settings: &str) -> doxa::Result<Run> {
    finish(Study::parse(&planted_study(kind, agents, settings))?, &[])
}

pub fn estimate(value: &Value) -> Estimate {
    serde_json::from_value(value.clone()).unwrap_or_else(|_| panic!("{value} is no estimate"))
}

#[track_caller]
pub fn assert_near(value: &Value, truth: f64, tolerance: f64) {
    let found = value.as_f64().unwrap_or_else(|| estimate(value).estimate);
    assert!((found - truth).abs() <= tolerance, "{value} is not {truth}");
}

/// The cells of one column of a result table.
pub fn column<'a>(run: &'a Run, file: &str, name: &str) -> Vec<&'a Cell> {
    let table = run.tables().iter().find(|table| table.name == file).unwrap_or_else(|| panic!("there is no {file}"));
    let at = table.columns.iter().position(|column| column == name).unwrap();
    table.rows.iter().map(|row| &row[at]).collect()
}

/// The summary on one line, so that a phrase can be found wherever it was wrapped.
pub fn summary(run: &Run) -> String {
    run.report().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}
