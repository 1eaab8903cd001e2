//! Measures how a language model adopts and retains a belief as more of its peers hold it.
//!
//! A [`Probe`] puts the question to any [`LogitModel`](llm_backend::LogitModel), or to a [`Planted`] agent, in every
//! wording and both orders of the answers. The result is a [`Kernel`], which drives any number of simulations.
//!
//! ```
//! use belief_kernel::{Condition, Kernel, Planted, Probe, Prompts, Respondent};
//! use study_stats::Seed;
//!
//! // Use `Respondent::Model(&model)` for a language model.
//! let planted = Planted::new(4.5, 1.0, 1.5)?;
//! let probe = Probe::new(Respondent::Planted(&planted), Prompts::default(), Seed::new(0))?;
//! let condition = Condition::new("The office is closing early on Friday.");
//! let (adopt, retain) = pollster::block_on(probe.measure_both(&condition))?;
//! assert!(adopt.caveats().is_empty());
//!
//! let kernel = Kernel::measured(&adopt, Some(&retain))?.with_record(probe.record(&condition));
//! assert_eq!(kernel.adopt().threshold().to_string(), "4.5 of 10 peers");
//! assert!(kernel.to_csv().starts_with("k,p_adopt,p_retain\n"));
//! # Ok::<(), belief_kernel::KernelError>(())
//! ```
//!
//! A kernel is a [`netsim::Rule`] whose variants are its wordings, so a simulation's intervals cover them. [`simulate`]
//! also allows for sampled readings, and [`Live`] asks only about the situations that arise. A [`Calibration`] chooses
//! the persona and the source.
//!
//! [`Curve::needs_more_than`], [`MasterCurve`] and [`Tensor`] compare kernels across conditions. The methods are those
//! of "Coherence-Driven Belief Formation and Population Dynamics of Contagion in LLM Agents".

mod calibration;
mod chance;
mod collapse;
mod condition;
mod curve;
mod error;
mod file;
mod kernel;
mod live;
mod measurement;
mod planted;
mod probe;
mod prompts;
mod rule;
mod tensor;
mod threshold;
mod widen;

pub use calibration::{Calibration, Ladder, Rung};
pub use chance::{Chance, Reading, Readout};
pub use collapse::MasterCurve;
pub use condition::{Catalogue, Condition, Family, Level};
pub use curve::{Curve, MAX_PEERS, is_pinned};
pub use error::KernelError;
use error::Result;
pub use kernel::{Kernel, Record, WordingKernel};
pub use live::{Asked, Counting, Live};
pub use measurement::{Caveat, FLAT_BELOW, MeasuredKernel, Series};
pub use netsim::Decision;
pub use planted::Planted;
pub use probe::{MAX_PROMPTS, Method, Probe, Respondent};
pub use prompts::{Order, Prompts, Scenario, Wording};
pub use rule::simulate;
pub use tensor::{Dimensions, Tensor};
pub use threshold::{Crossing, Shift, Threshold};
pub use widen::Widen;
