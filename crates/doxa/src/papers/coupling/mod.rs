//! Yang, "When Is Emergent Consensus Real?".

mod agents;
mod conditions;
mod review;
mod societies;
mod tables;
mod validity;

pub(super) use review::review;
