//! How the claim, its source, the persona and prior beliefs move an agent's threshold.

pub(crate) mod design;
mod experiment;
mod grid;
pub(crate) mod present;

pub use experiment::Coherence;
pub use grid::Grid;
