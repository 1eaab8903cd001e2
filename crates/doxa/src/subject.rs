use std::sync::Arc;

use belief_kernel::{Condition, Respondent};
use coupling_gain::{LlmAgent, Scene};
use llm_backend::rating::Sampling;
use llm_backend::{LanguageModel, LogitModel, ModelStack};
use netsim::Rule;
use opinion_dynamics::{Agent, Planted};

use crate::{Caution, Error, Measured, Result};

/// What a subject can supply. Implement the parts that yours has; an experiment refuses a subject that lacks its part.
pub trait Mind: Send + Sync {
    /// What results call it.
    fn name(&self) -> String;

    /// How its responses are stated, for the methods, if it is planted.
    fn planting(&self) -> Option<String> {
        None
    }

    /// The language model, if it is one.
    fn model(&self) -> Option<&Arc<dyn LanguageModel>> {
        None
    }

    /// Who answers questions about beliefs, so that kernels can be measured.
    fn respondent(&self) -> Option<Respondent<'_>> {
        self.model().map(|model| Respondent::Model(&**model))
    }

    /// How a population of it decides under a condition, if that needs no measuring.
    fn rule(&self, _condition: &Condition) -> Option<Arc<dyn Rule + Send>> {
        None
    }

    /// The agent that holds opinions in a scene.
    fn agent(&self, scene: &Scene, sampling: Sampling) -> Result<Arc<dyn Agent>> {
        let model = self.model().ok_or_else(|| {
            Error::invalid(format!("{} holds no opinions; study an `Agent` or a language model", self.name()))
        })?;
        Ok(Arc::new(LlmAgent::new(model.clone(), scene.clone()).sampling(sampling)))
    }

    /// That agent's true parameters, if they are known.
    fn parameters(&self, _scene: &Scene) -> Option<Planted> {
        None
    }
}

/// Whatever is studied, with the label that it has in results. It dereferences to its [`Mind`].
#[derive(Clone, derive_more::Deref)]
pub struct Subject {
    /// A short name. Those of one run are numbered where they would be alike.
    pub label: String,
    #[deref(forward)]
    mind: Arc<dyn Mind>,
}

impl Subject {
    /// A subject that is labelled with its name.
    pub fn new(mind: impl Mind + 'static) -> Self {
        Self { label: mind.name(), mind: Arc::new(mind) }
    }

    /// A language model, which suits every experiment. Its label is the last part of its name.
    pub fn from_model(model: Arc<dyn LanguageModel>) -> Self {
        Self { label: label_of(&model.identity().name), mind: Arc::new(model) }
    }

    /// A model that only gives probabilities. It suits the experiments on beliefs and, with distributions, on numbers.
    pub fn from_logits(model: impl LogitModel + 'static) -> Self {
        Self::from_model(Arc::new(ModelStack::of_logits(Arc::new(model))))
    }

    /// An agent, which suits the experiments on opinions and is the same in every scene.
    pub fn from_agent(agent: impl Agent + 'static) -> Self {
        Self::new(Arc::new(agent) as Arc<dyn Agent>)
    }

    /// A rule, which suits the experiments on populations and is the same under every condition.
    pub fn from_rule(name: impl Into<String>, rule: impl Rule + Send + 'static) -> Self {
        Self::new(NamedRule(name.into(), Arc::new(rule)))
    }

    /// This subject's share of an outcome.
    pub fn measured<Found>(&self, found: Found, cautions: impl IntoIterator<Item: Into<Caution>>) -> Measured<Found> {
        Measured { label: self.label.clone(), found, cautions: cautions.into_iter().map(Into::into).collect() }
    }

    /// The labels that these subjects have in a run, if there are any.
    pub(crate) fn labels(subjects: &[Self]) -> Option<Vec<String>> {
        (!subjects.is_empty()).then(|| Self::told_apart(subjects).into_iter().map(|subject| subject.label).collect())
    }

    /// The subjects, numbered where their labels are alike.
    pub(crate) fn told_apart(subjects: &[Self]) -> Vec<Self> {
        let numbered =
            |(number, subject): (u32, &Self)| match subjects.iter().filter(|it| it.label == subject.label).count() {
                1 => subject.clone(),
                _ => Self { label: format!("{} ({number})", subject.label), ..subject.clone() },
            };
        (1..).zip(subjects).map(numbered).collect()
    }
}

/// The label of a model that is given none: the last part of its name.
pub(crate) fn label_of(name: &str) -> String {
    name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(name).to_owned()
}

impl Mind for Arc<dyn LanguageModel> {
    fn name(&self) -> String {
        self.identity().name.clone()
    }

    fn model(&self) -> Option<&Self> {
        Some(self)
    }
}

impl Mind for Arc<dyn Agent> {
    fn name(&self) -> String {
        Agent::name(&**self)
    }

    fn agent(&self, _: &Scene, _: Sampling) -> Result<Self> {
        Ok(self.clone())
    }
}

struct NamedRule(String, Arc<dyn Rule + Send>);

impl Mind for NamedRule {
    fn name(&self) -> String {
        self.0.clone()
    }

    fn rule(&self, _: &Condition) -> Option<Arc<dyn Rule + Send>> {
        Some(self.1.clone())
    }
}
