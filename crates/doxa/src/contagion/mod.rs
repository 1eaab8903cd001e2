//! How one agent adopts a belief as more of its peers hold it, and what a network of such agents does.

mod asking;
pub(crate) mod coherence;
mod conditions;
pub(crate) mod drawing;
mod kernel;
mod planted;
pub(crate) mod population;

pub use coherence::{Coherence, Grid};
pub use kernel::{ByDecision, Curves, Kernels};
pub use planted::PlantedKernel;
pub use population::*;
