//! Least squares whose errors may depend on each other within clusters.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::describe::{centre, is_constant};
use crate::error::{check_pairs, check_sample};
use crate::interval::t_critical;
use crate::{Estimate, Groups, StatsError, linalg};

/// The fewest clusters from which an interval is made.
pub const MIN_CLUSTERS: usize = 3;
/// Predictors count as collinear when their cross-products have an eigenvalue below this share of the largest.
const COLLINEAR: f64 = 1e-11;
/// With less than this share of a direction's information left in other clusters, one cluster alone fixes it.
const ALONE: f64 = 1e-7;

/// An estimate with each cluster's share in its error, so that it can be combined with others of the same clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustered {
    /// The point estimate.
    pub estimate: f64,
    /// Satterthwaite's degrees of freedom, which fall below the number of clusters as those grow unequal.
    pub degrees_of_freedom: f64,
    terms: Vec<f64>,
}

impl Clustered {
    /// The estimate with its t interval.
    pub fn interval(&self) -> Estimate {
        Estimate::plus_or_minus(self.estimate, t_critical(self.degrees_of_freedom) * self.covariance(self).sqrt())
    }

    /// `value` minus this estimate.
    #[must_use]
    pub fn taken_from(&self, value: f64) -> Self {
        Self { estimate: value - self.estimate, terms: self.terms.iter().map(|term| -term).collect(), ..*self }
    }

    /// This estimate minus another, with the smaller of their degrees of freedom.
    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        Self {
            estimate: self.estimate - other.estimate,
            degrees_of_freedom: self.degrees_of_freedom.min(other.degrees_of_freedom),
            terms: self.terms.iter().zip(&other.terms).map(|(a, b)| a - b).collect(),
        }
    }

    /// This estimate over another, with Fieller's interval, unless the other may be zero.
    pub fn over(&self, other: &Self) -> Option<Estimate> {
        let t = t_critical(self.degrees_of_freedom.min(other.degrees_of_freedom));
        let beyond_error = |a: &Self, b: &Self| a.estimate * b.estimate - t * t * a.covariance(b);
        let (square, middle) = (beyond_error(other, other), beyond_error(self, other));
        let reach = (middle * middle - square * beyond_error(self, self)).max(0.0).sqrt();
        let (ratio, low, high) = (self.estimate / other.estimate, (middle - reach) / square, (middle + reach) / square);
        (square > 0.0).then(|| Estimate::new(ratio, low.min(ratio), high.max(ratio)))
    }

    /// The standard error.
    pub fn standard_error(&self) -> f64 {
        self.covariance(self).sqrt()
    }

    fn covariance(&self, other: &Self) -> f64 {
        self.terms.iter().zip(&other.terms).map(|(a, b)| a * b).sum()
    }
}

/// Least squares with Bell and McCaffrey's CR2 intervals, which hold for few and unequal clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusteredFit {
    /// One coefficient for each predictor, in the order given.
    pub coefficients: Vec<Clustered>,
    /// For each cluster, by rising number, the coefficients without it. Fixed effects are not fitted again.
    pub left_out: Array2<f64>,
}

impl ClusteredFit {
    /// Fits `response` on `predictors` with an intercept, or a fixed effect for each of the `groups`.
    ///
    /// `clusters` numbers each observation's cluster. Groups that lie inside clusters give CR2 exactly. For groups that
    /// cut across them, the variance is scaled up by the share of it that their levels would absorb.
    pub fn within(
        groups: &Groups,
        predictors: &[&[f64]],
        response: &[f64],
        clusters: &[u32],
    ) -> Result<Self, StatsError> {
        check_sample(response, predictors.len() + groups.parameters() + 2)?;
        let deviations = |column: &[f64]| {
            let mut within = groups.within(column)?;
            let (middle, varies) = (centre(&within), !is_constant(&within));
            within.iter_mut().for_each(|value| *value = if varies { *value - middle } else { 0.0 });
            Ok(within)
        };
        let mut columns = predictors.iter().map(|column| deviations(column)).collect::<Result<Vec<_>, _>>()?;
        if groups.parameters() == 0 {
            columns.push(vec![1.0; response.len()]);
        }
        let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        Self::solve(groups, &columns, predictors.len(), &deviations(response)?, clusters)
    }

    /// The same with no intercept, so that a column of ones alone gives a mean.
    pub fn through_origin(predictors: &[&[f64]], response: &[f64], clusters: &[u32]) -> Result<Self, StatsError> {
        Self::solve(&Groups::default(), predictors, predictors.len(), response, clusters)
    }

    /// The number of clusters.
    pub fn clusters(&self) -> usize {
        self.left_out.nrows()
    }

    /// Only the first `wanted` columns get coefficients.
    fn solve(
        groups: &Groups,
        columns: &[&[f64]],
        wanted: usize,
        response: &[f64],
        clusters: &[u32],
    ) -> Result<Self, StatsError> {
        columns.iter().try_for_each(|column| check_pairs(column, response, 0))?;
        if clusters.len() != response.len() {
            return Err(StatsError::LengthMismatch(clusters.len(), response.len()));
        }
        let mut order: Vec<usize> = (0..clusters.len()).collect();
        order.sort_by_key(|&row| clusters[row]);
        let members: Vec<&[usize]> = order.chunk_by(|&a, &b| clusters[a] == clusters[b]).collect();
        if members.len() < MIN_CLUSTERS {
            return Err(StatsError::TooFewClusters(members.len()));
        }

        let (design, contrasts) = orthonormal(columns)?;
        let response = ArrayView1::from(response);
        let scaled = design.t().dot(&response);
        let residuals = &response - &design.dot(&scaled);
        let estimates = contrasts.dot(&scaled);
        let mut sums: Vec<_> = (0..wanted).map(|_| Sums::new(design.dim(), groups.parameters() > 0)).collect();
        let mut left_out = Array2::zeros((members.len(), wanted));
        for (cluster, rows) in members.iter().enumerate() {
            let own = design.select(Axis(0), rows);
            let score = own.t().dot(&residuals.select(Axis(0), rows));
            let leverage = linalg::symmetric_eigen(own.t().dot(&own).view())?;
            let room = leverage.values.mapv(|value| 1.0 - value);
            if room.iter().any(|&room| room < ALONE) {
                return Err(StatsError::OneCluster);
            }
            let (turned_score, root) = (score.dot(&leverage.vectors), room.mapv(f64::sqrt));
            for (at, sums) in sums.iter_mut().enumerate() {
                let turned = contrasts.row(at).dot(&leverage.vectors);
                left_out[[cluster, at]] = estimates[at] - (&turned / &room).dot(&turned_score);
                sums.add(rows, &own, &leverage.vectors.dot(&(turned / &root)), &score);
            }
        }
        let finish = |(sums, &estimate): (Sums, &f64)| sums.finish(estimate, groups, &members);
        Ok(Self { coefficients: sums.into_iter().zip(&estimates).map(finish).collect::<Result<_, _>>()?, left_out })
    }
}

/// An orthonormal design with the span of `columns`, and the rows that turn its coefficients into theirs.
fn orthonormal(columns: &[&[f64]]) -> Result<(Array2<f64>, Array2<f64>), StatsError> {
    let lengths: Array1<f64> = columns.iter().map(|column| column.iter().map(|x| x * x).sum::<f64>().sqrt()).collect();
    if lengths.is_empty() || lengths.iter().any(|&length| length == 0.0) {
        return Err(StatsError::Constant);
    }
    let design = Array2::from_shape_fn((columns[0].len(), columns.len()), |(i, j)| columns[j][i] / lengths[j]);
    let products = linalg::symmetric_eigen(design.t().dot(&design).view())?;
    if products.values[0] < COLLINEAR * products.values[columns.len() - 1] {
        return Err(StatsError::Collinear);
    }
    let root = products.vectors / products.values.mapv(f64::sqrt);
    Ok((design.dot(&root), root / lengths.insert_axis(Axis(1))))
}

/// One coefficient's sums over clusters. A cluster's term is g·e, for its residuals e and its adjusted weights g.
///
/// With independent errors of one size, the terms have the covariance Γ = diag(g·g) − ZZᵀ, where a row of Z is g times
/// the design. The degrees of freedom are (tr Γ)² / tr Γ².
struct Sums {
    terms: Vec<f64>,
    trace: f64,
    squares: f64,
    outer: Array2<f64>,
    /// Every row's g, which only fixed effects need.
    weights: Vec<f64>,
}

impl Sums {
    fn new((rows, columns): (usize, usize), keeps_weights: bool) -> Self {
        let weights = vec![0.0; if keeps_weights { rows } else { 0 }];
        Self { terms: Vec::new(), trace: 0.0, squares: 0.0, outer: Array2::zeros((columns, columns)), weights }
    }

    fn add(&mut self, rows: &[usize], design: &Array2<f64>, adjusted: &Array1<f64>, score: &Array1<f64>) {
        let weights = design.dot(adjusted);
        let fitted = weights.dot(design);
        let (whole, part) = (weights.dot(&weights), fitted.dot(&fitted));
        self.terms.push(adjusted.dot(score));
        self.trace += whole - part;
        self.squares += whole * (whole - 2.0 * part);
        self.outer.indexed_iter_mut().for_each(|((i, j), sum)| *sum += fitted[i] * fitted[j]);
        if !self.weights.is_empty() {
            rows.iter().zip(weights).for_each(|(&row, weight)| self.weights[row] = weight);
        }
    }

    fn finish(self, estimate: f64, groups: &Groups, members: &[&[usize]]) -> Result<Clustered, StatsError> {
        let kept = if self.weights.is_empty() { 1.0 } else { groups.share_left(&self.weights, members) };
        let degrees_of_freedom = (self.trace.powi(2) / (self.squares + self.outer.pow2().sum())).max(1.0);
        let terms: Vec<f64> = self.terms.iter().map(|term| term / kept.sqrt()).collect();
        check_sample(&[estimate, degrees_of_freedom, terms.iter().map(|term| term * term).sum()], 0)?;
        Ok(Clustered { estimate, degrees_of_freedom, terms })
    }
}
