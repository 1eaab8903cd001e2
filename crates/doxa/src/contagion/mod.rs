//! The experiments of "Coherence-Driven Belief Formation and Population Dynamics of Contagion in LLM Agents".

mod coherence;
mod conditions;
mod curves;
mod kernel;
mod population;
mod subjects;

pub use coherence::Coherence;
pub use kernel::Kernels;
pub use population::{Clustering, Hysteresis, Ignition, Spread, Tipping};
pub use subjects::PlantedKernel;
