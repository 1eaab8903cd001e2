//! Seed streams, estimates with intervals, regression, resampling and rank tests.

mod estimate;
mod seed;

pub use estimate::Estimate;
pub use seed::{Generator, Seed};
