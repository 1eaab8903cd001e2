//! Whether claim, source and persona act along one dimension.

use ndarray::{Array3, Axis};
use serde::Serialize;
use study_stats::{Alternative, PermutationTest, Seed, linalg, permutation_test, range};

use crate::{Curve, KernelError, Result};

/// One number for each claim × source × persona.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    values: Array3<f64>,
    censored: usize,
}

/// The paper's two analyses of a [`Tensor`], each against the same cells in random order.
///
/// Neither proves one internal dimension. Noise alone gives the first component about 59% of a 3×3×3 tensor, and
/// censored cells can raise or lower both statistics.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Dimensions {
    /// Each principal component's share of the variance, with a row per claim and each row centred.
    pub components: Vec<f64>,
    /// The first component's share against its null, if the claims' rows vary at all.
    pub first_component: Option<PermutationTest>,
    /// R² of the model with main effects only, against its null.
    pub additive: PermutationTest,
    /// All cells.
    pub cells: usize,
    /// The cells that hold a stand-in for a censored threshold.
    pub censored: usize,
}

impl Tensor {
    /// The paper's tensor of thresholds, with 0 and n + 1 for censored ones. Personas vary fastest in `curves`.
    pub fn of_thresholds(shape: [usize; 3], curves: &[&Curve]) -> Result<Self> {
        let values = curves.iter().map(|curve| curve.threshold().paper().estimate).collect();
        let censored = curves.iter().filter(|curve| curve.threshold().is_censored()).count();
        Ok(Self { values: shaped(shape, values)?, censored })
    }

    /// The tensor of [mean log-odds](Curve::mean_logit), which are never censored, or `None` if a curve has none.
    pub fn of_logits(shape: [usize; 3], curves: &[&Curve]) -> Result<Option<Self>> {
        let logits: Option<Vec<_>> = curves.iter().map(|curve| curve.mean_logit()).collect();
        logits.map(|values| Ok(Self { values: shaped(shape, values)?, censored: 0 })).transpose()
    }

    /// The cells, indexed by claim, source and persona.
    pub fn values(&self) -> &Array3<f64> {
        &self.values
    }

    /// The cells that hold a stand-in for a censored threshold.
    pub fn censored(&self) -> usize {
        self.censored
    }

    /// What the model with main effects only predicts for each cell.
    pub fn additive_fit(&self) -> Array3<f64> {
        additive_fit(&self.values)
    }

    /// Runs both analyses, or gives `None` if every cell is the same.
    pub fn analyse(&self, permutations: usize, seed: Seed) -> Option<Dimensions> {
        let cells: Vec<f64> = self.values.iter().copied().collect();
        let test = |statistic: fn(&Array3<f64>) -> Option<f64>| {
            let reordered = |order: &[usize]| {
                Array3::from_shape_vec(self.values.dim(), order.iter().map(|&cell| cells[cell]).collect()).ok()
            };
            let of_order = |order: &[usize]| statistic(&reordered(order)?);
            permutation_test(cells.len(), permutations, Alternative::Greater, seed, of_order).ok()
        };
        Some(Dimensions {
            additive: test(additive_r_squared)?,
            first_component: test(|values| components(values)?.first().copied()),
            components: components(&self.values).unwrap_or_default(),
            cells: cells.len(),
            censored: self.censored,
        })
    }
}

/// Differences below this are rounding, whether in peers or in log-odds.
const NO_VARIATION: f64 = 1e-9;

fn shaped(shape: [usize; 3], values: Vec<f64>) -> Result<Array3<f64>> {
    let cells = values.len();
    let tensor = Array3::from_shape_vec(shape, values).ok().filter(|_| shape.iter().all(|&levels| levels > 1));
    tensor.ok_or(KernelError::TensorShape { shape, cells })
}

fn components(values: &Array3<f64>) -> Option<Vec<f64>> {
    let (claims, sources, personas) = values.dim();
    let unfolded = values.to_shape((claims, sources * personas)).ok()?;
    let centred = &unfolded - &unfolded.mean_axis(Axis(1))?.insert_axis(Axis(1));
    if range(centred.iter().copied()) < NO_VARIATION {
        return None;
    }
    let variances: Vec<f64> = linalg::svd(centred.view()).ok()?.values.iter().map(|value| value * value).collect();
    let total: f64 = variances.iter().sum();
    Some(variances.iter().map(|variance| variance / total).collect())
}

/// In a full grid, the least-squares main effects are the margins' means.
fn additive_fit(values: &Array3<f64>) -> Array3<f64> {
    let margin = |axis| values.axis_iter(Axis(axis)).map(|level| level.sum() / level.len() as f64).collect::<Vec<_>>();
    let (claim, source, persona) = (margin(0), margin(1), margin(2));
    let mean = values.sum() / values.len() as f64;
    Array3::from_shape_fn(values.dim(), |(i, j, k)| claim[i] + source[j] + persona[k] - 2.0 * mean)
}

fn additive_r_squared(values: &Array3<f64>) -> Option<f64> {
    let residual = (values - &additive_fit(values)).pow2().sum();
    let total = (values - values.mean()?).pow2().sum();
    (range(values.iter().copied()) >= NO_VARIATION).then(|| 1.0 - residual / total)
}
