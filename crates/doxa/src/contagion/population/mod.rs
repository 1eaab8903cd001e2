//! What a network of agents does with a belief: the paper's Figure 2, and the mean field beside it.

mod agents;
mod clustering;
mod hysteresis;
mod ignition;
mod outcomes;
mod settings;
mod society;
mod spread;
mod tipping;

pub use clustering::Clustering;
pub use hysteresis::Hysteresis;
pub use ignition::Ignition;
pub use spread::Spread;
pub use tipping::Tipping;
