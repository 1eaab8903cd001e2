//! Cascades on a network from a kernel file, with no model.

pub(crate) mod cast;
mod experiment;
mod kernels;
pub(crate) mod members;
mod outcome;
mod settings;

pub use members::SeedGroup;
pub use outcome::{CascadeRuns, Ending};
pub use settings::Cascade;
