use std::fmt;

use serde::{Deserialize, Serialize};

/// A value with its interval. Every interval that this crate computes has 95% confidence unless it says otherwise.
///
/// It prints as `0.43 [0.42, 0.44]`, with two decimals unless the format asks for another precision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The point estimate.
    pub estimate: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Estimate {
    /// An estimate with the given interval.
    pub const fn new(estimate: f64, low: f64, high: f64) -> Self {
        Self { estimate, low, high }
    }

    /// A value known without error.
    pub const fn exact(value: f64) -> Self {
        Self::new(value, value, value)
    }

    /// An estimate whose interval reaches `half_width` to each side.
    pub fn plus_or_minus(estimate: f64, half_width: f64) -> Self {
        Self::new(estimate, estimate - half_width, estimate + half_width)
    }

    /// Half the length of the interval.
    pub fn half_width(&self) -> f64 {
        (self.high - self.low) / 2.0
    }

    /// Whether the interval includes `value`.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Whether the whole interval lies in `[low, high]`.
    pub fn is_within(&self, low: f64, high: f64) -> bool {
        low <= self.low && self.high <= high
    }

    /// Whether the interval shares no point with `[low, high]`.
    pub fn is_outside(&self, low: f64, high: f64) -> bool {
        self.high < low || high < self.low
    }

    /// Whether the quantity is above `limit`, if its interval tells.
    pub fn is_above(&self, limit: f64) -> Option<bool> {
        (self.low > limit || self.high <= limit).then_some(self.low > limit)
    }

    /// Whether the quantity is at most `limit`, if its interval tells.
    pub fn is_at_most(&self, limit: f64) -> Option<bool> {
        self.is_above(limit).map(|above| !above)
    }

    /// Whether the quantity lies in `[low, high]`, if its whole interval tells.
    pub fn lies_in(&self, low: f64, high: f64) -> Option<bool> {
        if self.is_within(low, high) { Some(true) } else { self.is_outside(low, high).then_some(false) }
    }

    /// The estimate of a rising or falling function of this quantity.
    #[must_use]
    pub fn map(&self, monotone: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (monotone(self.low), monotone(self.high));
        Self::new(monotone(self.estimate), a.min(b), a.max(b))
    }
}

/// False if any part is false, true if there are parts and all are true, and otherwise `None`.
pub fn all_hold(parts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.contains(&Some(false)) {
        Some(false)
    } else {
        (!parts.is_empty() && !parts.contains(&None)).then_some(true)
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(2);
        // A value that rounds to zero would otherwise print as "-0.00".
        let smallest = 0.5 * 0.1f64.powi(digits as i32);
        let [estimate, low, high] =
            [self.estimate, self.low, self.high].map(|x| if x.abs() < smallest { 0.0 } else { x });
        write!(f, "{estimate:.digits$} [{low:.digits$}, {high:.digits$}]")
    }
}
