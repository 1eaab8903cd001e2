//! How one agent adopts a belief as more of its peers hold it, and what a network of such agents does.

pub(crate) mod asking;
pub(crate) mod coherence;
mod conditions;
pub(crate) mod drawing;
mod elicitation;
mod kernel;
mod planted;
pub(crate) mod population;
mod settings;

pub use asking::Elicitation;
pub use coherence::{Coherence, Grid};
pub use conditions::Phrase;
pub use kernel::{ByDecision, Curves, Kernels};
pub use planted::PlantedKernel;
pub use population::*;
