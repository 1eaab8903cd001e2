use doxa::{Cell, Run, Study, Subject};
use opinion_dynamics::Planted;
use serde_json::Value;
use study_stats::Estimate;

pub fn finish(study: Study, subjects: &[Subject]) -> doxa::Result<Run> {
    tokio::runtime::Runtime::new().unwrap().block_on(study.run_with(subjects))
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

/// The same on agents of a user's own, which unlike planted ones are set beside the paper.
pub fn own(kind: &str, agents: impl IntoIterator<Item = Planted>, settings: &str) -> Run {
    let subjects: Vec<_> = agents.into_iter().map(|it| Subject::from_agent(it.agent().unwrap())).collect();
    finish(Study::parse(&format!("[[experiment]]\nkind = '{kind}'\n{settings}")).unwrap(), &subjects).unwrap()
}

/// Whether each published finding that mentions `phrase` holds.
pub fn holds(run: &Run, phrase: &str) -> Vec<Option<bool>> {
    let all = run.report().sections().flat_map(|section| &section.comparisons);
    all.filter(|it| it.claim.contains(phrase)).map(|it| it.holds).collect()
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

/// Every headline, finding and caution.
pub fn summary(run: &Run) -> String {
    let all = run.report().sections().flat_map(|section| section.headlines.iter().chain(&section.findings));
    all.map(|finding| finding.text.as_str()).collect::<Vec<_>>().join("\n")
}
