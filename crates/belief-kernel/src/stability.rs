//! What the mean field says about a kernel.

use netsim::{FixedPoint, MeanField, SimulationError};
use serde::Serialize;
use study_stats::Estimate;

use crate::Widen;
use crate::widen::widen_seeds;

/// The resting states of a [`MeanField`], in a form that can allow for a kernel's uncertainty.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stability {
    /// The fixed points under the kernel's estimates, in ascending order.
    pub fixed_points: Vec<FixedPoint>,
    /// Whether two or more are stable, or `None` if the extremes of the kernel's intervals disagree with its estimates.
    pub bistable: Option<bool>,
    /// The smallest share of random seeds that leads to the cutoff, or `None` if none does.
    pub critical_seed_fraction: Option<Estimate>,
}

impl Stability {
    /// Finds the fixed points, and the seeds that lead to a believing share of at least `cutoff`.
    pub fn of(field: &MeanField, cutoff: f64) -> Self {
        Self {
            fixed_points: field.fixed_points(),
            bistable: Some(field.is_bistable()),
            critical_seed_fraction: field.critical_seed_fraction(cutoff).map(Estimate::exact),
        }
    }
}

impl Widen for Stability {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.bistable = self.bistable.filter(|_| least.bistable == self.bistable && most.bistable == self.bistable);
        widen_seeds(&mut self.critical_seed_fraction, least.critical_seed_fraction, most.critical_seed_fraction);
        Ok(())
    }
}
