use serde::{Deserialize, Serialize};
use study_stats::{Estimate, range};

use crate::{Chance, FLAT_BELOW, KernelError, Readout, Result, Threshold};

/// The most peers that a kernel may describe.
pub const MAX_PEERS: usize = 10_000;

/// The smallest shift of a threshold that counts as one, in peers.
const MARGIN: f64 = 0.5;

/// A chance below this is at the floor of the scale, and one as near to 1 is at its ceiling.
const FLOOR: f64 = 0.2;

/// Whether there are chances, and all are at the floor or all at the ceiling. Little can be told about such an agent.
pub fn is_pinned(chances: impl IntoIterator<Item = f64>) -> bool {
    let chances: Vec<f64> = chances.into_iter().collect();
    !chances.is_empty() && (chances.iter().all(|&p| p < FLOOR) || chances.iter().all(|&p| p > 1.0 - FLOOR))
}

pub(crate) fn check_peers(peers: usize) -> Result<()> {
    if (1..=MAX_PEERS).contains(&peers) { Ok(()) } else { Err(KernelError::PeerCount(peers)) }
}

/// The chance of adopting, or of retaining, a belief when 0, 1, …, n of n peers hold it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Chance>")]
pub struct Curve(Vec<Chance>);

impl TryFrom<Vec<Chance>> for Curve {
    type Error = KernelError;

    fn try_from(chances: Vec<Chance>) -> Result<Self> {
        check_peers(chances.len().saturating_sub(1))?;
        Ok(Self(chances))
    }
}

impl Curve {
    /// A curve through stated probabilities, the first for no believing peer.
    pub fn exact(probabilities: &[f64]) -> Result<Self> {
        probabilities.iter().map(|&p| Chance::exact(p)).collect::<Result<Vec<_>, _>>()?.try_into()
    }

    /// The number of peers, one less than the number of points.
    pub fn peers(&self) -> usize {
        self.0.len() - 1
    }

    /// The chance at each count of believing peers.
    pub fn chances(&self) -> &[Chance] {
        &self.0
    }

    /// The probability at each count of believing peers, without intervals.
    pub fn estimates(&self) -> Vec<f64> {
        self.0.iter().map(|chance| chance.estimate()).collect()
    }

    /// The chances when no peer believes, and when all do.
    pub fn ends(&self) -> [Estimate; 2] {
        [0, self.peers()].map(|k| self.0[k].interval())
    }

    /// The least informative readout of any point.
    pub fn readout(&self) -> Readout {
        self.0.iter().map(|chance| chance.readout()).fold(Readout::Exact, Readout::max)
    }

    /// Where the curve first reaches one half.
    pub fn threshold(&self) -> Threshold {
        Threshold::of(self)
    }

    /// Whether its threshold is higher than `other`'s by at least half a peer, with intervals that do not overlap.
    ///
    /// It cannot be told where both curves are flat, or both thresholds lie beyond the same end of the scale.
    pub fn needs_more_than(&self, other: &Self) -> Option<bool> {
        let shift = self.threshold().shift_from(other.threshold());
        // The paper's stand-in for a censored threshold would add a peer that was never measured.
        let is_large = shift.estimate.or(shift.at_least).is_some_and(|shift| shift >= MARGIN);
        if self.peer_effect().max(other.peer_effect()) < FLAT_BELOW {
            None
        } else if shift.at_least.is_some_and(|least| least > 0.0) && is_large {
            Some(true)
        } else {
            shift.at_most.filter(|&most| most < MARGIN).map(|_| false)
        }
    }

    /// The highest probability minus the lowest: the most that peers change the decision.
    pub fn peer_effect(&self) -> f64 {
        range(self.estimates())
    }

    /// The mean probability over all counts, which compares curves that never cross one half.
    pub fn mean_chance(&self) -> f64 {
        self.estimates().iter().sum::<f64>() / self.0.len() as f64
    }

    /// The mean log-odds over all counts, if every point is exact and neither 0 nor 1.
    pub fn mean_logit(&self) -> Option<f64> {
        Some(self.0.iter().map(|chance| chance.logit()).sum::<Option<f64>>()? / self.0.len() as f64)
    }

    /// The pointwise mean of curves over the same peers, or `None` if there are none.
    pub(crate) fn mean(curves: &[Self]) -> Option<Self> {
        let at = |k: usize| Chance::mean(&curves.iter().map(|curve| curve.0[k]).collect::<Vec<_>>());
        (0..curves.first()?.0.len()).map(at).collect::<Option<_>>().map(Self)
    }
}
