//! Experiments on opinions that need no model: classical dynamics, and the validity test on recorded runs.

mod classical;
mod diagnosis;
mod fitted;
mod settled;
mod starts;
pub(crate) mod verdict;

pub use classical::{Classical, ClassicalPlan};
pub use diagnosis::{LogDiagnosis, LogVerdict, Withheld};
pub use settled::{ClassicalRule, GroupMeans, NodeValues, Settled};
