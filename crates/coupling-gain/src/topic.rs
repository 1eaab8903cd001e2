//! What agents hold opinions about.

use std::sync::LazyLock;

use llm_backend::prompts::find;
use serde::{Deserialize, Serialize};

use crate::{CouplingError, Result};

/// A point on the scale from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Opinion(f64);

impl Opinion {
    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Opinion {
    type Error = CouplingError;

    fn try_from(value: f64) -> Result<Self> {
        if (0.0..=100.0).contains(&value) { Ok(Self(value)) } else { Err(CouplingError::OffScale(value)) }
    }
}

impl From<u8> for Opinion {
    /// Anything above 100 becomes 100.
    fn from(value: u8) -> Self {
        Self(value.min(100).into())
    }
}

/// Something a neighbour might say, and the opinion that it expresses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Argument {
    /// The opinion, from 0 (against) to 100 (for).
    pub stance: Opinion,
    /// The words.
    pub text: String,
}

/// A statement to agree with from 0 to 100, or a question whose answer is a percentage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    /// A short name for tables.
    pub name: String,
    /// The statement or question.
    pub claim: String,
    /// Whether the claim is a question whose answer is a percentage.
    #[serde(default)]
    pub percentage: bool,
    /// The right answer, where there is one. No agent sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<Opinion>,
    /// What neighbours say in free-text probes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Argument>,
    /// The aspects that are rated apart in a rating task.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub axes: Vec<String>,
}

impl Topic {
    /// A statement to agree with, which has no arguments.
    pub fn new(name: impl Into<String>, claim: impl Into<String>) -> Self {
        let (name, claim) = (name.into(), claim.into());
        Self { name, claim, percentage: false, truth: None, arguments: Vec::new(), axes: Vec::new() }
    }

    /// The topic of that name in `data/topics.toml`. The stances of its arguments are model-labelled.
    pub fn builtin(name: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            topic: Vec<Topic>,
        }
        static FILE: LazyLock<File> =
            LazyLock::new(|| toml::from_str(include_str!("../data/topics.toml")).expect("the topics are valid"));
        Ok(find("topic", name, &FILE.topic, |topic| &topic.name)?.clone())
    }
}
