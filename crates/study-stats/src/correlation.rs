use serde::{Deserialize, Serialize};

use crate::describe::{is_constant, sum_of_products, sum_of_squares};
use crate::error::{check_pairs, check_sample};
use crate::{Alternative, Estimate, Seed, StatsError, bootstrap, permutation_test, ranks};

/// A kind of correlation coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Correlation {
    /// Pearson's r, of the values.
    Pearson,
    /// Spearman's ρ, of their ranks.
    Spearman,
}

/// A correlation with the inference that suits a small panel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CorrelationTest {
    /// The coefficient, with its percentile bootstrap interval over pairs.
    pub coefficient: Estimate,
    /// The permutation p-value.
    pub p_value: f64,
    /// Whether every permutation was tried.
    pub exact: bool,
    /// The coefficient without each pair in turn; `None` where a variable is then constant.
    pub left_out: Vec<Option<f64>>,
}

impl CorrelationTest {
    /// Whether the coefficient keeps its sign whichever pair is left out.
    pub fn sign_is_robust(&self) -> bool {
        self.left_out.iter().all(|r| r.is_some_and(|r| r * self.coefficient.estimate > 0.0))
    }
}

impl Correlation {
    /// The coefficient between `x` and `y`. Both must vary.
    pub fn of(self, x: &[f64], y: &[f64]) -> Result<f64, StatsError> {
        check_pairs(x, y, 2)?;
        match self {
            Self::Pearson => pearson(x, y),
            Self::Spearman => pearson(&ranks(x), &ranks(y)),
        }
    }

    /// The coefficient with bootstrap, permutation and leave-one-out inference. It needs three pairs.
    pub fn test(
        self,
        x: &[f64],
        y: &[f64],
        alternative: Alternative,
        resamples: usize,
        seed: Seed,
    ) -> Result<CorrelationTest, StatsError> {
        check_pairs(x, y, 3)?;
        self.of(x, y)?;
        let n = x.len();
        let pick = |values: &[f64], indices: &[usize]| indices.iter().map(|&i| values[i]).collect::<Vec<_>>();
        let among = |indices: &[usize]| self.of(&pick(x, indices), &pick(y, indices)).ok();
        let shuffled = |order: &[usize]| self.of(x, &pick(y, order)).ok();
        let permutation = permutation_test(n, resamples, alternative, seed.child("permutation"), shuffled)?;
        Ok(CorrelationTest {
            coefficient: bootstrap(n, resamples, seed.child("bootstrap"), among)?,
            p_value: permutation.p_value,
            exact: permutation.exact,
            left_out: (0..n).map(|out| among(&(0..n).filter(|&i| i != out).collect::<Vec<_>>())).collect(),
        })
    }
}

fn pearson(x: &[f64], y: &[f64]) -> Result<f64, StatsError> {
    if is_constant(x) || is_constant(y) {
        return Err(StatsError::Constant);
    }
    let r = sum_of_products(x, y) / (sum_of_squares(x).sqrt() * sum_of_squares(y).sqrt());
    check_sample(&[r], 0)?;
    Ok(r.clamp(-1.0, 1.0))
}
