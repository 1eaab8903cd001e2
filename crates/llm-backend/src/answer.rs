//! What comes back for one query.

use serde::{Deserialize, Serialize};

/// The answer to one query, or the reason that it has none.
pub type Outcome<T> = Result<T, Failure>;

/// A measured probability, which knows how it was measured.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probability {
    /// Read from the model's logits.
    Exact {
        /// The natural logarithm of the probability.
        logprob: f64,
    },
    /// Missing from a server's list of likeliest tokens, so only bounded from above.
    AtMost {
        /// The natural logarithm of the bound.
        logprob: f64,
    },
    /// Counted in sampled replies.
    Sampled {
        /// The replies that gave this choice.
        hits: u32,
        /// All replies, including those that gave no choice.
        draws: u32,
    },
}

impl Probability {
    /// The log-probability, if it is known exactly.
    pub fn exact_logprob(self) -> Option<f64> {
        match self {
            Self::Exact { logprob } => Some(logprob),
            Self::AtMost { .. } | Self::Sampled { .. } => None,
        }
    }
}

/// How a model spreads its probability over a set of whole answers. The three parts sum to one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerDistribution {
    /// The probability of each answer, in the query's order.
    pub probabilities: Vec<f64>,
    /// The probability of any other reply.
    pub other: f64,
    /// The probability in branches too unlikely to follow, which may hold answers or other replies.
    pub pruned: f64,
}

/// A written reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The text, without any reasoning that a server returned apart from it.
    pub text: String,
    /// Whether the token limit ended the reply before the model did.
    pub cut_off: bool,
    /// What the reply took.
    pub usage: Usage,
}

/// The size and price of one or more calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Tokens read.
    pub prompt_tokens: u64,
    /// Tokens written.
    pub completion_tokens: u64,
    /// US dollars, where the service says.
    pub cost: Option<f64>,
}

impl Usage {
    /// Adds another call. The cost stays unknown only if neither is known.
    pub fn add(&mut self, other: Self) {
        self.prompt_tokens = self.prompt_tokens.saturating_add(other.prompt_tokens);
        self.completion_tokens = self.completion_tokens.saturating_add(other.completion_tokens);
        self.cost = self.cost.into_iter().chain(other.cost).reduce(|a, b| a + b);
    }
}

/// Why one query has no answer. The rest of its batch is unaffected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct Failure {
    /// The class of failure, for counting.
    pub kind: FailureKind,
    /// A sentence that names the cause.
    pub detail: String,
    /// What the model wrote, if anything.
    pub raw: Option<String>,
}

impl Failure {
    /// A failure with no text from the model.
    pub fn new(kind: FailureKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), raw: None }
    }
}

/// The classes of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The call did not complete. Asking again may work, so a store never gives it in place of a new call.
    Call,
    /// The model or its provider declined to answer.
    Refused,
    /// The model answered, but not with anything that was asked for.
    Unreadable,
    /// The server shows no log-probabilities for this model, so its choices can only be sampled.
    NoLogprobs,
}
