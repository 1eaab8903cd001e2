use std::path::PathBuf;

use coupling_gain::{CouplingError, MAX_SAMPLES, ScenePrompts, SpeechEnd};
use llm_backend::rating::Sampling;
use serde::{Deserialize, Deserializer, Serialize, de};
use smart_default::SmartDefault;

use super::interview::Casting;
use super::planted::{self, PlantedAgent};
use crate::{Context, Error, Result, Subject};

/// How agents are made and questioned: the `agents` table of every coupling experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    /// The prompt templates.
    #[default(Prompts::Wordings(ScenePrompts::default()))]
    pub prompts: Prompts,
    /// Replies for each point and wording, where there is no exact distribution.
    #[default(20)]
    pub samples: usize,
    /// How those replies are sampled.
    pub sampling: Sampling,
    /// How much of a speech the neighbours hear.
    pub speech_ends: SpeechEnd,
    /// The agents of a planted run. With none, it takes a panel that shows every regime and verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub planted: Vec<PlantedAgent>,
}

/// Prompt templates, which a study file gives by the path of a file or as a list of wordings.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Prompts {
    /// A file of `[[wording]]` tables, which the result folder copies.
    File(PathBuf),
    /// The wordings themselves, which a saved study holds in full.
    Wordings(ScenePrompts),
}

// Deriving this would replace the message about a bad wording with one that names nothing.
impl<'de> Deserialize<'de> for Prompts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::String(path) => Ok(Self::File(path.into())),
            list => list.try_into().map(Self::Wordings).map_err(|error| de::Error::custom(error.message())),
        }
    }
}

impl Agents {
    /// Fewer samples, for a quick look at a model on a server.
    pub(crate) fn audit() -> Self {
        Self { samples: 5, ..Self::default() }
    }

    /// Takes the situations in which one subject is probed, and the opinions that its societies hold.
    pub(crate) fn check(&self, points: usize, opinions: usize, context: &mut Context) -> Result<Casting> {
        if !(1..=MAX_SAMPLES).contains(&self.samples) {
            return Err(CouplingError::Samples(self.samples).into());
        }
        if !(0.0..f64::INFINITY).contains(&self.sampling.temperature) || self.sampling.max_tokens == 0 {
            return Err(Error::invalid("`sampling` needs a `temperature` of 0 or more, and `max_tokens` of 1 or more"));
        }
        let prompts = match &self.prompts {
            Prompts::Wordings(prompts) => prompts.clone(),
            Prompts::File(path) => ScenePrompts::from_toml(context.input(path)?.text())
                .map_err(|error| Error::invalid(format!("{}: {error}", path.display())))?,
        };
        let kept = (points * prompts.wordings().len() * self.samples).saturating_add(opinions);
        let Self { samples, sampling, speech_ends, .. } = *self;
        let casting = Casting { prompts, samples, sampling, speech_ends, seed: context.seed(), kept };
        casting.admit(1).map(|()| casting)
    }

    /// The subjects of a planted run.
    pub(crate) fn stand_ins(&self) -> Result<Vec<Subject>> {
        let panel = if self.planted.is_empty() { planted::panel() } else { self.planted.clone() };
        check_names("planted agents", panel.iter().map(|one| &one.name))?;
        panel.into_iter().map(|one| Ok(one.agent.agent().map(|_| Subject::new(one))?)).collect()
    }
}

/// Refuses a list whose members' results could not be told apart. `key` names it in the settings.
pub(crate) fn check_names<'a>(key: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid(format!("two {key} are called \"{name}\"; give each its own `name`"))),
        None if seen.is_empty() => Err(Error::invalid(format!("`{key}` is empty; name at least one"))),
        None => Ok(()),
    }
}
