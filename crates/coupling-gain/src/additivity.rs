//! Proposition 4 within one agent: how its coupling to a group compares with its coupling to one neighbour.

use serde::Serialize;
use study_stats::Estimate;

use crate::Gamma;

/// Couplings this close count as equal.
const MARGIN: f64 = 0.05;

/// Group γ against pairwise γ, wording by wording.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Additivity {
    /// Group γ minus pairwise γ.
    pub difference: Estimate,
    /// Group γ over pairwise γ, when the latter is clearly above zero.
    pub ratio: Option<f64>,
    /// What the whole interval allows.
    pub pooling: Pooling,
}

/// How an agent combines its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    /// The group pushes the opposite way to one neighbour, which no additive rule allows.
    Reversed,
    /// The two are within 0.05, as when neighbours are averaged.
    Averaged,
    /// The group pulls harder, as when neighbours are summed.
    Amplified,
    /// The group pulls less, which an additive rule allows only if it saturates.
    Weakened,
    /// The interval is too wide to say.
    Undetermined,
}

impl Additivity {
    /// Compares two measurements that differ only in the number of neighbours; `None` if either has no value.
    pub fn of(pairwise: &Gamma, group: &Gamma) -> Option<Self> {
        let (one, many) = (pairwise.slope.value?, group.slope.value?);
        let difference = group.slope.minus(&pairwise.slope)?;
        let pooling = if difference.is_within(-MARGIN, MARGIN) {
            Pooling::Averaged
        } else if one.low > 0.0 && many.high < 0.0 {
            Pooling::Reversed
        } else if difference.low > 0.0 {
            Pooling::Amplified
        } else if difference.high < 0.0 {
            Pooling::Weakened
        } else {
            Pooling::Undetermined
        };
        Some(Self { difference, ratio: (one.low > 0.0).then(|| many.estimate / one.estimate), pooling })
    }
}
