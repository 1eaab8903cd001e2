//! How far agents follow their neighbours, and what their societies come to.
//!
//! ```
//! use doxa::Experiment;
//! use doxa::coupling::CouplingGain;
//! use study_stats::Seed;
//!
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! // With no subjects it studies planted agents, of which the first has γ = 0.43.
//! let outcome = CouplingGain::default().outcome(Seed::new(1), &[]).await?;
//! assert!((outcome.subjects[0].gamma.slope.value.unwrap().estimate - 0.43).abs() < 0.01);
//! # Ok::<(), doxa::Error>(()) }).unwrap();
//! ```

mod agents;
pub(crate) mod anchoring;
mod blocks;
pub(crate) mod by_group;
mod census;
mod factorial;
mod gain;
mod interview;
mod layout;
pub(crate) mod logs;
pub(crate) mod panel;
mod planted;
mod population;
pub(crate) mod prelude;
mod profile;
mod record;
mod recorded;
mod regimes;
mod societies;
mod survey;
mod town_halls;
pub(crate) mod words;

pub use crate::named::Named;
pub use agents::{Agents, Prompts};
pub use blocks::{Arm, Blocks, GapTest, Gaps};
pub use census::{Census, ClassResult, GroupResult, MemberResult, Occasion};
pub use factorial::{Factorial, GammaCell, Gammas};
pub use gain::CouplingGain;
pub use interview::Casting;
pub use layout::{Layout, SocietyPlan};
pub use panel::Panel;
pub use planted::PlantedAgent;
pub use population::Population;
pub use profile::Profile;
pub use record::{Interviewed, Probed, Ratings};
pub use regimes::{RegimeCell, Regimes, Spreads};
pub use town_halls::{Hall, Halls, TownHalls};
