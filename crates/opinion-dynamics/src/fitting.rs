//! Which classical dynamics recorded runs follow.

use std::fmt;

use ndarray::ArrayView1;
use serde::Serialize;
use social_graph::Graph;
use study_stats::{Clustered, ClusteredFit, Estimate, MIN_CLUSTERS, StatsError};

use crate::DynamicsError;
use crate::ties::{check_opinions, check_unsigned, row_mean};

/// Squared errors that differ by less than this share of the opinions' own squares differ only by rounding.
const ROUNDING: f64 = 1e-18;

/// x ← γWx + (1 − γ − η)·anchor + η·prior, with either anchor, and with or without the prior.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dynamics {
    /// The anchor is the current opinion, and η = 0.
    Degroot,
    /// The anchor is the initial opinion, and η = 0.
    Fj,
    /// DeGroot's with a prior.
    DegrootPrior,
    /// Friedkin and Johnsen's with a prior.
    FjPrior,
}

impl Dynamics {
    /// All four, the simpler first.
    pub const ALL: [Self; 4] = [Self::Degroot, Self::Fj, Self::DegrootPrior, Self::FjPrior];

    /// Whether it has a prior.
    pub fn has_prior(self) -> bool {
        matches!(self, Self::DegrootPrior | Self::FjPrior)
    }

    fn anchors<'a>(self, starts: &'a [f64], now: &'a [f64]) -> &'a [f64] {
        if matches!(self, Self::Fj | Self::FjPrior) { starts } else { now }
    }
}

impl fmt::Display for Dynamics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Degroot => "DeGroot",
            Self::Fj => "Friedkin-Johnsen",
            Self::DegrootPrior => "DeGroot with a prior",
            Self::FjPrior => "Friedkin-Johnsen with a prior",
        })
    }
}

/// One recorded run.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// Every node's opinion in each consecutive round, from the start.
    pub opinions: Vec<Vec<f64>>,
    /// Runs with the same number may depend on each other, and are held out together.
    pub cluster: u32,
}

/// One of the dynamics, fitted. Its parameters are not clamped, and their intervals are clustered.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FittedDynamics {
    /// Which it is.
    pub dynamics: Dynamics,
    /// The weight on the neighbours.
    pub gamma: Estimate,
    /// The weight on the prior.
    pub eta: Option<Estimate>,
    /// The prior, with Fieller's interval, where η is clearly not zero.
    pub prior: Option<Estimate>,
    /// The root-mean-square miss over all rounds, when each run is forecast from its starts by a fit without it.
    pub error: f64,
    /// Its mean squared miss minus that of the best.
    pub excess: Estimate,
}

/// The four dynamics on the same runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DynamicsFit {
    /// The one with the least error, but with a prior only if that clearly pulls and gains over a standard error.
    pub best: Dynamics,
    /// Others, no richer than the best, whose errors are not clearly larger.
    pub rivals: Vec<Dynamics>,
    /// Those that the runs identify.
    pub fits: Vec<FittedDynamics>,
    /// Those whose predictors move together, as when every run starts unanimous at one opinion.
    pub unidentified: Vec<Dynamics>,
    /// The error of the forecast that nobody moves.
    pub unchanged_error: f64,
    /// The runs.
    pub runs: usize,
    /// The runs or clusters that were held out in turn.
    pub folds: usize,
}

impl DynamicsFit {
    /// Fits each by least squares on single updates, and scores it on held-out runs.
    pub fn of(network: &Graph, runs: &[Trajectory]) -> Result<Self, DynamicsError> {
        let record = Record::new(network, runs)?;
        let (mut fitted, mut unidentified) = (Vec::new(), Vec::new());
        for dynamics in Dynamics::ALL {
            match record.fit(dynamics) {
                Ok(candidate) => fitted.push(candidate),
                Err(_) => unidentified.push(dynamics),
            }
        }
        let slack = ROUNDING * record.magnitude.powi(2);
        let least = |has_prior: bool| {
            let kind = fitted.iter().filter(|it| it.dynamics.has_prior() == has_prior);
            kind.reduce(|best, next| if next.loss.estimate < best.loss.estimate - slack { next } else { best })
        };
        let pays = |simple: &Candidate, rich: &Candidate| {
            let gain = simple.loss.minus(&rich.loss);
            let pulls = rich.coefficients[1..].iter().any(|term| !term.interval().contains(0.0));
            pulls && gain.estimate > gain.standard_error() + slack
        };
        let best = match (least(false), least(true)) {
            (Some(simple), rich) => rich.filter(|rich| pays(simple, rich)).unwrap_or(simple),
            (None, rich) => rich.ok_or_else(|| {
                DynamicsError::Design("members differ from their neighbours in too few runs to show any weight".into())
            })?,
        };
        let fits: Vec<_> = fitted.iter().map(|it| it.beside(best, record.centre)).collect();
        let is_rival = |fit: &&FittedDynamics| {
            let is_richer = fit.dynamics.has_prior() && !best.dynamics.has_prior();
            fit.dynamics != best.dynamics && !is_richer && fit.excess.low <= slack
        };
        let unchanged = record.loss(|run| squared_miss(run, |starts, _| starts.to_vec()))?;
        Ok(Self {
            best: best.dynamics,
            rivals: fits.iter().filter(is_rival).map(|fit| fit.dynamics).collect(),
            fits,
            unidentified,
            unchanged_error: unchanged.estimate.sqrt(),
            runs: runs.len(),
            folds: record.folds.len(),
        })
    }

    /// The fit of the best.
    pub fn chosen(&self) -> Option<&FittedDynamics> {
        self.fits.iter().find(|fit| fit.dynamics == self.best)
    }
}

struct Candidate {
    dynamics: Dynamics,
    /// γ, and with a prior η and η·(prior − centre).
    coefficients: Vec<Clustered>,
    loss: Clustered,
}

impl Candidate {
    fn beside(&self, best: &Self, centre: f64) -> FittedDynamics {
        let (eta, pull) = (self.coefficients.get(1), self.coefficients.get(2));
        // Without noise, an η of zero has rounding error for its estimate and for its interval.
        let prior = pull.zip(eta).filter(|(_, eta)| eta.estimate.abs() > 1e-9).and_then(|(pull, eta)| pull.over(eta));
        FittedDynamics {
            dynamics: self.dynamics,
            gamma: self.coefficients[0].interval(),
            eta: eta.map(Clustered::interval),
            prior: prior.map(|offset| offset.map(|offset| centre + offset)),
            error: self.loss.estimate.sqrt(),
            excess: self.loss.minus(&best.loss).interval(),
        }
    }
}

/// Checked runs.
struct Record<'a> {
    network: &'a Graph,
    runs: &'a [Trajectory],
    /// The clusters, by rising number.
    folds: Vec<u32>,
    /// An origin near the opinions, which keeps η apart from the intercept.
    centre: f64,
    magnitude: f64,
}

impl<'a> Record<'a> {
    fn new(network: &'a Graph, runs: &'a [Trajectory]) -> Result<Self, DynamicsError> {
        check_unsigned(network)?;
        runs.iter().flat_map(|run| &run.opinions).try_for_each(|round| check_opinions(network, round))?;
        let mut folds: Vec<u32> = runs.iter().map(|run| run.cluster).collect();
        folds.sort_unstable();
        folds.dedup();
        if runs.iter().any(|run| run.opinions.len() < 2) {
            return Err(DynamicsError::Design("every run needs a round after its start".into()));
        } else if folds.len() < MIN_CLUSTERS {
            let problem = format!("holding runs out needs {MIN_CLUSTERS} independent ones, not {}", folds.len());
            return Err(DynamicsError::Design(problem));
        }
        let starts = || runs.iter().flat_map(|run| &run.opinions[0]);
        let centre = starts().sum::<f64>() / starts().count() as f64;
        Ok(Self { network, runs, folds, centre, magnitude: starts().fold(0.0, |most, x| x.abs().max(most)) })
    }

    /// What multiplies each coefficient in a member's move from its anchor, unless it hears nobody and holds still.
    fn terms(&self, member: usize, anchor: f64, now: &[f64]) -> Option<[f64; 3]> {
        let gap = row_mean(self.network, member, now)? - anchor;
        // The mean of equal opinions differs from them by rounding, which must not pass for a disagreement.
        Some([if gap.abs() > 1e-13 * anchor.abs() { gap } else { 0.0 }, self.centre - anchor, 1.0])
    }

    fn fit(&self, dynamics: Dynamics) -> Result<Candidate, StatsError> {
        let mut columns = vec![Vec::new(); if dynamics.has_prior() { 3 } else { 1 }];
        let (mut moves, mut clusters) = (Vec::new(), Vec::new());
        for run in self.runs {
            for [now, next] in run.opinions.array_windows() {
                for (member, &anchor) in dynamics.anchors(&run.opinions[0], now).iter().enumerate() {
                    let Some(terms) = self.terms(member, anchor, now) else { continue };
                    columns.iter_mut().zip(terms).for_each(|(column, term)| column.push(term));
                    moves.push(next[member] - anchor);
                    clusters.push(run.cluster);
                }
            }
        }
        let columns: Vec<_> = columns.iter().map(Vec::as_slice).collect();
        let fit = ClusteredFit::through_origin(&columns, &moves, &clusters)?;
        let loss = self.loss(|run| {
            let without = fit.left_out.row(self.folds.partition_point(|&fold| fold < run.cluster));
            squared_miss(run, |starts, now| self.step(dynamics.anchors(starts, now), now, without))
        })?;
        Ok(Candidate { dynamics, coefficients: fit.coefficients, loss })
    }

    fn step(&self, anchors: &[f64], now: &[f64], coefficients: ArrayView1<f64>) -> Vec<f64> {
        let update = |(member, &anchor): (usize, &f64)| match self.terms(member, anchor, now) {
            Some(terms) => anchor + coefficients.iter().zip(terms).map(|(weight, term)| weight * term).sum::<f64>(),
            None => now[member],
        };
        anchors.iter().enumerate().map(update).collect()
    }

    /// The mean over runs.
    fn loss(&self, of: impl Fn(&Trajectory) -> f64) -> Result<Clustered, StatsError> {
        let (losses, clusters): (Vec<_>, Vec<_>) = self.runs.iter().map(|run| (of(run), run.cluster)).unzip();
        Ok(ClusteredFit::through_origin(&[&vec![1.0; losses.len()]], &losses, &clusters)?.coefficients.remove(0))
    }
}

/// The mean squared miss of a forecast that `step` makes from the starts and its own latest round.
fn squared_miss(run: &Trajectory, step: impl Fn(&[f64], &[f64]) -> Vec<f64>) -> f64 {
    let (starts, later) = (&run.opinions[0], &run.opinions[1..]);
    let (mut now, mut sum) = (starts.clone(), 0.0);
    for observed in later {
        now = step(starts, &now);
        sum += now.iter().zip(observed).map(|(forecast, opinion)| (forecast - opinion).powi(2)).sum::<f64>();
    }
    sum / (later.len() * starts.len()) as f64
}
