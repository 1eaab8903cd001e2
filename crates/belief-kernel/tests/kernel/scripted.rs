//! A model that answers by a script.

use std::sync::Mutex;

use belief_kernel::{Probe, Prompts, Respondent};
use llm_backend::{ChoiceQuery, Error, Identity, LogitModel, Model, Outcome, Probability, Role, Sink, async_trait};
use study_stats::Seed;

type Script = dyn Fn(&ChoiceQuery) -> Outcome<Vec<Probability>> + Send + Sync;

pub struct Scripted {
    identity: Identity,
    script: Box<Script>,
    batches: Mutex<Vec<Vec<ChoiceQuery>>>,
    pub continues: bool,
}

impl Scripted {
    pub fn new(script: impl Fn(&ChoiceQuery) -> Outcome<Vec<Probability>> + Send + Sync + 'static) -> Self {
        Self {
            identity: Identity::named("scripted"),
            script: Box::new(script),
            batches: Mutex::default(),
            continues: false,
        }
    }

    /// Says yes with the given chance, and puts 80% of its probability on the two answers.
    pub fn with_chance(chance: impl Fn(&ChoiceQuery) -> f64 + Send + Sync + 'static) -> Self {
        Self::new(move |query| Ok(vec![exact(0.8 * chance(query)), exact(0.8 * (1.0 - chance(query)))]))
    }

    pub fn probe(&self, prompts: Prompts) -> Probe<'_> {
        Probe::new(Respondent::Model(self), prompts, Seed::new(1)).unwrap()
    }

    pub fn batches(&self) -> Vec<Vec<ChoiceQuery>> {
        self.batches.lock().unwrap().clone()
    }
}

impl Model for Scripted {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn continues_replies(&self) -> bool {
        self.continues
    }
}

#[async_trait]
impl LogitModel for Scripted {
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        self.batches.lock().unwrap().push(queries.to_vec());
        sink(queries.iter().map(&self.script).enumerate().collect())
    }
}

pub fn exact(probability: f64) -> Probability {
    Probability::Exact { logprob: probability.ln() }
}

pub fn text(query: &ChoiceQuery) -> &str {
    &query.messages.iter().find(|message| message.role == Role::User).unwrap().content
}

/// The believers and the peers that a prompt states.
pub fn counts(query: &ChoiceQuery) -> (usize, usize) {
    let (before, after) = text(query).split_once(" of your ").unwrap();
    let (believers, peers) = (before.split_whitespace().last(), after.split_whitespace().next());
    (believers.unwrap().parse().unwrap(), peers.unwrap().parse().unwrap())
}

pub fn share(query: &ChoiceQuery) -> f64 {
    let (believers, peers) = counts(query);
    believers as f64 / peers as f64
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "{actual} is not {expected}");
}
