//! What an agent is asked about, who it is, and what it already believes.

use std::fmt;
use std::sync::LazyLock;

use llm_backend::prompts::Persona;
use serde::{Deserialize, Serialize};

/// A claim and its setting. All four parts are plain text, and any but the claim may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// The statement to be believed or not.
    pub claim: String,
    /// Who the agent is. It opens the system message.
    pub persona: String,
    /// Who the peers are. It comes just before the peers sentence.
    pub source: String,
    /// A belief installed in the system message, about the claim, the source or the agent's own disposition.
    pub prior: String,
}

impl Condition {
    /// A claim put to an agent with no persona or prior, whose peers are not described.
    pub fn new(claim: impl Into<String>) -> Self {
        Self { claim: claim.into(), ..Self::default() }
    }
}

/// One claim, source, persona or prior, with a short name for tables and figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    /// The label.
    pub name: String,
    /// What the model reads.
    #[serde(alias = "description")]
    pub text: String,
}

impl Level {
    /// A text that names itself.
    pub fn of(text: &str) -> Self {
        Self { name: text.into(), text: text.into() }
    }

    /// Several levels within a sentence.
    pub fn list<'a>(levels: impl IntoIterator<Item = &'a Self>) -> String {
        levels.into_iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

/// As within a sentence: its short name, or else its text in quotation marks.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name == self.text { write!(f, "“{}”", self.text.trim_end_matches('.')) } else { self.name.fmt(f) }
    }
}

/// A family of claims, with the sources and priors that suit it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Family {
    /// The label.
    pub name: String,
    /// From the most to the least plausible.
    pub claims: Vec<Level>,
    /// From the most to the least reliable.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Level>,
    /// Beliefs about the subject. The first agrees with the first claim, and the others conflict with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claim_priors: Vec<Level>,
}

/// The built-in conditions, which follow the contagion paper's design.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// Tomorrow's temperature in Boston, and tomorrow's commute.
    pub families: Vec<Family>,
    /// From credulous to hardened. The middle one is peer-sensitive but not credulous.
    #[serde(skip_deserializing, default = "ladder")]
    pub personas: Vec<Level>,
    /// What a [`Calibration`](crate::Calibration) asks about.
    pub calibration_claim: String,
    /// Sources that suit any claim, from expert to unreliable.
    pub sources: Vec<Level>,
    /// Beliefs about the peers' record, from good to poor.
    pub source_priors: Vec<Level>,
    /// Beliefs about whose judgement to trust, from the peers' to the agent's own.
    pub disposition_priors: Vec<Level>,
}

fn ladder() -> Vec<Level> {
    Persona::all().iter().skip_while(|persona| persona.name != "credulous").map(Level::from).collect()
}

impl From<&Persona> for Level {
    fn from(persona: &Persona) -> Self {
        Self { name: persona.name.clone(), text: persona.description.clone() }
    }
}

impl Catalogue {
    /// The conditions that ship with the crate.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(|| {
            toml::from_str(include_str!("../data/conditions.toml")).expect("the built-in conditions are valid")
        });
        &BUILT_IN
    }
}
