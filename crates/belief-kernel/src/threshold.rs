//! Where a curve reaches one half, and how far that point moves between conditions.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use study_stats::Estimate;

use crate::Curve;

/// How a curve meets a probability of one half.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossing {
    /// At or above one half at every count, so the threshold is below zero peers.
    Always,
    /// Rises through one half at this interpolated count, and stays there.
    At(f64),
    /// Reaches one half, and falls below it again.
    Several {
        /// The interpolated count at which it first reaches one half, or `None` if it starts there.
        first: Option<f64>,
        /// The number of crossings, up and down.
        crossings: usize,
    },
    /// Below one half at every count.
    Never,
}

impl Crossing {
    fn of(probabilities: &[f64]) -> Self {
        let reached = |p: f64| p >= 0.5;
        let mut crossings = (0u32..).zip(probabilities.windows(2)).filter(|(_, p)| reached(p[0]) != reached(p[1]));
        let first = crossings.next().map(|(k, p)| f64::from(k) + (0.5 - p[0]) / (p[1] - p[0]));
        match (reached(probabilities[0]), first, crossings.count()) {
            (true, None, _) => Self::Always,
            (false, None, _) => Self::Never,
            (false, Some(count), 0) => Self::At(count),
            (starts_above, Some(count), more) => {
                Self::Several { first: (!starts_above).then_some(count), crossings: more + 1 }
            }
        }
    }

    fn paper_value(self, peers: usize) -> f64 {
        match self {
            Self::Always | Self::Several { first: None, .. } => 0.0,
            Self::At(count) | Self::Several { first: Some(count), .. } => count,
            Self::Never => peers as f64 + 1.0,
        }
    }
}

/// The number of believing peers at which a decision becomes as likely as not.
///
/// In JSON it has `kind`, `estimate` (null when censored), and `paper`, `low` and `high` on the paper's scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    crossing: Crossing,
    paper: Estimate,
    peers: usize,
}

impl Threshold {
    pub(crate) fn of(curve: &Curve) -> Self {
        let peers = curve.peers();
        let along = |part: fn(Estimate) -> f64| {
            Crossing::of(&curve.chances().iter().map(|chance| part(chance.interval())).collect::<Vec<_>>())
        };
        let crossing = along(|p| p.estimate);
        // Raising any point can only bring the first crossing forward.
        let [low, high] = [along(|p| p.high), along(|p| p.low)].map(|edge| edge.paper_value(peers));
        Self { crossing, paper: Estimate::new(crossing.paper_value(peers), low, high), peers }
    }

    /// How the curve meets one half.
    pub fn crossing(self) -> Crossing {
        self.crossing
    }

    /// The count at which the curve first rises through one half, or `None` if it starts above or never gets there.
    pub fn count(self) -> Option<f64> {
        match self.crossing {
            Crossing::At(count) => Some(count),
            Crossing::Several { first, .. } => first,
            Crossing::Always | Crossing::Never => None,
        }
    }

    /// Whether the threshold lies outside the counts that were measured.
    pub fn is_censored(self) -> bool {
        self.count().is_none()
    }

    /// The paper's number: 0 for a curve that starts above one half, and n + 1 for one that never gets there.
    ///
    /// The interval runs between the thresholds of the upper and lower edges of the curve's own intervals.
    pub fn paper(self) -> Estimate {
        self.paper
    }

    /// `always`, `at`, `several` or `never`.
    pub fn kind(self) -> &'static str {
        match self.crossing {
            Crossing::Always => "always",
            Crossing::At(_) => "at",
            Crossing::Several { .. } => "several",
            Crossing::Never => "never",
        }
    }

    /// How many more peers this threshold asks for than `baseline`.
    pub fn shift_from(self, baseline: Self) -> Shift {
        // The counts between which each threshold is known to lie.
        let limits = |threshold: Self| {
            let Estimate { low, high, .. } = threshold.paper;
            let most = threshold.peers as f64;
            (if low > 0.0 { low.min(most) } else { f64::NEG_INFINITY }, if high > most { f64::INFINITY } else { high })
        };
        let ((low, high), (baseline_low, baseline_high)) = (limits(self), limits(baseline));
        Shift {
            estimate: self.count().zip(baseline.count()).map(|(count, baseline)| count - baseline),
            at_least: Some(low - baseline_high).filter(|limit| limit.is_finite()),
            at_most: Some(high - baseline_low).filter(|limit| limit.is_finite()),
            paper: self.paper.estimate - baseline.paper.estimate,
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let peers = self.peers;
        match self.crossing {
            Crossing::Always => write!(f, "reached with 0 of {peers} peers")?,
            Crossing::At(count) => write!(f, "{count:.1} of {peers} peers")?,
            Crossing::Several { first: Some(count), crossings } => {
                write!(f, "{count:.1} of {peers} peers, the first of {crossings} crossings")?;
            }
            Crossing::Several { first: None, .. } => write!(f, "reached with 0 of {peers} peers, but lost with more")?,
            Crossing::Never => write!(f, "not reached with {peers} of {peers} peers")?,
        }
        let Estimate { low, high, .. } = self.paper;
        match (low < high, high > peers as f64) {
            (false, _) => Ok(()),
            (true, false) => write!(f, " (from {low:.1} to {high:.1})"),
            (true, true) => write!(f, " (from {low:.1} to never)"),
        }
    }
}

impl Serialize for Threshold {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Threshold", 5)?;
        fields.serialize_field("kind", self.kind())?;
        fields.serialize_field("estimate", &self.count())?;
        fields.serialize_field("paper", &self.paper.estimate)?;
        fields.serialize_field("low", &self.paper.low)?;
        fields.serialize_field("high", &self.paper.high)?;
        fields.end()
    }
}

/// The difference between two thresholds, in peers. Censoring leaves a limit on one side, or on neither.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Shift {
    /// The difference, if neither threshold is censored.
    pub estimate: Option<f64>,
    /// The least that it can be.
    pub at_least: Option<f64>,
    /// The most that it can be.
    pub at_most: Option<f64>,
    /// The difference with censored thresholds counted as 0 and n + 1, as in the paper.
    pub paper: f64,
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.at_least, self.at_most) {
            (Some(least), Some(most)) if least == most => write!(f, "{least:+.1} peers"),
            (Some(least), Some(most)) => write!(f, "{least:+.1} to {most:+.1} peers"),
            (Some(least), None) => write!(f, "at least {least:+.1} peers"),
            (None, Some(most)) => write!(f, "at most {most:+.1} peers"),
            (None, None) => write!(f, "an unknown amount"),
        }
    }
}
