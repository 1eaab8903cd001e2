//! Faults in finding, reading or running a local model.

use std::path::PathBuf;

/// Why a local model cannot be used. It reaches callers inside [`Error::Backend`](crate::Error::Backend).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LocalError {
    /// The name is neither a folder nor a name on Hugging Face.
    #[error("there is no model folder {0}; give a folder that holds config.json, or a Hugging Face name (owner/model)")]
    NoSuchModel(String),
    /// The model lacks a file that it needs.
    #[error("{model} has no {file}")]
    MissingFile {
        /// The model's name or folder.
        model: String,
        /// The file's name.
        file: String,
    },
    /// A file could not be fetched.
    #[error("cannot download {file} of {model}: {reason}")]
    Download {
        /// The model's name.
        model: String,
        /// The file's name.
        file: String,
        /// The cause and the fix.
        reason: String,
    },
    /// A file could not be read or understood.
    #[error("cannot read {}: {reason}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The cause.
        reason: String,
    },
    /// The model uses something that the engine does not implement.
    #[error("the local engine does not implement {0}; serve the model (with vLLM, say) and use its address instead")]
    NotImplemented(String),
    /// The model's files contradict each other.
    #[error("the model's files are inconsistent: {0}")]
    Inconsistent(String),
    /// A tensor operation or an allocation failed.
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
