//! Whether the consensus of a subject's societies is social, or its own prior.
//!
//! ```
//! use doxa::Experiment;
//! use doxa::validity::ModelDiagnosis;
//! use study_stats::Seed;
//! use validity_diag::Verdict;
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! // With no subjects it studies planted agents, of which the first only averages.
//! let outcome = ModelDiagnosis::default().outcome(Seed::new(1), &[]).await?;
//! assert_eq!(outcome.subjects[0].trial.is(Verdict::Real), Some(true));
//! # Ok::<(), doxa::Error>(()) }).unwrap();
//! ```

mod battery;
mod designs;
mod diagnosis;
mod interior;
pub(crate) mod plan;
mod prediction;
pub(crate) mod priors;
pub(crate) mod trial;

pub use battery::{Battery, Issues};
pub use diagnosis::{Diagnosed, ModelDiagnosis};
pub use interior::{Fact, Facts, InteriorFacts};
pub use plan::TrialPlan;
pub use prediction::{Predicted, PriorPrediction};
pub use priors::{Elicited, Priors, TopicPrior};
pub use trial::TopicTrial;
