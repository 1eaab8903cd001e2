use std::path::PathBuf;

/// Why a local model cannot be used. It reaches callers inside [`Error::Backend`](crate::Error::Backend).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum LocalError {
    #[error("there is no model folder {0}; give a folder that holds config.json, or a Hugging Face name (owner/model)")]
    NoSuchModel(String),
    #[error("{model} has no {file}")]
    MissingFile { model: String, file: String },
    #[error("cannot download {file} of {model}: {reason}")]
    Download { model: String, file: String, reason: String },
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: String },
    #[error("the local engine does not implement {0}; serve the model (with vLLM, say) and use its address instead")]
    NotImplemented(String),
    #[error("the model's files are inconsistent: {0}")]
    Inconsistent(String),
    #[error("the local engine failed: {0}")]
    Compute(String),
}

impl LocalError {
    pub(super) fn unreadable(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), reason: reason.to_string() }
    }
}

impl From<candle_core::Error> for LocalError {
    fn from(error: candle_core::Error) -> Self {
        Self::Compute(error.to_string())
    }
}

impl From<LocalError> for crate::Error {
    fn from(error: LocalError) -> Self {
        Self::Backend(Box::new(error))
    }
}

pub(super) type Result<T, E = LocalError> = std::result::Result<T, E>;
