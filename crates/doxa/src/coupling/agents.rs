use std::path::PathBuf;

use coupling_gain::{CouplingError, MAX_SAMPLES, ScenePrompts};
use llm_backend::rating::Sampling;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::interview::Casting;
use super::planted::{self, PlantedAgent};
use crate::{Context, Error, Result, Subject};

/// How agents are made and questioned: the `agents` table of every coupling experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    /// A file of prompt templates that replaces the built-in one.
    pub prompts: Option<PathBuf>,
    /// Replies for each point and wording, where there is no exact distribution.
    #[default(20)]
    pub samples: usize,
    /// How those replies are sampled.
    pub sampling: Sampling,
    /// The agents of a planted run. With none, it takes a panel that shows every regime and verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub planted: Vec<PlantedAgent>,
}

impl Agents {
    /// Fewer samples, for a quick look at a model on a server.
    pub(crate) fn audit() -> Self {
        Self { samples: 5, ..Self::default() }
    }

    pub(crate) fn check(&self, context: &mut Context) -> Result<Casting> {
        if !(1..=MAX_SAMPLES).contains(&self.samples) {
            return Err(CouplingError::Samples(self.samples).into());
        }
        if !(0.0..f64::INFINITY).contains(&self.sampling.temperature) || self.sampling.max_tokens == 0 {
            return Err(Error::invalid("`sampling` needs a `temperature` of 0 or more, and `max_tokens` of 1 or more"));
        }
        let prompts = match &self.prompts {
            None => ScenePrompts::default(),
            Some(path) => ScenePrompts::from_toml(context.input(path)?.text())
                .map_err(|error| Error::invalid(format!("{}: {error}", path.display())))?,
        };
        Ok(Casting { prompts, samples: self.samples, sampling: self.sampling, seed: context.seed() })
    }

    /// The subjects of a planted run.
    pub(crate) fn stand_ins(&self) -> Result<Vec<Subject>> {
        let panel = if self.planted.is_empty() { planted::panel() } else { self.planted.clone() };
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
