//! From a study's `[[model]]` table to a model with its store, budget, progress and record.
#![cfg_attr(
    not(all(feature = "local", feature = "http")),
    allow(unused, unreachable_code, reason = "a backend is left out")
)]

mod calls;
mod opening;
mod progress;
mod public;
mod spec;
mod summary;

pub use calls::CallFlags;
pub use llm_backend::store::ModelRecord;
pub(crate) use opening::ANSWERS;
pub use opening::Models;
pub use spec::{DEFAULT_MODEL, ModelSpec};
pub use summary::Needs;
