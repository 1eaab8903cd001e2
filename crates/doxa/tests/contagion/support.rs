use std::sync::Arc;

use belief_kernel::{Catalogue, Level, Planted, Respondent};
use doxa::{Cell, Mind, Result, Run, Study, Subject};
use llm_backend::{
    ChatModel, ChatQuery, ChoiceQuery, Error, Identity, LanguageModel, LogitModel, Model, Probability, Reply, Sink,
    async_trait,
};

type Script = Box<dyn Fn(&str, usize, usize) -> [Probability; 2] + Send + Sync>;

/// Answers by a whole prompt, and the believers and peers that it states.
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
            let prompt: String = query.messages.iter().map(|message| message.content.clone() + "\n").collect();
            Ok(self.1(&prompt, believers, peers).to_vec())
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

pub fn model(name: &str, script: fn(usize, usize) -> [Probability; 2]) -> Arc<dyn LanguageModel> {
    Arc::new(Scripted(Identity::named(name), Box::new(move |_, believers, peers| script(believers, peers))))
}

/// A model whose log-odds of belief depend on the prompt and the believers.
pub fn reader(logit: impl Fn(&str, f64) -> f64 + Send + Sync + 'static) -> [Arc<dyn LanguageModel>; 1] {
    [named_reader("reader", logit)]
}

/// The same with a name. At log-odds of minus infinity it gives neither answer.
pub fn named_reader(name: &str, logit: impl Fn(&str, f64) -> f64 + Send + Sync + 'static) -> Arc<dyn LanguageModel> {
    let script = move |prompt: &str, believers, _| match logit(prompt, believers as f64) {
        f64::NEG_INFINITY => [Probability::AtMost { logprob: -9.0 }; 2],
        logit => exact(logit.exp() / (1.0 + logit.exp()), 1.0 / (1.0 + logit.exp())),
    };
    Arc::new(Scripted(Identity::named(name), Box::new(script)))
}

pub fn exact(yes: f64, no: f64) -> [Probability; 2] {
    [yes, no].map(|p| Probability::Exact { logprob: p.ln() })
}

/// Runs a study file's text on the models, or on planted kernels if there are none.
pub fn run(study: &str, models: &[Arc<dyn LanguageModel>]) -> Result<Run> {
    let study = Study::parse(study)?.planted(models.is_empty());
    block_on(study.run_on(models))
}

/// Logistic kernels that do not declare themselves planted, so that published findings are judged on them.
struct Undeclared(Planted);

impl Mind for Undeclared {
    fn name(&self) -> String {
        "logistic".into()
    }

    fn respondent(&self) -> Option<Respondent<'_>> {
        Some(Respondent::Planted(&self.0))
    }
}

/// Runs a study on an agent whose threshold rises by `span` along each family of claims, and along every other factor.
pub fn judged(study: &str, threshold: f64, span: f64) -> Run {
    let Catalogue { families, personas, source_priors, disposition_priors, .. } = Catalogue::built_in();
    let mut factors: Vec<(&[Level], f64, f64)> =
        vec![(personas, -2.0, 1.0), (source_priors, -0.5, 1.5), (disposition_priors, -0.5, 1.5)];
    for family in families {
        factors.extend([
            (&family.claims[..], 0.0, span / 6.0),
            (&family.sources, -1.0, 1.0),
            (&family.claim_priors, -0.5, 1.5),
        ]);
    }
    let mut agent = Planted::new(threshold, -3.0, 3.0).unwrap();
    for (levels, first, step) in factors {
        for (at, level) in (0..).zip(levels) {
            agent = agent.with_shift(&level.text, first + step * f64::from(at)).unwrap();
        }
    }
    block_on(Study::parse(study).unwrap().run_with(&[Subject::new(Undeclared(agent))])).unwrap()
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Runtime::new().unwrap().block_on(future)
}

/// The verdicts on the published findings that start with these words.
pub fn verdicts(run: &Run, finding: &str) -> Vec<Option<bool>> {
    let published = run.tables().iter().find(|table| table.name == "published.csv");
    let lines = published.iter().flat_map(|table| &table.rows).filter(|row| row[2].to_string().starts_with(finding));
    lines.map(|row| if let Cell::Flag(holds) = row[5] { Some(holds) } else { None }).collect()
}

/// Every headline, finding and caution.
pub fn summary(run: &Run) -> String {
    let all = run.report().sections().flat_map(|section| section.headlines.iter().chain(&section.findings));
    all.map(|finding| finding.text.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn number(run: &Run, pointer: &str) -> f64 {
    run.json().pointer(pointer).and_then(|value| value.as_f64()).unwrap_or_else(|| panic!("no number at {pointer}"))
}

/// The first experiment's headline, which the summary of a lone experiment leaves out.
pub fn headline(run: &Run) -> &str {
    &run.report().sections().next().unwrap().headlines[0].text
}
