use std::str::FromStr;

use crate::DiagnosisError;
use smart_default::SmartDefault;

/// The range that opinions can take. It is written `1,7`, `1:7`, `1..7`, `1-7` or `1 to 7`, and is 0 to 100 by default.
///
/// `log` is for unbounded estimates. Opinions on it are logarithms to base ten, and a factor of ten counts as the whole
/// scale wherever a margin is a share of that.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display, SmartDefault)]
#[display("{}", if *is_log { "log".to_owned() } else { format!("{low} to {high}") })]
pub struct Scale {
    low: f64,
    #[default(100.0)]
    high: f64,
    is_log: bool,
}

impl Scale {
    /// The log scale, which has no ends.
    pub const LOG: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, is_log: true };

    /// The scale from `low` to `high`.
    pub fn new(low: f64, high: f64) -> Result<Self, DiagnosisError> {
        let problem = || format!("a scale runs from a lower number to a higher, not from {low} to {high}");
        let is_range = (1e-50..=1e50).contains(&(high - low));
        if is_range { Ok(Self { low, high, is_log: false }) } else { Err(DiagnosisError::Invalid(problem())) }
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
        points * (if self.is_log { 1.0 } else { self.high - self.low }) / 100.0
    }

    /// Whether this is the log scale.
    pub fn is_log(self) -> bool {
        self.is_log
    }

    /// An opinion as it was given, on this scale. The error continues a sentence about it.
    #[inline]
    pub fn place(self, opinion: f64) -> Result<f64, String> {
        let placed = if self.is_log { opinion.log10() } else { opinion };
        match self.is_log {
            _ if self.contains(placed) => Ok(placed),
            true => Err("has no logarithm; a log scale needs every value above zero".into()),
            false => Err(format!("is outside the scale of {self}; give the right one with --scale")),
        }
    }

    pub(crate) fn contains(self, opinion: f64) -> bool {
        opinion.is_finite() && (self.low..=self.high).contains(&opinion)
    }

    pub(crate) fn is_end(self, opinion: f64) -> bool {
        opinion == self.low || opinion == self.high
    }
}

impl FromStr for Scale {
    type Err = DiagnosisError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().eq_ignore_ascii_case("log") {
            return Ok(Self::LOG);
        }
        let split = |(at, separator): (usize, &str)| {
            Some((text[..at].trim().parse().ok()?, text[at + separator.len()..].trim().parse().ok()?))
        };
        let mut separators =
            [",", ":", "..", "to", "-", "–", " "].into_iter().flat_map(|mark| text.match_indices(mark));
        let (low, high) = separators.find_map(split).ok_or_else(|| {
            DiagnosisError::Invalid(format!("{text:?} is not a scale; give its two ends, as in 1,7 or -1,1, or log"))
        })?;
        Self::new(low, high)
    }
}

serde_plain::derive_serialize_from_display!(Scale);
serde_plain::derive_deserialize_from_fromstr!(Scale, "a string");
