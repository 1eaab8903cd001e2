//! Fixed effects.

use crate::StatsError;
use crate::describe::{centre, sum_of_squares};

/// Means are removed in turn until they are below this share of a column's spread.
const SETTLED: f64 = 1e-11;
/// A column with less than this share of its spread left varies only between groups.
const ABSORBED: f64 = 1e-7;
const MAX_SWEEPS: usize = 5000;

/// One or more ways to sort the same observations into groups, each group with a level of its own.
#[derive(Clone, Debug, Default)]
pub struct Groups<'a> {
    factors: Vec<Factor<'a>>,
}

#[derive(Clone, Debug)]
struct Factor<'a> {
    of_row: &'a [u32],
    sizes: Vec<f64>,
}

impl<'a> Groups<'a> {
    /// Each column gives every observation's group, numbered from 0.
    pub fn new(columns: &[&'a [u32]]) -> Self {
        let mut all: Vec<_> = columns.iter().map(|column| Factor::new(column)).collect();
        all.sort_by_key(|factor| std::cmp::Reverse(factor.levels()));
        let mut factors: Vec<Factor> = Vec::new();
        for factor in all {
            if !factors.iter().any(|finer| finer.determines(&factor)) {
                factors.push(factor);
            }
        }
        Self { factors }
    }

    /// The levels that are fitted beyond one intercept. Groupings that overlap only in part may have fewer.
    pub(crate) fn parameters(&self) -> usize {
        self.factors.iter().map(|factor| factor.levels().saturating_sub(1)).sum()
    }

    /// One minus the leverage that the levels give a row, exactly for one grouping or a balanced design.
    pub(crate) fn room(&self, row: usize) -> Option<f64> {
        let room = |factor: &Factor| 1.0 - 1.0 / factor.sizes[factor.of_row[row] as usize];
        self.factors.iter().map(room).reduce(|a, b| a * b)
    }

    /// The share of Σweights² that is left when each cluster's weights, alone, lose their groups' means.
    ///
    /// It is exact for one grouping, and 1 for weights that sum to zero in groups that lie inside the clusters.
    pub(crate) fn share_left(&self, weights: &[f64], clusters: &[&[usize]]) -> f64 {
        let total: f64 = weights.iter().map(|weight| weight * weight).sum();
        let share = |factor: &Factor| {
            let (mut sums, mut absorbed) = (vec![0.0; factor.sizes.len()], 0.0);
            for rows in clusters {
                rows.iter().for_each(|&row| sums[factor.of_row[row] as usize] += weights[row]);
                for group in rows.iter().map(|&row| factor.of_row[row] as usize) {
                    absorbed += std::mem::take(&mut sums[group]).powi(2) / factor.sizes[group];
                }
            }
            1.0 - absorbed / total
        };
        self.factors.iter().map(share).product()
    }

    /// `values` without the differences between groups, and with their overall mean.
    pub fn within(&self, values: &[f64]) -> Result<Vec<f64>, StatsError> {
        if let Some(factor) = self.factors.iter().find(|factor| factor.of_row.len() != values.len()) {
            return Err(StatsError::LengthMismatch(factor.of_row.len(), values.len()));
        }
        crate::error::check_sample(values, 1)?;
        let spread = |values: &[f64]| (sum_of_squares(values) / values.len() as f64).sqrt();
        let (mean, before) = (centre(values), spread(values));
        let mut left: Vec<f64> = values.iter().map(|value| value - mean).collect();
        for _ in 0..MAX_SWEEPS {
            let largest = self.factors.iter().map(|factor| factor.remove_means(&mut left)).fold(0.0, f64::max);
            if self.factors.len() < 2 || largest <= SETTLED * before {
                let kept = f64::from(u8::from(spread(&left) > ABSORBED * before));
                return Ok(left.into_iter().map(|value| mean + kept * value).collect());
            }
        }
        Err(StatsError::Collinear)
    }
}

impl<'a> Factor<'a> {
    fn new(of_row: &'a [u32]) -> Self {
        let mut sizes = vec![0.0; of_row.iter().max().map_or(0, |&last| last as usize + 1)];
        of_row.iter().for_each(|&group| sizes[group as usize] += 1.0);
        Self { of_row, sizes }
    }

    fn levels(&self) -> usize {
        self.sizes.iter().filter(|&&size| size > 0.0).count()
    }

    /// Whether each of these groups lies inside one of the other's.
    fn determines(&self, other: &Self) -> bool {
        let mut inside = vec![None; self.sizes.len()];
        self.of_row.len() == other.of_row.len()
            && self
                .of_row
                .iter()
                .zip(other.of_row)
                .all(|(&own, outer)| inside[own as usize].get_or_insert(outer) == &outer)
    }

    /// Returns the largest mean that was removed.
    fn remove_means(&self, values: &mut [f64]) -> f64 {
        let mut means = vec![0.0; self.sizes.len()];
        self.of_row.iter().zip(&*values).for_each(|(&group, value)| means[group as usize] += value);
        means.iter_mut().zip(&self.sizes).for_each(|(sum, size)| *sum /= size.max(1.0));
        self.of_row.iter().zip(values).for_each(|(&group, value)| *value -= means[group as usize]);
        means.into_iter().fold(0.0, |largest, mean: f64| mean.abs().max(largest))
    }
}
