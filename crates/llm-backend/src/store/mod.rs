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
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum StoreError {
    #[error("the disk that holds {} is full. Stored answers are safe: free some space and run the command again", .0.display())]
    Full(PathBuf),
    #[error("{} is damaged or is another kind of file ({reason}). It was left as it is: restore it from a copy, move it away, or name another", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{} has format {format}, which is newer than this release reads; upgrade to open it", path.display())]
    Newer { path: PathBuf, format: u32 },
    #[error("cannot use {} ({reason}); check that it can be reached and written, and that its disk has room", path.display())]
    Io { path: PathBuf, reason: String },
    #[error("{} has no answers from {handle}; it knows {}", path.display(), if known.is_empty() { "no model".into() } else { known.join(", ") })]
    UnknownModel { path: PathBuf, handle: String, known: Vec<String> },
    #[error("{} lacks {missing} of the answers needed. A replay takes a finished run with the same settings and seed; for anything else, run with the model", path.display())]
    Missing { path: PathBuf, missing: usize },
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
