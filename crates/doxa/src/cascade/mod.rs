//! Cascades on a network from a kernel file, with no model.

pub(crate) mod cast;
mod experiment;
mod outcome;

pub use experiment::Cascade;
pub use outcome::{CascadeRuns, Ending};
