//! Where some members of a society start and end.

use serde::Serialize;
use study_stats::{Estimate, mean, mean_interval};

use crate::SocietyRun;

/// The mean opinion of one member or a group. Intervals are t intervals over runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Standing {
    /// Where they start, on average over runs.
    pub start: Option<f64>,
    /// Where they end. The interval is cut off at the ends of the scale.
    #[serde(rename = "final")]
    pub end: Option<Estimate>,
    /// The second minus the first, paired within runs.
    pub change: Option<Estimate>,
    /// Where they were forecast to end.
    pub forecast: Option<f64>,
}

impl Standing {
    /// `forecasts` has the final opinions forecast for each run, or is empty.
    pub fn of(members: &[usize], runs: &[&SocietyRun], forecasts: &[Vec<f64>]) -> Self {
        let theirs = |all: &[f64]| mean(&members.iter().filter_map(|&at| all.get(at).copied()).collect::<Vec<_>>());
        let (starts, ends): (Vec<_>, Vec<_>) =
            runs.iter().filter_map(|run| theirs(run.starts()).zip(theirs(run.finals()))).unzip();
        let changes: Vec<_> = ends.iter().zip(&starts).map(|(end, start)| end - start).collect();
        Self {
            start: mean(&starts),
            end: mean_interval(&ends).ok().map(|end| end.map(|opinion| opinion.clamp(0.0, 100.0))),
            change: mean_interval(&changes).ok(),
            forecast: mean(&forecasts.iter().filter_map(|finals| theirs(finals)).collect::<Vec<_>>()),
        }
    }
}
