//! What a model is asked.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Who speaks in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Standing instructions, such as a persona.
    System,
    /// The questioner.
    User,
    /// The model.
    Assistant,
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: String,
}

impl Message {
    /// A system turn.
    pub fn system(content: impl Into<String>) -> Self {
        Self { role: Role::System, content: content.into() }
    }

    /// A user turn.
    pub fn user(content: impl Into<String>) -> Self {
        Self { role: Role::User, content: content.into() }
    }

    /// An assistant turn.
    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: Role::Assistant, content: content.into() }
    }
}

/// The words that the reply opens with: a final assistant message. What is read or written is what follows them.
pub fn opening(messages: &[Message]) -> Option<&str> {
    messages.last().filter(|last| last.role == Role::Assistant).map(|last| last.content.as_str())
}

/// A sampler's temperature, applied token by token. 1 is the model's own distribution, and 0 its likeliest token.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Temperature(f64);

/// A temperature that is negative or not finite.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a temperature must be a number, zero or more, not {0}")]
pub struct InvalidTemperature(pub f64);

impl Temperature {
    /// The model's own distribution.
    pub const ONE: Self = Self(1.0);

    /// Checks a temperature.
    pub fn new(value: f64) -> Result<Self, InvalidTemperature> {
        // Negative zero would equal zero, but hash and be stored apart from it.
        if (0.0..f64::INFINITY).contains(&value) { Ok(Self(value.abs())) } else { Err(InvalidTemperature(value)) }
    }

    /// The number.
    pub fn value(self) -> f64 {
        self.0
    }

    /// Whether this is the model's own distribution.
    pub fn is_one(&self) -> bool {
        *self == Self::ONE
    }
}

impl Default for Temperature {
    fn default() -> Self {
        Self::ONE
    }
}

impl TryFrom<f64> for Temperature {
    type Error = InvalidTemperature;

    fn try_from(value: f64) -> Result<Self, InvalidTemperature> {
        Self::new(value)
    }
}

impl Eq for Temperature {}

impl Hash for Temperature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

/// What the probability of a choice is the probability of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readout {
    /// That the reply is the choice, in any case or spelling in tokens, and after any space or markup. Sampling
    /// estimates this.
    #[default]
    Reply,
    /// That the reply starts with the choice's first token. After an [`opening`], a space may come first.
    FirstToken,
}

impl Readout {
    fn is_first_token(&self) -> bool {
        *self == Self::FirstToken
    }
}

/// Asks for the probability that the reply starts with each choice's first token.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChoiceQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The answers of interest. Their first tokens must differ.
    pub choices: Vec<String>,
    /// Fixes the draws of a model that is measured by sampling. Other models ignore it.
    #[serde(default, skip_serializing)]
    pub seed: u64,
}

impl ChoiceQuery {
    /// The same question, read in a stated way.
    pub fn read_as(self, readout: Readout, temperature: Temperature) -> ReadoutQuery {
        ReadoutQuery { messages: self.messages, choices: self.choices, seed: self.seed, readout, temperature }
    }
}

/// Asks for the probability of each choice, read in a stated way.
///
/// For the first token at a temperature of 1 it is a [`ChoiceQuery`], and is stored as one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ReadoutQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The distinct answers of interest.
    pub choices: Vec<String>,
    /// Fixes the draws of a model that is measured by sampling. Other models ignore it.
    #[serde(skip_serializing)]
    pub seed: u64,
    /// What the probabilities are of.
    #[serde(skip_serializing_if = "Readout::is_first_token")]
    pub readout: Readout,
    /// The temperature that the reply is taken to be sampled at.
    #[serde(skip_serializing_if = "Temperature::is_one")]
    pub temperature: Temperature,
}

impl From<&ChoiceQuery> for ReadoutQuery {
    fn from(query: &ChoiceQuery) -> Self {
        query.clone().read_as(Readout::FirstToken, Temperature::ONE)
    }
}

/// Asks for the probability that the whole reply is each of a set of answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AnswerQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The distinct whole answers, such as `"0"` to `"100"`.
    pub answers: Arc<[String]>,
    /// The temperature that the reply is taken to be sampled at.
    #[serde(default, skip_serializing_if = "Temperature::is_one")]
    pub temperature: Temperature,
}

/// Asks for one seeded draw from the distribution of an [`AnswerQuery`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DrawQuery {
    /// The conversation and its answers.
    pub query: AnswerQuery,
    /// Fixes the draw. Replicates differ in their seeds.
    pub seed: u64,
}

/// Asks for a written reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChatQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The longest reply, in tokens.
    pub max_tokens: u32,
    /// 1 samples the model's own distribution, and 0 takes its likeliest token.
    pub temperature: f64,
    /// Fixes the sample where the model allows. Replicates differ in their seeds.
    pub seed: u64,
}
