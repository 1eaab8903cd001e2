//! The validity experiments of Yang, "When Is Emergent Consensus Real?", on language models or planted agents.
//!
//! ```
//! use doxa::validity::ModelDiagnosis;
//! use doxa::{Context, Experiment};
//! use study_stats::Seed;
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! let section = ModelDiagnosis::default().run(&Context::planted(Seed::new(1))).await?;
//! let averager = &section.to_json()["models"][0];
//! assert_eq!(averager["verdict"], "REAL");
//! assert_eq!(averager["best_forecast"], "degroot");
//! # Ok::<(), doxa::Error>(()) }).unwrap();
//! ```

mod battery;
mod designs;
mod diagnosis;
mod interior;
mod prediction;
mod priors;
mod published;
mod trial;

pub use battery::Battery;
pub use diagnosis::ModelDiagnosis;
pub use interior::InteriorFacts;
pub use prediction::PriorPrediction;
pub use priors::Priors;
