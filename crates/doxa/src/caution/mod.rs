//! Reasons not to trust a result, as values. Each displays as the sentence that a report gives.
#![allow(missing_docs, reason = "each variant's sentence is its documentation")]

mod belief;
mod input;
mod opinion;

pub use belief::BeliefCaution;
pub use input::InputCaution;
pub use opinion::OpinionCaution;
use serde::{Serialize, Serializer};
use serde_json::json;

/// A reason not to trust a result. In JSON it has its `kind`, its values and its sentence as `message`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Caution {
    /// Nothing about this subject then counts for or against a published finding.
    #[error("This model is not answering the question, so these results say little about it.")]
    NotAnswering,
    #[error(transparent)]
    Input(#[from] InputCaution),
    #[error(transparent)]
    Belief(#[from] BeliefCaution),
    #[error(transparent)]
    Opinion(#[from] OpinionCaution),
    /// From an experiment of your own.
    #[error("{0}")]
    Other(String),
}

impl Serialize for Caution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = match self {
            Self::NotAnswering => json!({ "kind": "not_answering" }),
            Self::Input(caution) => json!(caution),
            Self::Belief(caution) => json!(caution),
            Self::Opinion(caution) => json!(caution),
            Self::Other(_) => json!({ "kind": "other" }),
        };
        fields["message"] = self.to_string().into();
        fields.serialize(serializer)
    }
}
