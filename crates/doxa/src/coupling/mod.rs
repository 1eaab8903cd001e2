//! The experiments of Yang, "When Is Emergent Consensus Real?", on language models or planted agents.
//!
//! ```
//! use doxa::coupling::CouplingGain;
//! use doxa::{Context, Experiment};
//! use study_stats::Seed;
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! let section = CouplingGain::default().run(&Context::planted(Seed::new(1))).await?;
//! let averager = &section.to_json()["models"][0];
//! assert!((averager["gamma"]["estimate"].as_f64().unwrap() - 0.43).abs() < 0.01);
//! # Ok::<(), doxa::Error>(()) }).unwrap();
//! ```

pub(crate) mod agents;
pub(crate) mod anchoring;
mod blocks;
mod factorial;
mod gain;
mod layout;
mod panel;
mod planted;
pub(crate) mod present;
pub(crate) mod probes;
mod regimes;
mod societies;
mod town_halls;

pub use crate::Named;
pub use agents::Agents;
pub use blocks::Blocks;
pub use factorial::Factorial;
pub use gain::CouplingGain;
pub use layout::Layout;
pub use planted::PlantedAgent;
pub use regimes::Regimes;
pub use town_halls::TownHalls;
