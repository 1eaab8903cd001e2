use std::sync::Arc;

use doxa::{Cell, Result, Run, Study};
use llm_backend::{
    ChatModel, ChatQuery, ChoiceQuery, Error, Identity, LanguageModel, LogitModel, Model, Probability, Reply, Sink,
    async_trait,
};

type Script = fn(usize, usize) -> [Probability; 2];

/// Answers by the believers and peers that a prompt states.
struct Scripted(Identity, Script);

impl Model for Scripted {
    fn identity(&self) -> &Identity {
        &self.0
    }
}

#[async_trait]
impl LogitModel for Scripted {
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        let answer = |query: &ChoiceQuery| {
            let (before, after) = query.messages.last().unwrap().content.split_once(" of your ").unwrap();
            let counts = [before.split_whitespace().last(), after.split_whitespace().next()];
            let [believers, peers] = counts.map(|count| count.unwrap().parse().unwrap());
            Ok(self.1(believers, peers).to_vec())
        };
        sink(queries.iter().map(answer).enumerate().collect())
    }
}

#[async_trait]
impl ChatModel for Scripted {
    async fn chat_into(&self, _: &[ChatQuery], _: &Sink<'_, Reply>) -> Result<(), Error> {
        unreachable!("kernels are read from probabilities")
    }
}

pub fn model(name: &str, script: Script) -> Arc<dyn LanguageModel> {
    Arc::new(Scripted(Identity::named(name), script))
}

pub fn exact(yes: f64, no: f64) -> [Probability; 2] {
    [yes, no].map(|p| Probability::Exact { logprob: p.ln() })
}

/// Runs a study file's text on the models, or on planted kernels if there are none.
pub fn run(study: &str, models: &[Arc<dyn LanguageModel>]) -> Result<Run> {
    let study = Study::parse(study)?.planted(models.is_empty());
    tokio::runtime::Runtime::new().unwrap().block_on(study.run_on(models))
}

/// The verdicts on the published findings that start with these words.
pub fn verdicts(run: &Run, finding: &str) -> Vec<Option<bool>> {
    let published = run.tables().iter().find(|table| table.name == "published.csv").unwrap();
    let lines = published.rows.iter().filter(|row| row[2].to_string().starts_with(finding));
    lines.map(|row| if let Cell::Flag(holds) = row[5] { Some(holds) } else { None }).collect()
}

/// The terminal's summary, without its line breaks.
pub fn summary(run: &Run) -> String {
    run.report().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn number(run: &Run, pointer: &str) -> f64 {
    run.json().pointer(pointer).and_then(|value| value.as_f64()).unwrap_or_else(|| panic!("no number at {pointer}"))
}

/// The first experiment's headline, which the summary of a lone experiment leaves out.
pub fn headline(run: &Run) -> &str {
    &run.report().sections().next().unwrap().headlines[0].text
}
