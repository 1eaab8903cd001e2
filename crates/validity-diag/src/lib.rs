//! Tests whether a society's consensus is social averaging or the model's own prior.
//!
//! Start societies at different opinions and regress where they end on where they began. Averaging gives a slope of
//! one; a prior that overrides the group gives zero.
//!
//! ```
//! use opinion_dynamics::Planted;
//! use social_graph::Topology;
//! use study_stats::Seed;
//! use validity_diag::{Design, Evidence, Verdict};
//!
//! let network = Topology::complete(6)?.generate(Seed::new(0)).into();
//! for (eta, expected) in [(0.0, Verdict::Real), (0.5, Verdict::Artifact)] {
//!     // Any `Agent` will do. This one is planted: it gives the weight η to a prior of 71.
//!     let agent = Planted { gamma: 0.4, eta, prior: 71.0, noise: 2.0, ..Planted::default() }.agent()?;
//!     let runs = pollster::block_on(Design::default().run(&agent, &network, Seed::new(1)))?;
//!     assert_eq!(Evidence::of(&runs)?.diagnose()?.verdict, expected);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Log`] reads the runs of any other tool.

mod design;
mod diagnosis;
mod error;
mod evidence;
mod grouped;
mod log;
mod logged;
mod prior;
mod scale;
mod trial;
mod verdict;

pub use design::Design;
pub use diagnosis::{Diagnosis, MIN_RUNS};
pub use error::DiagnosisError;
pub use evidence::{Evidence, Incomplete, RunSummary};
pub use log::Log;
pub use logged::LoggedRuns;
pub use prior::{Approach, PriorCheck};
pub use scale::Scale;
pub use trial::{Refusal, Trial};
pub use verdict::Verdict;
