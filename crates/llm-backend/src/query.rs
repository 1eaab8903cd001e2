//! What a model is asked.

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

/// Asks for the probability that the reply opens with each choice's first token.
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

/// Asks for the probability that the whole reply is each of a set of answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AnswerQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The distinct whole answers, such as `"0"` to `"100"`.
    pub answers: Arc<[String]>,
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
