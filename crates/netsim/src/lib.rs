//! Cascades, ignition and hysteresis on networks, for any adoption rule.
//!
//! ```
//! use netsim::{Placement, Rule, Selection, Simulation, Situation};
//! use social_graph::Topology;
//!
//! /// Adopts once two neighbours believe.
//! struct SecondOpinion;
//!
//! impl Rule for SecondOpinion {
//!     fn adopt(&self, situation: Situation) -> Option<f64> {
//!         Some(if situation.believers >= 2 { 1.0 } else { 0.0 })
//!     }
//! }
//!
//! let simulation = Simulation::new(20).replicates(50).seeds(Selection::Count(2, Placement::Clustered));
//! let on_lattice = simulation.run(&Topology::ring(30, 4)?, &SecondOpinion)?;
//! let on_random = simulation.run(&Topology::watts_strogatz(30, 4, 1.0)?, &SecondOpinion)?;
//! assert_eq!(on_lattice.mean_final_fraction(), 1.0);
//! assert!(on_random.mean_final_fraction() < 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A seed fixes every result, whatever the number of threads. Edge weights play no part: a peer is a peer.
//!
//! Intervals cover the chance in the runs. For a rule with [`Variants`], they also cover the variants.
//!
//! # Live rules
//!
//! A [`Rule`] may answer `None` for a situation that has not been measured yet. A run that meets such situations stops
//! with [`SimulationError::Unmeasured`], which lists them for all replicates. Measure them in one batch and run again:
//! the same seed retraces the same steps and goes further.

mod cascades;
mod comparison;
mod engine;
mod error;
mod hysteresis;
mod ignition;
mod influence;
mod mean_field;
mod members;
mod network;
mod plan;
mod replicates;
mod rule;
mod selection;
mod simulation;
mod stability;
mod table_rule;
mod variants;

pub use cascades::Cascades;
pub use comparison::{Arm, ClusteringComparison, ClusteringEffect, SeedTrial};
use error::Result;
pub use error::SimulationError;
pub use hysteresis::{Hysteresis, LEAST_AREA, Loop, LoopPoint, Ramp};
pub use ignition::{CriticalSeeds, DEFAULT_CUTOFF, Ignition, Prevalence, Transition};
pub use influence::{Course, PeerEffect, PeerInfluence};
pub use mean_field::{FixedPoint, MeanField};
pub use members::Role;
pub use network::{MAX_VARYING, Network};
pub use rule::{Decision, PerClass, Question, RetentionAsAdoption, Rule, Situation, WithoutPeers};
pub use selection::{Placement, Selection};
pub use simulation::{MAX_RECORDED, MAX_REPLICATES, MAX_STEPS, MAX_UPDATES, Randomness, Schedule, Simulation};
pub use stability::Stability;
pub use table_rule::{Rounding, TableRule};
pub use variants::Variants;
