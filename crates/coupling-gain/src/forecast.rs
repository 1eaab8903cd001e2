//! From measured couplings to what a society is expected to do.

use opinion_dynamics::{Coupling, Replicates, Signed};
use serde::Serialize;
use study_stats::Estimate;

use crate::{Backfire, Gamma, NEGLIGIBLE};

/// Between the p_ft of the paper's resisters (0.01 at most) and that of its yielders (0.21 at least).
const YIELDING: f64 = 0.1;
/// A society has converged once it keeps less than this share of its spread, which separates the paper's two groups.
const CONVERGED: f64 = 0.5;

impl Gamma {
    /// The coupling that a regime forecast takes.
    ///
    /// A society freezes only at γ = 0 and oscillates only at γ = 1, which no estimate hits exactly. So a γ whose whole
    /// interval is within 0.02 of either is taken to be it.
    pub fn coupling(&self) -> Option<Coupling> {
        let gain = self.slope.value?;
        let end = [0.0, 1.0].into_iter().find(|end| gain.is_within(end - NEGLIGIBLE, end + NEGLIGIBLE));
        Some(Coupling { gain: end.map_or(gain, Estimate::exact), channel: self.channel, group: self.neighbours > 1 })
    }
}

impl Backfire {
    /// The response to the other block in signed dynamics on the scale from 0 to 100, given the pairwise γ.
    ///
    /// A recoil whose whole interval is within 0.02 of zero is inertia, β = 0. Otherwise it is `None` where β is.
    pub fn hostility(&self, gamma: &Gamma) -> Option<Signed> {
        let is_inert = self.recoil.value?.is_within(-NEGLIGIBLE, NEGLIGIBLE);
        let beta = if is_inert { 0.0 } else { self.beta(gamma)?.estimate };
        Some(Signed { beta, clip: Some((0.0, 100.0)), ..Signed::default() })
    }
}

/// Whether a town hall comes together. The paper's forecast is only this ordering, and no size of spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Convergence {
    /// It keeps less than half of its spread.
    Converges,
    /// It keeps more.
    Holds,
}

impl Convergence {
    /// Yielders, with p_ft above 0.1, converge, and resisters hold. It is `None` if the interval includes 0.1.
    pub fn forecast(p_ft: Estimate) -> Option<Self> {
        if p_ft.low > YIELDING { Some(Self::Converges) } else { (p_ft.high < YIELDING).then_some(Self::Holds) }
    }

    /// What societies did, given the share of their spread that they kept. It is `None` if the interval includes a half.
    pub fn observed(kept: Estimate) -> Option<Self> {
        if kept.high < CONVERGED { Some(Self::Converges) } else { (kept.low > CONVERGED).then_some(Self::Holds) }
    }

    /// The same for the runs of a cohort.
    pub fn of(runs: &Replicates) -> Option<Self> {
        let start = Some(runs.initial_spread).filter(|&start| start > 0.0)?;
        Self::observed(runs.final_spread?.map(|spread| spread / start))
    }

    /// What a forecast of the final spread says of the same runs.
    pub fn under(runs: &Replicates, spread: Option<f64>) -> Option<Self> {
        let start = Some(runs.initial_spread).filter(|&start| start > 0.0)?;
        Self::observed(Estimate::exact(spread? / start))
    }

    /// Whether every model forecast to converge ends with less spread than all forecast to hold, given both.
    pub fn separates(spreads: &[(Self, f64)]) -> Option<bool> {
        let of = |kind| spreads.iter().filter(move |(forecast, _)| *forecast == kind).map(|(_, spread)| *spread);
        Some(of(Self::Converges).reduce(f64::max)? < of(Self::Holds).reduce(f64::min)?)
    }
}
