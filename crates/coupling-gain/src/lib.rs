//! Measures how strongly an agent's opinion follows its neighbours', after Yang, "When Is Emergent Consensus Real?".
//!
//! A [`Probe`] measures any [`Agent`](opinion_dynamics::Agent): its coupling gain γ, its response β to a hostile
//! neighbour, its pull p_ft toward a group that argues in words, and its prior. [`LlmAgent`] makes a language model
//! an agent, and [`Updates`] gives γ from another tool's records.
//!
//! ```
//! use coupling_gain::{Probe, Sweep};
//! use opinion_dynamics::Planted;
//! use study_stats::Seed;
//!
//! let agent = Planted { gamma: 0.4, beta: 0.5, noise: 1.0, ..Planted::default() }.agent()?;
//! let probe = Probe::new(&agent, Seed::new(1));
//! let gamma = pollster::block_on(probe.gamma(&Sweep::numbers(1)?))?;
//! let beta = pollster::block_on(probe.backfire())?.beta(&gamma);
//!
//! assert!((gamma.slope.value.unwrap().estimate - 0.4).abs() < 0.01);
//! assert!((beta.unwrap().estimate - 0.5).abs() < 0.05);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod additivity;
mod agent;
mod error;
mod forecast;
mod gamma;
mod mixed;
mod panel;
mod probe;
mod prompts;
mod pull;
mod recorded;
mod response;
mod scene;
mod speech;
mod starts;
mod topic;

pub use additivity::{Additivity, Pooling};
pub use agent::LlmAgent;
pub use error::CouplingError;
use error::Result;
pub use forecast::Convergence;
pub use gamma::{Gamma, Sweep};
pub use llm_backend::Replies;
pub use llm_backend::prompts::Persona;
pub use panel::{Association, paired_difference};
pub use probe::{Measurement, Observation, Position, Probe};
pub use prompts::{ScenePrompts, SceneWording};
pub use pull::Backfire;
pub use recorded::{Clusters, RecordedGamma, Updates};
pub use scene::{Framing, Scene};
pub use speech::SpeechEnd;
pub use starts::Starts;
pub use topic::{Argument, Opinion, Topic};

/// The fewest paraphrases from which an interval is made.
pub const MIN_WORDINGS: usize = 3;
/// The most samples of one point in one wording.
pub const MAX_SAMPLES: usize = 10_000;
/// The most neighbours in one probe.
pub const MAX_NEIGHBOURS: usize = 100;
/// The most marks in a list of [`Starts`].
pub const MAX_MARKS: usize = 1000;
/// A share of the gap that is smaller than this counts as no movement.
pub const NEGLIGIBLE: f64 = 0.02;
