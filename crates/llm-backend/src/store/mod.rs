//! Keeps answers, so that none is lost or paid for twice.
//!
//! A [`Store`] is a SQLite file that outlives runs and that processes can share. A [`Transcript`] holds the calls of
//! one run, and saves them as JSON Lines. Either can stand in for the model.
//!
//! ```
//! use std::{path::Path, sync::Arc};
//! use llm_backend::store::Store;
//! use llm_backend::{Error, LanguageModel, ModelStack};
//!
//! fn stored(model: Arc<dyn LanguageModel>, file: &Path) -> Result<ModelStack, Error> {
//!     ModelStack::new(model).with_store(Arc::new(Store::open(file)?), "my model")
//! }
//!
//! fn replayed(file: &Path) -> Result<ModelStack, Error> {
//!     Arc::new(Store::open_read_only(file)?).replay("my model")
//! }
//! ```

mod recall;
mod sqlite;
mod transcript;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use sqlite::Store;
pub use transcript::{ModelRecord, Transcript};

use crate::stack::Abilities;
use crate::{Error, Identity, Model, ModelStack};

/// Why answers cannot be kept or found.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// There is no room for more answers.
    #[error("the disk that holds {} is full. Stored answers are safe: free some space and run the command again", .0.display())]
    Full(PathBuf),
    /// The file is not a store or transcript, or is no longer a sound one.
    #[error("{} is damaged or is another kind of file ({reason}). It was left as it is: restore it from a copy, move it away, or name another", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A later release wrote the file.
    #[error("{} has format {format}, which is newer than this release reads; upgrade to open it", path.display())]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        format: u32,
    },
    /// The file cannot be read or written.
    #[error("cannot use {} ({reason}); check that it can be reached and written, and that its disk has room", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        reason: String,
    },
    /// A replay names a model that was never asked.
    #[error("{} has no answers from {handle}; it knows {}", path.display(), if known.is_empty() { "no model".into() } else { known.join(", ") })]
    UnknownModel {
        /// The file.
        path: PathBuf,
        /// The model that was wanted.
        handle: String,
        /// The models that the file has.
        known: Vec<String>,
    },
    /// A replay needs answers that were never given.
    #[error("{} lacks {missing} of the answers needed. A replay takes a finished run with the same settings and seed; for anything else, run with the model", path.display())]
    Missing {
        /// The file.
        path: PathBuf,
        /// How many the current batch lacks.
        missing: usize,
    },
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Backend(Box::new(error))
    }
}

/// All that a replay must know about a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Description {
    /// The caller's name for the model, which needs no network or weights to work out.
    handle: String,
    identity: Identity,
    #[serde(flatten)]
    abilities: Abilities,
}

impl Description {
    fn of(stack: &ModelStack, handle: &str) -> Self {
        Self { handle: handle.into(), identity: stack.identity().clone(), abilities: Abilities::of(stack) }
    }

    /// Finds `handle` among the models of the file at `path`.
    fn position<'a>(models: impl Iterator<Item = &'a Self>, handle: &str, path: &Path) -> Result<usize, StoreError> {
        let known: Vec<_> = models.map(|model| model.handle.clone()).collect();
        let position = known.iter().position(|known| known == handle);
        position.ok_or_else(|| StoreError::UnknownModel { path: path.to_owned(), handle: handle.into(), known })
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("queries and answers have no maps with non-text keys")
}
