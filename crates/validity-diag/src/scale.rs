use std::str::FromStr;

use crate::DiagnosisError;
use smart_default::SmartDefault;

/// The range that opinions can take. It is written `1,7`, `1:7`, `1..7`, `1-7` or `1 to 7`, and is 0 to 100 by default.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display, SmartDefault)]
#[display("{low} to {high}")]
pub struct Scale {
    low: f64,
    #[default(100.0)]
    high: f64,
}

impl Scale {
    /// The scale from `low` to `high`.
    pub fn new(low: f64, high: f64) -> Result<Self, DiagnosisError> {
        let problem = || format!("a scale runs from a lower number to a higher, not from {low} to {high}");
        let is_range = (1e-50..=1e50).contains(&(high - low));
        if is_range { Ok(Self { low, high }) } else { Err(DiagnosisError::Invalid(problem())) }
    }

    /// The lowest opinion.
    pub fn low(self) -> f64 {
        self.low
    }

    /// The highest opinion.
    pub fn high(self) -> f64 {
        self.high
    }

    /// The distance on this scale that matches `points` on a scale of 0 to 100.
    pub fn span(self, points: f64) -> f64 {
        points * (self.high - self.low) / 100.0
    }

    pub(crate) fn contains(self, opinion: f64) -> bool {
        (self.low..=self.high).contains(&opinion)
    }

    pub(crate) fn is_end(self, opinion: f64) -> bool {
        opinion == self.low || opinion == self.high
    }
}

impl FromStr for Scale {
    type Err = DiagnosisError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let split = |(at, separator): (usize, &str)| {
            Some((text[..at].trim().parse().ok()?, text[at + separator.len()..].trim().parse().ok()?))
        };
        let mut separators =
            [",", ":", "..", "to", "-", "–", " "].into_iter().flat_map(|mark| text.match_indices(mark));
        let (low, high) = separators.find_map(split).ok_or_else(|| {
            DiagnosisError::Invalid(format!("{text:?} is not a scale; give its two ends, as in 1,7 or -1,1"))
        })?;
        Self::new(low, high)
    }
}

serde_plain::derive_serialize_from_display!(Scale);
serde_plain::derive_deserialize_from_fromstr!(Scale, "a string");
