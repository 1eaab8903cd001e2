use serde::Serialize;
use study_stats::{Estimate, Regression, StatsError, mean};

use crate::ties::neighbour_mean;
use crate::{Anchoring, SocietyRun};

/// A weight within this of zero counts as absent, and one known no better than this counts as unknown.
pub(crate) const NEGLIGIBLE: f64 = 0.1;
/// Below this R², most of what members say has no cause in the society.
const MOSTLY_EXPLAINED: f64 = 0.5;
const MOVE_TOGETHER: &str = "initial, previous and neighbours' opinions move together, as they do when agents hold \
    still, copy each other or run for one round";

/// The regression of each new opinion on the member's initial opinion, its previous one, and its neighbours' mean.
///
/// Where members have a memory, the means of their past are predictors too, and the first round is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AnchoringFit {
    /// The weight on the initial opinion.
    pub initial: Estimate,
    /// The weight on the previous opinion.
    pub previous: Estimate,
    /// The weight on the neighbours' mean.
    pub neighbours: Estimate,
    /// With a memory, the weight on the mean of what the member said in the rounds that it remembers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub past_own: Option<Estimate>,
    /// With a memory, the weight on the mean of what it heard in them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub past_heard: Option<Estimate>,
    /// One minus the other weights: the pull of a prior.
    pub prior_weight: f64,
    /// The intercept, which is that pull times the prior.
    pub intercept: Estimate,
    /// The share of variance explained.
    pub r_squared: Option<f64>,
    /// The standard deviation of what is not explained.
    pub noise: f64,
    /// The largest variance inflation factor. It grows as members stay near their starts.
    pub collinearity: f64,
    /// The number of updates fitted.
    pub updates: usize,
}

/// What the anchoring regression found.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AnchoringTest {
    /// The anchoring, or `None` where it is not identified.
    pub anchoring: Option<Anchoring>,
    /// The finding, or the reason for none, as a sentence.
    pub explanation: String,
    /// The weights, unless the predictors are exactly collinear or too few.
    pub fit: Option<AnchoringFit>,
}

impl AnchoringTest {
    /// Whether members' replies owe more to chance than to anything held or heard. Such societies stay apart without
    /// resisting and cross a gap without yielding, so they can confirm no claim about either.
    pub fn is_mostly_chance(&self) -> bool {
        self.fit.as_ref().and_then(|fit| fit.r_squared).is_some_and(|r_squared| r_squared < MOSTLY_EXPLAINED)
    }

    /// Whether each weight is known to within 0.1.
    pub fn is_precise(&self) -> bool {
        let weights = |fit: &AnchoringFit| {
            [fit.initial, fit.previous, fit.neighbours].into_iter().chain(fit.past_own).chain(fit.past_heard)
        };
        self.fit.as_ref().is_some_and(|fit| weights(fit).all(|weight| weight.half_width() <= NEGLIGIBLE))
    }

    /// The weight on a prior, if it is above 0.1, so that forecasts from γ alone leave out too much.
    pub fn strong_prior(&self) -> Option<f64> {
        self.fit.as_ref().map(|fit| fit.prior_weight).filter(|&weight| weight > NEGLIGIBLE)
    }
}

/// Tells agents that return to their initial opinion from those that build on their previous one.
///
/// An anchoring is named only when the interval of the other weight lies within ±0.1 and wholly below its own.
pub fn anchoring_regression<'a>(runs: impl IntoIterator<Item = &'a SocietyRun>) -> AnchoringTest {
    test(fit(runs, None))
}

/// The same on the turns of some members alone.
pub fn anchoring_regression_among<'a>(
    runs: impl IntoIterator<Item = &'a SocietyRun>,
    members: &[usize],
) -> AnchoringTest {
    test(fit(runs, Some(members)))
}

fn test(fit: Result<AnchoringFit, StatsError>) -> AnchoringTest {
    let found = match &fit {
        Ok(fit) => interpret(fit),
        Err(StatsError::Collinear | StatsError::Constant) => Err(MOVE_TOGETHER),
        Err(_) => Err("there are too few updates. Run more societies"),
    };
    let explanation = found.map_or_else(|why| format!("The anchoring is not identified: {why}."), |it| it.1.into());
    AnchoringTest { anchoring: found.ok().map(|it| it.0), explanation, fit: fit.ok() }
}

/// The anchoring with its sentence, or the reason that it is not identified.
fn interpret(fit: &AnchoringFit) -> Result<(Anchoring, &'static str), &'static str> {
    // The margin keeps rounding error from deciding between two weights that are both zero.
    let alone =
        |kept: Estimate, other: Estimate| other.is_within(-NEGLIGIBLE, NEGLIGIBLE) && kept.low > other.high + 1e-9;
    if alone(fit.previous, fit.initial) {
        Ok((Anchoring::Current, "Agents anchor to their previous opinion, as in DeGroot's model."))
    } else if alone(fit.initial, fit.previous) {
        Ok((Anchoring::Initial, "Agents anchor to their initial opinion, as in the Friedkin-Johnsen model."))
    } else if fit.initial.half_width().max(fit.previous.half_width()) > NEGLIGIBLE {
        Err("replies are too noisy, or agents move too little, to separate the two weights")
    } else {
        Err("neither the initial nor the previous opinion alone carries the weight")
    }
}

fn fit<'a>(
    runs: impl IntoIterator<Item = &'a SocietyRun>,
    among: Option<&[usize]>,
) -> Result<AnchoringFit, StatsError> {
    let (mut columns, mut updated) = (<[Vec<f64>; 5]>::default(), Vec::new());
    for run in runs {
        let nodes = run.network.node_count();
        if let Some(round) = run.opinions.iter().find(|round| round.len() != nodes) {
            return Err(StatsError::LengthMismatch(round.len(), nodes));
        }
        let members = among.map_or_else(|| Vec::from_iter(0..nodes), <[usize]>::to_vec);
        for (round, [before, after]) in (1..).zip(run.opinions.array_windows()).skip(usize::from(run.memory > 0)) {
            let past = &run.opinions[run.remembered(round)];
            for &member in members.iter().filter(|&&member| member < nodes) {
                let heard = |opinions: &Vec<f64>| neighbour_mean(&run.network, member, opinions);
                let Some(now) = heard(before) else { continue };
                let said = mean(&Vec::from_iter(past.iter().map(|opinions| opinions[member])));
                let past = said.into_iter().chain(mean(&Vec::from_iter(past.iter().filter_map(heard))));
                let row = [run.starts()[member], before[member], now].into_iter().chain(past);
                columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
                updated.push(after[member]);
            }
        }
    }
    let predictors = if columns[3].is_empty() { &columns[..3] } else { &columns };
    let fit = Regression::fit(&Vec::from_iter(predictors.iter().map(Vec::as_slice)), &updated)?;
    Ok(AnchoringFit {
        initial: fit.robust_coefficients[0],
        previous: fit.robust_coefficients[1],
        neighbours: fit.robust_coefficients[2],
        past_own: fit.robust_coefficients.get(3).copied(),
        past_heard: fit.robust_coefficients.get(4).copied(),
        prior_weight: 1.0 - fit.coefficients.iter().map(|weight| weight.estimate).sum::<f64>(),
        intercept: fit.intercept,
        r_squared: fit.r_squared,
        noise: fit.residual_sd,
        collinearity: fit.variance_inflation.into_iter().fold(1.0, f64::max),
        updates: fit.observations,
    })
}
