//! Faults that stop a whole batch.

/// A fault that stops a whole batch. A fault of one query is a [`Failure`](crate::Failure).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model has no such readout.
    #[error("{model} cannot give {readout}")]
    Unsupported {
        /// The model's name.
        model: String,
        /// What was asked for.
        readout: &'static str,
    },
    /// A query cannot be answered as written.
    #[error("prompt {}: {reason}", index + 1)]
    InvalidQuery {
        /// The query's position in its batch.
        index: usize,
        /// The cause and the fix.
        reason: String,
    },
    /// A model returned without answering a query.
    #[error("the model gave no answer to prompt {}", index + 1)]
    Unanswered {
        /// The query's position in its batch.
        index: usize,
    },
    /// The user stopped the run.
    #[error("interrupted; run the same command to resume")]
    Interrupted,
    /// A budget stopped the run.
    #[error(transparent)]
    Budget(#[from] crate::BudgetError),
    /// A fault particular to one kind of model.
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
