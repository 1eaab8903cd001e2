//! Statistics across a panel of models.

use serde::Serialize;
use study_stats::{Alternative, Correlation, CorrelationTest, Seed, StatsError, TTest, paired_t};

/// The paper's number of resamples.
const RESAMPLES: usize = 20_000;
/// With fewer models, leaving one out makes every correlation ±1.
const FEWEST_MODELS: usize = 4;

/// How two measures go together across models.
///
/// It is no test of additivity: additive agents that pool their neighbours differently can correlate either way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Association {
    /// The positions of the models that have both measures. The leave-one-out values follow this order.
    pub models: Vec<usize>,
    /// Pearson's r, with bootstrap, two-sided permutation and leave-one-out inference.
    pub pearson: CorrelationTest,
    /// The same for Spearman's ρ.
    pub spearman: CorrelationTest,
}

impl Association {
    /// Takes the two measures of each model. Models that lack either are left out, and four must remain.
    pub fn of(panel: &[(Option<f64>, Option<f64>)], seed: Seed) -> Result<Self, StatsError> {
        let (models, x, y) = complete(panel);
        if models.len() < FEWEST_MODELS {
            return Err(StatsError::TooFew { needed: FEWEST_MODELS, found: models.len() });
        }
        let test = |kind: Correlation| kind.test(&x, &y, Alternative::TwoSided, RESAMPLES, seed);
        Ok(Self { pearson: test(Correlation::Pearson)?, spearman: test(Correlation::Spearman)?, models })
    }
}

/// The two-sided paired t test of the first measure minus the second, over models or runs. Incomplete pairs are left out.
pub fn paired_difference(panel: &[(Option<f64>, Option<f64>)]) -> Result<TTest, StatsError> {
    let (_, first, second) = complete(panel);
    paired_t(&first, &second, Alternative::TwoSided)
}

fn complete(panel: &[(Option<f64>, Option<f64>)]) -> (Vec<usize>, Vec<f64>, Vec<f64>) {
    panel.iter().enumerate().filter_map(|(model, &(x, y))| Some((model, x?, y?))).collect()
}
