use serde::{Deserialize, Serialize};

use crate::describe::{centre, is_constant, standard_error};
use crate::error::{check_pairs, check_sample};
use crate::interval::{t_critical, t_tail};
use crate::{Estimate, StatsError};

/// What a test looks for, as the first sample (or the observed statistic) compares with the second (or the null).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Alternative {
    /// A difference in either direction.
    TwoSided,
    /// The first is larger.
    Greater,
    /// The first is smaller.
    Less,
}

impl Alternative {
    pub(crate) fn p_value(self, lower_tail: f64, upper_tail: f64) -> f64 {
        match self {
            Self::TwoSided => 2.0 * lower_tail.min(upper_tail),
            Self::Greater => upper_tail,
            Self::Less => lower_tail,
        }
        .min(1.0)
    }
}

/// A t test of a difference in means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TTest {
    /// The first mean minus the second, with its two-sided interval.
    pub difference: Estimate,
    /// The difference in standard errors.
    pub t: f64,
    /// The degrees of freedom, fractional in Welch's test.
    pub degrees_of_freedom: f64,
    /// The p-value for the alternative that was asked for.
    pub p_value: f64,
}

impl TTest {
    fn new(difference: f64, standard_error: f64, df: f64, alternative: Alternative) -> Result<Self, StatsError> {
        let t = difference / standard_error;
        check_sample(&[t, df], 0)?;
        Ok(Self {
            difference: Estimate::plus_or_minus(difference, t_critical(df) * standard_error),
            t,
            degrees_of_freedom: df,
            p_value: alternative.p_value(t_tail(-t, df), t_tail(t, df)),
        })
    }

    /// The p-value of the two one-sided tests that the difference lies within ±`margin`. A small one shows equivalence,
    /// which a large [`p_value`](Self::p_value) does not.
    pub fn equivalence(&self, margin: f64) -> Result<f64, StatsError> {
        let standard_error = self.difference.half_width() / t_critical(self.degrees_of_freedom);
        let t = (margin - self.difference.estimate.abs()) / standard_error;
        check_sample(&[t], 0)?;
        Ok(t_tail(t, self.degrees_of_freedom))
    }
}

/// The paired t test of `first − second`. The differences must vary.
pub fn paired_t(first: &[f64], second: &[f64], alternative: Alternative) -> Result<TTest, StatsError> {
    check_pairs(first, second, 2)?;
    let differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
    if is_constant(&differences) {
        return Err(StatsError::Constant);
    }
    TTest::new(centre(&differences), standard_error(&differences), (first.len() - 1) as f64, alternative)
}

/// Welch's t test of two independent samples, whose variances may differ. One of them must vary.
pub fn welch_t(first: &[f64], second: &[f64], alternative: Alternative) -> Result<TTest, StatsError> {
    check_sample(first, 2)?;
    check_sample(second, 2)?;
    if is_constant(first) && is_constant(second) {
        return Err(StatsError::Constant);
    }
    let (a, b) = (standard_error(first).powi(2), standard_error(second).powi(2));
    let df = (a + b).powi(2) / (a * a / (first.len() - 1) as f64 + b * b / (second.len() - 1) as f64);
    TTest::new(centre(first) - centre(second), (a + b).sqrt(), df, alternative)
}
