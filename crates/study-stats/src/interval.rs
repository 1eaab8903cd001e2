use statrs::function::{beta::beta_reg, erf::erfc};

use crate::describe::{centre, standard_error};
use crate::error::{check_count, check_sample};
use crate::{Estimate, StatsError};

/// The normal quantile behind a two-sided 95% interval.
pub(crate) const Z_95: f64 = 1.959_963_984_540_054;

/// The mean with its t interval. It needs two values.
pub fn mean_interval(values: &[f64]) -> Result<Estimate, StatsError> {
    check_sample(values, 2)?;
    t_interval(centre(values), standard_error(values), values.len() - 1)
}

/// The t interval of an estimate with a known standard error.
pub fn t_interval(estimate: f64, standard_error: f64, degrees_of_freedom: usize) -> Result<Estimate, StatsError> {
    check_count(degrees_of_freedom + 1, 2)?;
    check_sample(&[estimate, standard_error], 0)?;
    Ok(Estimate::plus_or_minus(estimate, t_critical(degrees_of_freedom as f64) * standard_error))
}

/// A proportion with its Wilson score interval, which stays in [0, 1] and keeps its width at the ends.
pub fn wilson(successes: u64, trials: u64) -> Result<Estimate, StatsError> {
    if trials == 0 || successes > trials {
        return Err(StatsError::NotAProportion { successes, trials });
    }
    let n = trials as f64;
    let p = successes as f64 / n;
    let shrink = Z_95 * Z_95 / n;
    let middle = (p + shrink / 2.0) / (1.0 + shrink);
    let reach = (shrink * p * (1.0 - p) + shrink * shrink / 4.0).sqrt() / (1.0 + shrink);
    Ok(Estimate::new(p, (middle - reach).clamp(0.0, p), (middle + reach).clamp(p, 1.0)))
}

/// P(Z > z), accurate far into the tail.
pub(crate) fn normal_tail(z: f64) -> f64 {
    erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// P(T > t), accurate far into the tail.
pub(crate) fn t_tail(t: f64, df: f64) -> f64 {
    let tail = beta_reg(df / 2.0, 0.5, df / (df + t * t)) / 2.0;
    if t > 0.0 { tail } else { 1.0 - tail }
}

/// The t quantile behind a two-sided 95% interval, for at least one degree of freedom.
pub(crate) fn t_critical(df: f64) -> f64 {
    let (mut low, mut high) = (Z_95, 13.0);
    while high - low > 1e-13 {
        let middle = (low + high) / 2.0;
        if t_tail(middle, df) > 0.025 { low = middle } else { high = middle }
    }
    high
}
