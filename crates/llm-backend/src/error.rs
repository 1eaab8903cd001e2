/// A fault that stops a whole batch. A fault of one query is a [`Failure`](crate::Failure).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum Error {
    #[error("{model} cannot give {readout}")]
    Unsupported { model: String, readout: &'static str },
    #[error("prompt {}: {reason}", index + 1)]
    InvalidQuery { index: usize, reason: String },
    #[error("the model gave no answer to prompt {}", index + 1)]
    Unanswered { index: usize },
    #[error("interrupted; run the same command to resume")]
    Interrupted,
    #[error(transparent)]
    Budget(#[from] crate::BudgetError),
    #[error(transparent)]
    Backend(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    pub(crate) fn unasked(index: usize) -> Self {
        Self::InvalidQuery { index, reason: "answered, but never asked".into() }
    }

    /// Moves an error from its query's position in part of a batch to that in the whole.
    pub(crate) fn renumber(mut self, positions: &[usize]) -> Self {
        if let Self::InvalidQuery { index, .. } | Self::Unanswered { index } = &mut self {
            *index = positions.get(*index).copied().unwrap_or(*index);
        }
        self
    }
}
