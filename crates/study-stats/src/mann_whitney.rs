use serde::{Deserialize, Serialize};

use crate::describe::sum_of_squares;
use crate::error::check_sample;
use crate::interval::{Z_95, normal_tail};
use crate::{Alternative, Estimate, StatsError, ranks};

/// The largest pooled sample whose null distribution is enumerated.
const EXACT_LIMIT: usize = 50;

/// The Mann-Whitney test of two independent samples.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MannWhitney {
    /// The pairs in which the first sample's value is larger, with ties counted as half.
    pub u: f64,
    /// Exact, given the ties, for up to 50 values in all; beyond that, `normal_p_value`.
    pub p_value: f64,
    /// Whether `p_value` is exact.
    pub exact: bool,
    /// The normal approximation, corrected for ties and continuity.
    pub normal_p_value: f64,
    /// P(first > second) − P(first < second), with Cliff's asymmetric interval.
    pub rank_biserial: Estimate,
}

/// Tests whether values in `first` tend to differ from those in `second`. Each needs two values.
pub fn mann_whitney(first: &[f64], second: &[f64], alternative: Alternative) -> Result<MannWhitney, StatsError> {
    check_sample(first, 2)?;
    check_sample(second, 2)?;
    let pooled = ranks(&[first, second].concat());
    let (m, n) = (first.len() as f64, second.len() as f64);
    let u = pooled[..first.len()].iter().sum::<f64>() - m * (m + 1.0) / 2.0;

    // The ranks' own variance carries the tie correction. When all values tie it is zero, and both tails are 1.
    let sd = (m * n * sum_of_squares(&pooled) / ((m + n) * (m + n - 1.0))).sqrt();
    let excess = u - m * n / 2.0;
    let normal_p_value = alternative.p_value(normal_tail((-excess - 0.5) / sd), normal_tail((excess - 0.5) / sd));
    let exact = pooled.len() <= EXACT_LIMIT;
    let p_value = if exact { exact_p_value(&pooled, first.len(), alternative) } else { normal_p_value };
    Ok(MannWhitney { u, p_value, exact, normal_p_value, rank_biserial: rank_biserial(first, second) })
}

/// Counts the ways to choose `size` of the pooled ranks, by their sum. Doubling makes tied ranks whole.
fn exact_p_value(pooled: &[f64], size: usize, alternative: Alternative) -> f64 {
    let doubled: Vec<usize> = pooled.iter().map(|rank| (2.0 * rank) as usize).collect();
    let mut ways = vec![vec![0.0; doubled.iter().sum::<usize>() + 1]; size + 1];
    ways[0][0] = 1.0;
    for &rank in &doubled {
        for chosen in (1..=size).rev() {
            let (fewer, rest) = ways.split_at_mut(chosen);
            for (with, without) in rest[0][rank..].iter_mut().zip(&fewer[chosen - 1]) {
                *with += without;
            }
        }
    }
    let observed: usize = doubled[..size].iter().sum();
    let share = |counts: &[f64]| counts.iter().sum::<f64>() / ways[size].iter().sum::<f64>();
    alternative.p_value(share(&ways[size][..=observed]), share(&ways[size][observed..]))
}

/// Cliff's δ, which equals the rank-biserial correlation, with his unbiased variance and asymmetric interval.
fn rank_biserial(first: &[f64], second: &[f64]) -> Estimate {
    let (m, n) = (first.len() as f64, second.len() as f64);
    let (rows, untied) = dominance(first, second);
    let (columns, _) = dominance(second, first);
    let delta = rows.iter().sum::<f64>() / (m * n);
    let room = 1.0 - delta * delta;
    if room == 0.0 {
        // Samples that do not overlap have no variance to estimate; bound the overlap as a proportion instead.
        let bound = (m.min(n) - Z_95 * Z_95) / (m.min(n) + Z_95 * Z_95);
        return Estimate::new(1.0, bound, 1.0).map(|x| x * delta);
    }
    let cells = untied - m * n * delta * delta;
    let unbiased = (sum_of_squares(&rows) + sum_of_squares(&columns) - cells) / (m * n * (m - 1.0) * (n - 1.0));
    let spread = Z_95 * Z_95 * unbiased.max(room / (m * n - 1.0));
    let reach = (spread * (room * room + spread)).sqrt();
    Estimate::new(delta, (delta * room - reach) / (room + spread), (delta * room + reach) / (room + spread))
}

/// For each value, the `others` below it minus those above; and the number of pairs that do not tie.
fn dominance(values: &[f64], others: &[f64]) -> (Vec<f64>, f64) {
    let mut sorted = others.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut untied = 0;
    let margins = values.iter().map(|value| {
        let below = sorted.partition_point(|other| other < value);
        let above = sorted.len() - sorted.partition_point(|other| other <= value);
        untied += below + above;
        below as f64 - above as f64
    });
    (margins.collect(), untied as f64)
}
