use llm_backend::Replies;
use opinion_dynamics::{Agent, RefusalTally, Refusals, Statement, Turn, TurnFailure, take_turns};
use serde::Serialize;
use study_stats::{Estimate, Seed, mean, mean_interval};

use crate::{CouplingError, MAX_SAMPLES, MIN_WORDINGS, Result};

/// Measures an agent by setting its neighbours' opinions and reading its reply.
///
/// Every situation is put to members 0, 1, 2…, which for an [`LlmAgent`](crate::LlmAgent) are its wordings. Each
/// gives one value, and the estimate is their mean with its t interval. So the interval covers wording as well as
/// sampling. For an agent whose members are all alike, they are independent repeats.
#[derive(Clone, Copy)]
pub struct Probe<'a> {
    pub(crate) agent: &'a dyn Agent,
    wordings: usize,
    samples: usize,
    pub(crate) seed: Seed,
}

impl<'a> Probe<'a> {
    /// A probe in each of the agent's wordings, or else three times over, with 20 samples a point unless it is exact.
    pub fn new(agent: &'a dyn Agent, seed: Seed) -> Self {
        Self { agent, wordings: agent.wordings().unwrap_or(MIN_WORDINGS), samples: 20, seed }
    }

    /// Sets the number of wordings, or of independent repeats.
    pub fn wordings(self, wordings: usize) -> Result<Self> {
        (wordings >= MIN_WORDINGS).then_some(Self { wordings, ..self }).ok_or(CouplingError::TooFewWordings(wordings))
    }

    /// Sets the samples of each point in each wording. An exact agent is asked once, whatever this is.
    pub fn samples(self, samples: usize) -> Result<Self> {
        (1..=MAX_SAMPLES).contains(&samples).then_some(Self { samples, ..self }).ok_or(CouplingError::Samples(samples))
    }

    /// The prior: the opinion that the agent gives with none of its own and no neighbours.
    ///
    /// For the paper's neutral channel, probe an agent whose scene has [`Framing::Neutral`](crate::Framing::Neutral).
    pub async fn prior(&self) -> Result<Measurement> {
        let observations = self.sweep("prior", 1, |_, seed| Turn::alone(seed)).await?;
        Ok(self.measure(observations, |replies| mean_at(replies, 0)))
    }

    pub(crate) fn sweeps(&self) -> usize {
        if self.agent.is_exact() { 1 } else { self.samples }
    }

    /// Asks about `points` situations in every sweep of every wording, all in one batch.
    pub(crate) async fn sweep(
        &self,
        name: &str,
        points: usize,
        turn: impl Fn(Position, Seed) -> Turn,
    ) -> Result<Vec<Observation>> {
        let (mut positions, mut turns) = (Vec::new(), Vec::new());
        for wording in 0..self.wordings {
            for sweep in 0..self.sweeps() {
                for point in 0..points {
                    let position = Position { wording, sweep, point };
                    let seed = self.seed.child(name).index(wording as u64).index(sweep as u64).index(point as u64);
                    turns.push(Turn { member: wording, ..turn(position, seed) });
                    positions.push(position);
                }
            }
        }
        let outcomes = take_turns(self.agent, &turns).await.map_err(CouplingError::Agent)?;
        let observations = positions.into_iter().zip(turns).zip(outcomes).map(|((position, turn), outcome)| {
            let heard: Vec<f64> = turn.neighbours.iter().filter_map(|neighbour| neighbour.statement.opinion).collect();
            let (answer_mass, retries) = outcome.as_ref().map_or((None, 0), |it| (it.answer_mass, it.unreadable));
            let updated = outcome.and_then(|statement| statement.rating());
            Observation {
                position,
                own: turn.own.map(|own| own.current),
                heard: mean(&heard),
                answer_mass,
                unreadable: updated.as_ref().map_or_else(|failure| failure.unreadable, |_| retries),
                updated,
            }
        });
        Ok(observations.collect())
    }

    /// Applies `statistic` to the observations of each wording, unless refusals have selected them.
    pub(crate) fn measure(
        &self,
        observations: Vec<Observation>,
        statistic: impl Fn(&[Observation]) -> Option<f64>,
    ) -> Measurement {
        let mut tally = RefusalTally::default();
        for Observation { position, updated, answer_mass, unreadable, .. } in &observations {
            let said = |opinion| Statement {
                answer_mass: *answer_mass,
                unreadable: *unreadable,
                ..Statement::opinion(opinion)
            };
            tally.add(position.point, &updated.clone().map(said));
        }
        let refusals = tally.judge(self.agent.is_exact());
        let of_wording = |replies| statistic(replies).filter(|_| refusals.selective.is_none());
        let by_wording: Vec<_> = each_wording(&observations).map(of_wording).collect();
        Measurement { value: across_wordings(by_wording.iter().copied()), by_wording, refusals, observations }
    }
}

/// Where a reply stands in a probe's design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The paraphrase, from 0.
    pub wording: usize,
    /// The repeat, from 0.
    pub sweep: usize,
    /// The situation, from 0.
    pub point: usize,
}

/// One reply to a probe.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// Where it stands in the design.
    pub position: Position,
    /// The agent's opinion beforehand, if it had one.
    pub own: Option<f64>,
    /// The mean of its neighbours' opinions, if it had any.
    pub heard: Option<f64>,
    /// Its opinion afterwards.
    pub updated: Result<f64, TurnFailure>,
    /// The probability that it replied with a rating, where that was measured.
    pub answer_mass: Option<f64>,
    /// The replies that could not be read, whether or not a later one could.
    pub unreadable: u32,
}

impl Observation {
    /// Its answer mass or its failure, to collect into [`Replies`].
    pub fn answer(&self) -> Result<Option<f64>, &TurnFailure> {
        self.updated.as_ref().map(|_| self.answer_mass)
    }
}

/// One quantity, measured in each wording. It serialises as its value.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Measurement {
    /// The mean over wordings with its 95% t interval; `None` when fewer than two wordings gave a value.
    pub value: Option<Estimate>,
    /// The value in each wording; `None` where too many replies failed, or refusals are selective.
    #[serde(skip)]
    pub by_wording: Vec<Option<f64>>,
    /// The unreadable replies, and whether they depend on the situation.
    #[serde(skip)]
    pub refusals: Refusals,
    /// Every reply, including those that failed.
    #[serde(skip)]
    pub observations: Vec<Observation>,
}

impl Measurement {
    /// How well the agent answered.
    pub fn replies(&self) -> Replies {
        self.observations.iter().map(Observation::answer).collect()
    }

    /// This quantity minus another, wording by wording, so that what a wording does to both cancels.
    pub fn minus(&self, other: &Self) -> Option<Estimate> {
        across_wordings(self.by_wording.iter().zip(&other.by_wording).map(|(this, other)| Some((*this)? - (*other)?)))
    }

    /// The largest value of any wording minus the smallest.
    pub fn range_over_wordings(&self) -> Option<f64> {
        self.value.map(|_| study_stats::range(self.by_wording.iter().flatten().copied()))
    }

    /// Whether the wordings differ from each other by more than their mean differs from zero.
    pub fn wording_dominates(&self) -> bool {
        self.value.zip(self.range_over_wordings()).is_some_and(|(value, range)| range > value.estimate.abs())
    }
}

pub(crate) fn each_wording(observations: &[Observation]) -> impl Iterator<Item = &[Observation]> {
    observations.chunk_by(|a, b| a.position.wording == b.position.wording)
}

pub(crate) fn across_wordings(values: impl IntoIterator<Item = Option<f64>>) -> Option<Estimate> {
    mean_interval(&values.into_iter().flatten().collect::<Vec<_>>()).ok()
}

/// The mean reply in one situation.
pub(crate) fn mean_at(observations: &[Observation], point: usize) -> Option<f64> {
    let here = observations.iter().filter(|observation| observation.position.point == point);
    mean(&here.filter_map(|observation| observation.updated.as_ref().ok().copied()).collect::<Vec<_>>())
}
