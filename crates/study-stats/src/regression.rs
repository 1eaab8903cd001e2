use ndarray::{Array1, Array2, Zip};
use serde::{Deserialize, Serialize};

use crate::describe::{centre, is_constant, sum_of_products, sum_of_squares};
use crate::error::{check_pairs, check_sample};
use crate::interval::t_critical;
use crate::{Estimate, Groups, StatsError, linalg};

/// Predictors count as collinear when their smallest singular value is below this share of the largest.
const COLLINEAR: f64 = 1e-8;

/// The least-squares line of one variable on another, without intervals. [`Regression`] gives those.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// The change in y for a unit of x.
    pub slope: f64,
    /// The value at x = 0.
    pub intercept: f64,
    /// The share of y's variance that the line explains; `None` when y does not vary.
    pub r_squared: Option<f64>,
}

impl Line {
    /// Fits `y` on `x`. It needs two distinct values of `x`.
    pub fn fit(x: &[f64], y: &[f64]) -> Result<Self, StatsError> {
        check_pairs(x, y, 2)?;
        if is_constant(x) {
            return Err(StatsError::Constant);
        }
        let products = sum_of_products(x, y);
        let slope = products / sum_of_squares(x);
        let intercept = centre(y) - slope * centre(x);
        check_sample(&[slope, intercept], 0)?;
        let r_squared = (!is_constant(y)).then(|| (slope * products / sum_of_squares(y)).min(1.0));
        Ok(Self { slope, intercept, r_squared })
    }

    /// The line's value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

/// Ordinary least squares with an intercept. Its t intervals assume independent errors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Regression {
    /// The value when every predictor is zero.
    pub intercept: Estimate,
    /// One coefficient for each predictor, in the order given. Their intervals assume errors of equal variance.
    pub coefficients: Vec<Estimate>,
    /// The same, with intervals widened to MacKinnon and White's HC3 where errors of unequal size make that wider.
    pub robust_coefficients: Vec<Estimate>,
    /// How many times larger each coefficient's variance is than with uncorrelated predictors.
    pub variance_inflation: Vec<f64>,
    /// The share of the response's variance that is explained; `None` when the response does not vary.
    pub r_squared: Option<f64>,
    /// The standard deviation of the errors.
    pub residual_sd: f64,
    /// The number of observations.
    pub observations: usize,
}

impl Regression {
    /// Fits `response` on the columns in `predictors`. It needs two more observations than predictors.
    pub fn fit(predictors: &[&[f64]], response: &[f64]) -> Result<Self, StatsError> {
        Self::of_deviations(&Groups::default(), predictors, response)
    }

    /// The same with a fixed effect for each of the `groups`, so that only differences within groups count.
    ///
    /// The intercept is the groups' mean level, and `r_squared` is the share of the variance within groups.
    pub fn fit_within(groups: &Groups, predictors: &[&[f64]], response: &[f64]) -> Result<Self, StatsError> {
        let within = predictors.iter().map(|column| groups.within(column)).collect::<Result<Vec<_>, _>>()?;
        Self::of_deviations(groups, &within.iter().map(Vec::as_slice).collect::<Vec<_>>(), &groups.within(response)?)
    }

    fn of_deviations(groups: &Groups, predictors: &[&[f64]], response: &[f64]) -> Result<Self, StatsError> {
        let (n, p) = (response.len(), predictors.len());
        check_sample(response, p + groups.parameters() + 2)?;
        for column in predictors {
            check_pairs(column, response, 0)?;
            if is_constant(column) {
                return Err(StatsError::Constant);
            }
        }

        // With centred columns of unit length, the test of collinearity does not depend on units.
        let centres: Array1<f64> = predictors.iter().map(|column| centre(column)).collect();
        let lengths: Array1<f64> = predictors.iter().map(|column| sum_of_squares(column).sqrt()).collect();
        let design = Array2::from_shape_fn((n, p), |(i, j)| (predictors[j][i] - centres[j]) / lengths[j]);
        let svd = linalg::svd(design.view())?;
        if svd.values.iter().any(|value| *value < COLLINEAR * svd.values[0]) {
            return Err(StatsError::Collinear);
        }
        let response_centre = centre(response);
        let centred: Array1<f64> = response.iter().map(|y| y - response_centre).collect();
        let root = &svd.vt.t() / &svd.values;
        let scaled = root.dot(&svd.u.t().dot(&centred));
        let slopes = &scaled / &lengths;
        let inverse_correlation = root.dot(&root.t());

        let residuals = &centred - &design.dot(&scaled);
        let residual_squares = residuals.pow2().sum();
        let df = (n - p - groups.parameters() - 1) as f64;
        let residual_sd = (residual_squares / df).sqrt();
        let reach = t_critical(df) * residual_sd;
        let origin = &centres / &lengths;
        let origin_leverage = 1.0 / n as f64 + origin.dot(&inverse_correlation.dot(&origin));
        let variance_inflation = inverse_correlation.diag().to_vec();
        check_sample(&[reach, origin_leverage, slopes.sum()], 0)?;

        let robust_variances = root.dot(&hc3_middle(groups, &svd.u, &residuals)).dot(&root.t()).diag().to_vec();
        let plain_reach = |j: usize| reach * variance_inflation[j].sqrt();
        let robust_reach = |j: usize| plain_reach(j).max(t_critical(df) * robust_variances[j].sqrt());
        let with = |reach: &dyn Fn(usize) -> f64| {
            (0..p).map(|j| Estimate::plus_or_minus(slopes[j], reach(j) / lengths[j])).collect::<Vec<_>>()
        };
        let (coefficients, robust_coefficients) = (with(&plain_reach), with(&robust_reach));
        Ok(Self {
            intercept: Estimate::plus_or_minus(response_centre - slopes.dot(&centres), reach * origin_leverage.sqrt()),
            coefficients,
            robust_coefficients,
            variance_inflation,
            r_squared: (!is_constant(response)).then(|| (1.0 - residual_squares / sum_of_squares(response)).max(0.0)),
            residual_sd,
            observations: n,
        })
    }
}

/// Σe²uuᵀ over the rows u of an orthonormal, centred design, where e is a row's error when it is left out of the fit.
///
/// Fixed effects only shrink a residual's variance, which is undone once. Twice would double it in groups of two.
fn hc3_middle(groups: &Groups, design: &Array2<f64>, residuals: &Array1<f64>) -> Array2<f64> {
    let (n, p) = design.dim();
    let mut weights = Array1::from_shape_fn(n, |row| groups.room(row).unwrap_or(1.0 - 1.0 / n as f64));
    design.columns().into_iter().for_each(|column| weights.zip_mut_with(&column, |room, u| *room -= u * u));
    // A row that alone fixes a coefficient has no residual but rounding error, which must not be magnified.
    Zip::indexed(&mut weights).and(residuals).for_each(|row, room, residual| {
        *room = (residual / room.max(1e-6)).powi(2) * groups.room(row).unwrap_or(1.0);
    });
    Array2::from_shape_fn((p, p), |(i, j)| {
        Zip::from(&weights).and(design.column(i)).and(design.column(j)).fold(0.0, |sum, w, a, b| sum + w * a * b)
    })
}
