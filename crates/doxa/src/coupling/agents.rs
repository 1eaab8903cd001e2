//! Makes agents of the run's models, or planted ones, so that every experiment treats both alike.

use std::path::PathBuf;
use std::sync::Arc;

use coupling_gain::{
    Backfire, Framing, Gamma, LlmAgent, Measurement, Persona, Probe, Scene, ScenePrompts, Sweep, Topic,
};
use llm_backend::LanguageModel;
use llm_backend::rating::Sampling;
use opinion_dynamics::{Agent, Planted};
use serde::{Deserialize, Serialize};
use study_stats::Seed;

use super::planted::{self, PlantedAgent};
use crate::{Context, Error, Result};

/// How agents are made and questioned: the `agents` table of every coupling experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    /// A file of prompt templates that replaces the built-in one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompts: Option<PathBuf>,
    /// Replies for each point and wording, where there is no exact distribution.
    pub samples: usize,
    /// How those replies are sampled.
    pub sampling: Sampling,
    /// The agents of a planted run. With none, it takes a panel that shows every regime and verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub planted: Vec<PlantedAgent>,
}

impl Default for Agents {
    fn default() -> Self {
        Self { prompts: None, samples: 20, sampling: Sampling::default(), planted: Vec::new() }
    }
}

impl Agents {
    /// Fewer samples, for a quick look at a model on a server.
    pub(crate) fn audit() -> Self {
        Self { samples: 5, ..Self::default() }
    }

    /// The paper's number of samples for groups and free text.
    pub(super) fn full() -> Self {
        Self { samples: 30, ..Self::default() }
    }

    /// Everyone that the run studies.
    pub(crate) fn respondents(&self, context: &Context) -> Result<Vec<Respondent>> {
        let prompts = match &self.prompts {
            None => ScenePrompts::default(),
            Some(path) => ScenePrompts::from_toml(&study_tables::read_text(context.input(path))?)
                .map_err(|error| Error::invalid(format!("{}: {error}", path.display())))?,
        };
        let respondent = |label: String, mind| Respondent {
            // Planted agents with one seed would share their noise, and their errors with it.
            seed: if context.is_planted() { context.seed().child(&label) } else { context.seed() },
            label,
            mind,
            prompts: prompts.clone(),
            samples: self.samples,
            sampling: self.sampling,
        };
        if !context.is_planted() {
            let models = context.models()?.iter();
            return Ok(models
                .map(|subject| respondent(subject.label.clone(), Mind::Model(subject.model.clone())))
                .collect());
        }
        let panel = if self.planted.is_empty() { planted::panel() } else { self.planted.clone() };
        Ok(panel.into_iter().map(|one| respondent(format!("planted {}", one.name), Mind::Planted(one.agent))).collect())
    }
}

enum Mind {
    Model(Arc<dyn LanguageModel>),
    Planted(Planted),
}

/// A model or a planted agent.
pub(crate) struct Respondent {
    pub label: String,
    pub prompts: ScenePrompts,
    mind: Mind,
    samples: usize,
    sampling: Sampling,
    seed: Seed,
}

impl Respondent {
    /// The parameters, if they were planted.
    pub fn planted(&self) -> Option<&Planted> {
        match &self.mind {
            Mind::Model(_) => None,
            Mind::Planted(planted) => Some(planted),
        }
    }

    /// Casts the respondent as a persona discussing a topic.
    pub fn cast<'a>(&'a self, topic: &'a Topic, persona: &'a Persona) -> Role<'a> {
        Role { who: self, topic, persona }
    }
}

/// A respondent with a topic and a persona.
///
/// Its seeds depend on nothing else, so experiments that need the same measurement ask the same queries.
#[derive(Clone, Copy)]
pub(crate) struct Role<'a> {
    pub who: &'a Respondent,
    pub topic: &'a Topic,
    pub persona: &'a Persona,
}

impl Role<'_> {
    pub fn agent(&self, framing: Framing) -> Result<Box<dyn Agent>> {
        Ok(match &self.who.mind {
            Mind::Planted(parameters) => Box::new(planted::cast(*parameters, self.topic, self.persona).agent()?),
            Mind::Model(model) => {
                let (topic, persona, prompts) = (self.topic.clone(), self.persona.clone(), self.who.prompts.clone());
                let scene = Scene { topic, persona, framing, prompts };
                Box::new(LlmAgent::new(Arc::clone(model), scene).sampling(self.who.sampling))
            }
        })
    }

    /// The parameters that it has in this role, if they were planted.
    pub fn planted(&self) -> Option<Planted> {
        self.who.planted().map(|parameters| planted::cast(*parameters, self.topic, self.persona))
    }

    pub fn seed(&self, purpose: &str) -> Seed {
        self.who.seed.child(purpose).child(&self.topic.name).child(&self.persona.name)
    }

    /// How the ratings behind its measurements are read.
    pub fn readout(&self) -> Result<&'static str> {
        Ok(match self.who.mind {
            Mind::Planted(_) => "planted",
            Mind::Model(_) if self.agent(Framing::Person)?.is_exact() => "exact",
            Mind::Model(_) => "sampled",
        })
    }

    pub async fn gamma(&self, framing: Framing, sweep: &Sweep) -> Result<Gamma> {
        self.probing(framing, async |probe| probe.gamma(sweep).await).await
    }

    pub async fn backfire(&self, framing: Framing) -> Result<Backfire> {
        self.probing(framing, async |probe| probe.backfire().await).await
    }

    /// p_ft, or `None` if the topic has no arguments.
    pub async fn free_text_pull(&self, neighbours: usize) -> Result<Option<Measurement>> {
        if self.topic.arguments.is_empty() {
            return Ok(None);
        }
        self.probing(Framing::Person, async |probe| probe.free_text_pull(self.topic, neighbours).await).await.map(Some)
    }

    pub async fn prior(&self, framing: Framing) -> Result<Measurement> {
        self.probing(framing, async |probe| probe.prior().await).await
    }

    async fn probing<T>(
        &self,
        framing: Framing,
        measure: impl AsyncFnOnce(Probe<'_>) -> Result<T, coupling_gain::CouplingError>,
    ) -> Result<T> {
        let agent = self.agent(framing)?;
        let probe = Probe::new(agent.as_ref(), self.seed("probe").child(&framing.seed_label()));
        Ok(measure(probe.wordings(self.who.prompts.wordings().len())?.samples(self.who.samples)?).await?)
    }
}
