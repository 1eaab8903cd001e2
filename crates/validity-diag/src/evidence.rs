use opinion_dynamics::{Runs, hearers, spread, stationary_weights};
use serde::Serialize;
use social_graph::Graph;

use crate::{DiagnosisError, Scale};

/// What the test needs to know about one complete run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunSummary {
    /// The run's name.
    pub name: String,
    /// The number of rounds after the start.
    pub rounds: usize,
    /// The mean starting opinion.
    pub initial_mean: f64,
    /// The mean final opinion.
    pub final_mean: f64,
    /// The largest starting opinion minus the smallest.
    pub initial_spread: f64,
    /// The largest final opinion minus the smallest.
    pub final_spread: f64,
    /// Σd·final, where d is a member's start minus the run's plain starting mean.
    #[serde(skip)]
    pub(crate) kept: f64,
    /// Σd².
    #[serde(skip)]
    pub(crate) dispersion: f64,
}

/// A run that was dropped whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[display("run {run:?}: {}", reason.trim_end_matches('.'))]
pub struct Incomplete {
    /// The run's name.
    pub run: String,
    /// What it lacks.
    pub reason: String,
}

/// Runs gathered for the test: from [`Design::run`](crate::Design::run), from a log, or one by one.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub(crate) scale: Scale,
    pub(crate) runs: Vec<RunSummary>,
    pub(crate) dropped: Vec<Incomplete>,
    pub(crate) replies: usize,
    pub(crate) replies_at_ends: usize,
    pub(crate) weighted: bool,
    pub(crate) selective: Option<[f64; 2]>,
}

impl Evidence {
    /// No runs yet, on the given scale.
    pub fn new(scale: Scale) -> Self {
        Self {
            scale,
            runs: Vec::new(),
            dropped: Vec::new(),
            replies: 0,
            replies_at_ends: 0,
            weighted: true,
            selective: None,
        }
    }

    /// The runs of simulated societies, with means weighted by each network's stationary weights.
    ///
    /// Members who hear nobody are left out, since no prior can move them. If others hear them, they would have all the
    /// stationary weight, so means are then plain: with shuffled starts, averaging keeps those on average.
    pub fn of(runs: &Runs) -> Result<Self, DiagnosisError> {
        let mut evidence = Self { selective: runs.refusals.selective, ..Self::new(Scale::default()) };
        for run in &runs.complete {
            let mut counts = hearers(&run.network);
            if !counts.contains(&true) {
                counts.fill(true);
            }
            let counted = |all: &Vec<f64>| Vec::from_iter(all.iter().zip(&counts).filter(|it| *it.1).map(|it| *it.0));
            let weights = (!is_led(&run.network)).then(|| stationary_weights(&run.network)).transpose()?;
            let (rounds, opinions) =
                (run.opinions.len().saturating_sub(1), Vec::from_iter(run.opinions.iter().map(counted)));
            evidence.add(run.society.to_string(), rounds, &opinions, weights.as_ref().map(counted).as_deref())?;
        }
        runs.dropped.iter().for_each(|run| evidence.add_incomplete(run.society.to_string(), run.failure.to_string()));
        Ok(evidence)
    }

    /// Adds a complete run that lasted `rounds` rounds.
    ///
    /// `opinions` holds every member's opinion in each recorded round, from the start to the last. Give the network's
    /// [`stationary_weights`] if it is known; otherwise means are plain. On a log scale, [`Scale::place`] each opinion.
    pub fn add(
        &mut self,
        name: String,
        rounds: usize,
        opinions: &[impl AsRef<[f64]>],
        weights: Option<&[f64]>,
    ) -> Result<(), DiagnosisError> {
        let invalid = |problem: &str| Err(DiagnosisError::Invalid(format!("run {name:?} {problem}")));
        let ([starts, .., finals], 1..) = (opinions, rounds) else {
            return invalid("has no round after its start; record the starting opinions as round 0");
        };
        let (starts, finals) = (starts.as_ref(), finals.as_ref());
        let all = |from: usize| opinions[from..].iter().flat_map(|round| round.as_ref()).copied();
        if starts.is_empty() || opinions.iter().any(|round| round.as_ref().len() != starts.len()) {
            return invalid("needs the same members, and at least one, in every round");
        } else if !all(0).all(|opinion| self.scale.contains(opinion)) {
            return invalid(&format!("has an opinion outside the scale of {}", self.scale));
        }
        let equal = vec![1.0; starts.len()];
        let given = weights.unwrap_or(&equal);
        if given.len() != starts.len() || given.iter().any(|&w| w < 0.0) || !given.iter().sum::<f64>().is_normal() {
            return invalid("needs one weight for each member, none negative and not all zero");
        }

        let plain_start = weighted_mean(starts, &equal);
        let deviations = || starts.iter().map(|start| start - plain_start);
        self.runs.push(RunSummary {
            name,
            rounds,
            initial_mean: weighted_mean(starts, given),
            final_mean: weighted_mean(finals, given),
            initial_spread: spread(starts),
            final_spread: spread(finals),
            // The deviations sum to zero, so any origin gives this sum; a near one loses no digits.
            kept: deviations().zip(finals).map(|(d, last)| d * (last - plain_start)).sum(),
            dispersion: deviations().map(|d| d * d).sum(),
        });
        self.replies += all(1).count();
        self.replies_at_ends += all(1).filter(|&opinion| self.scale.is_end(opinion)).count();
        self.weighted &= weights.is_some();
        Ok(())
    }

    /// Counts a run that was dropped because it is incomplete.
    pub fn add_incomplete(&mut self, name: String, reason: String) {
        self.dropped.push(Incomplete { run: name, reason });
    }

    /// The complete runs.
    pub fn runs(&self) -> &[RunSummary] {
        &self.runs
    }

    /// The incomplete runs.
    pub fn dropped(&self) -> &[Incomplete] {
        &self.dropped
    }
}

/// Whether anybody hears a member who holds still.
pub(crate) fn is_led(network: &Graph) -> bool {
    let hears = hearers(network);
    let mut ties = (0..network.node_count()).flat_map(|member| network.weighted_neighbours(member));
    ties.any(|(from, weight)| weight != 0.0 && !hears[from])
}

/// Summing offsets from the first value makes the mean of a unanimous society exact.
fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    let offsets: f64 = values.iter().zip(weights).map(|(value, weight)| (value - values[0]) * weight).sum();
    values[0] + offsets / weights.iter().sum::<f64>()
}
