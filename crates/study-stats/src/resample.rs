use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::describe::{centre, sum_of_squares};
use crate::error::{check_count, check_sample};
use crate::{Alternative, Estimate, Seed, StatsError, quantile, t_interval};

/// A statistic with its percentile bootstrap interval.
///
/// `statistic` receives the indices of the observations in a resample, and returns `None` where it is undefined. Such
/// resamples are left out, unless they are the majority. With few observations this interval is too narrow: prefer
/// [`mean_interval`](crate::mean_interval) or [`jackknife`].
pub fn bootstrap(
    observations: usize,
    resamples: usize,
    seed: Seed,
    mut statistic: impl FnMut(&[usize]) -> Option<f64>,
) -> Result<Estimate, StatsError> {
    check_count(observations, 2)?;
    let mut indices: Vec<usize> = (0..observations).collect();
    let estimate = finite(statistic(&indices))?;
    let mut rng = seed.rng();
    let values = defined_majority(resamples, || {
        indices.fill_with(|| rng.random_range(0..observations));
        statistic(&indices)
    })?;
    let (low, high) = middle_95(&values)?;
    Ok(Estimate::new(estimate, low, high))
}

/// The jackknife t interval of `estimate`, from its values with each observation left out in turn.
pub fn jackknife(estimate: f64, left_out: &[f64], degrees_of_freedom: usize) -> Result<Estimate, StatsError> {
    check_sample(left_out, 2)?;
    let n = left_out.len() as f64;
    t_interval(estimate, (sum_of_squares(left_out) * (n - 1.0) / n).sqrt(), degrees_of_freedom)
}

/// A statistic set against its distribution when the observations are put in any order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PermutationTest {
    /// The statistic in the original order.
    pub observed: f64,
    /// The mean of the null distribution, with the range of its middle 95%.
    pub null: Estimate,
    /// The share of orders that are at least as extreme, the original among them. Two-sided, it is twice the smaller tail.
    pub p_value: f64,
    /// Whether every order was tried.
    pub exact: bool,
}

/// Tests a statistic against reorderings of the observations.
///
/// `statistic` receives a permutation of `0..observations`. Every permutation is tried if there are no more than
/// `resamples`; otherwise that many are drawn. Those on which it returns `None` are left out, unless they are the majority.
pub fn permutation_test(
    observations: usize,
    resamples: usize,
    alternative: Alternative,
    seed: Seed,
    mut statistic: impl FnMut(&[usize]) -> Option<f64>,
) -> Result<PermutationTest, StatsError> {
    check_count(observations, 2)?;
    let mut order: Vec<usize> = (0..observations).collect();
    let observed = finite(statistic(&order))?;
    let all = (1..=observations).try_fold(1usize, usize::checked_mul).filter(|&count| count <= resamples);
    let mut rng = seed.rng();
    let null = defined_majority(all.unwrap_or(resamples), || {
        if all.is_some() {
            next_permutation(&mut order)
        } else {
            order.shuffle(&mut rng)
        }
        statistic(&order)
    })?;

    // Orders that tie with the original in exact arithmetic must count, whatever the rounding.
    let slack = 1e-12 * null.iter().fold(observed.abs(), |largest, x| largest.max(x.abs()));
    let original = usize::from(all.is_none());
    let share = |count: usize| (count + original) as f64 / (null.len() + original) as f64;
    let p_value = alternative.p_value(
        share(null.iter().filter(|&&x| x <= observed + slack).count()),
        share(null.iter().filter(|&&x| x >= observed - slack).count()),
    );
    let (low, high) = middle_95(&null)?;
    Ok(PermutationTest { observed, null: Estimate::new(centre(&null), low, high), p_value, exact: all.is_some() })
}

/// Steps to the next order in lexicographic sequence, and from the last back to the first.
fn next_permutation(order: &mut [usize]) {
    let Some(pivot) = order.windows(2).rposition(|pair| pair[0] < pair[1]) else {
        return order.reverse();
    };
    order[pivot + 1..].reverse();
    let successor = pivot + 1 + order[pivot + 1..].partition_point(|&x| x < order[pivot]);
    order.swap(pivot, successor);
}

fn finite(value: Option<f64>) -> Result<f64, StatsError> {
    value.filter(|x| x.is_finite()).ok_or(StatsError::NotFinite)
}

fn defined_majority(resamples: usize, mut next: impl FnMut() -> Option<f64>) -> Result<Vec<f64>, StatsError> {
    let values: Vec<f64> = (0..resamples).filter_map(|_| finite(next()).ok()).collect();
    if 2 * values.len() > resamples { Ok(values) } else { Err(StatsError::UndefinedResamples) }
}

fn middle_95(values: &[f64]) -> Result<(f64, f64), StatsError> {
    quantile(values, 0.025).zip(quantile(values, 0.975)).ok_or(StatsError::UndefinedResamples)
}
