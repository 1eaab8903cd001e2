//! What an agent is asked about, who it is, and what it already believes.

use std::fmt;
use std::sync::LazyLock;

use llm_backend::prompts::Persona;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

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
///
/// In a file it is `{ name = "…", text = "…" }`, or just the text, which then names itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Level {
    /// The label.
    pub name: String,
    /// What the model reads.
    pub text: String,
}

impl<'de> Deserialize<'de> for Level {
    // An untagged enum would hide the name of a misspelt key.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Named {
            name: String,
            text: String,
        }

        struct TextOrNamed;

        impl<'de> Visitor<'de> for TextOrNamed {
            type Value = Level;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a text, or a table with `name` and `text`")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Level, E> {
                Ok(Level { name: text.into(), text: text.into() })
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Level, M::Error> {
                Named::deserialize(MapAccessDeserializer::new(map)).map(|Named { name, text }| Level { name, text })
            }
        }

        deserializer.deserialize_any(TextOrNamed)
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
    pub sources: Vec<Level>,
    /// Beliefs about the subject. The first agrees with the first claim, and the others conflict with it.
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
