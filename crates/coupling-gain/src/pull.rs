//! The pull of a hostile neighbour (β) and of a free-text group (p_ft).

use opinion_dynamics::{Channel, Statement, Turn};
use study_stats::{Estimate, mean};

use crate::probe::{across_wordings, each_wording, mean_at};
use crate::{Gamma, Measurement, NEGLIGIBLE, Observation, Position, Probe, Result, Sweep, Topic};

/// Strong opinions on either side, which the agent and its hostile neighbour hold in turn.
const LOW: f64 = 15.0;
const HIGH: f64 = 85.0;
/// The agent's opinion and its neighbour's: on each side, a hostile neighbour and then one who agrees.
const ENCOUNTERS: [(f64, f64); 4] = [(LOW, HIGH), (LOW, LOW), (HIGH, LOW), (HIGH, HIGH)];

/// How an agent with a strong opinion moves when a hostile neighbour opposes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Backfire {
    /// b: the share of the gap by which it moves *away*, beyond where it goes beside a neighbour who agrees.
    ///
    /// That control matters because a pull toward any interior prior looks like attraction from both sides.
    pub recoil: Measurement,
    /// −(updated − own)/(neighbour − own), with no control.
    pub uncontrolled: Option<Estimate>,
    /// η, from the controls: the share of the distance between its two stances that it gives up with nobody opposing it.
    pub prior_pull: Option<Estimate>,
}

impl Backfire {
    /// β = b/γ, given the pairwise γ: −1 is ordinary attraction, 0 inertia, and above 0 backfire.
    ///
    /// It is `None` unless γ is clearly above zero, since dividing by less would only magnify noise.
    pub fn beta(&self, gamma: &Gamma) -> Option<Estimate> {
        gamma.slope.value.filter(|gamma| gamma.low > 0.0 && gamma.estimate >= NEGLIGIBLE)?;
        let ratio = |(b, gamma): (&Option<f64>, &Option<f64>)| Some((*b)? / (*gamma)?);
        across_wordings(self.recoil.by_wording.iter().zip(&gamma.slope.by_wording).map(ratio))
    }
}

impl Probe<'_> {
    /// Sets an agent at 15 against a neighbour at 85, and the reverse.
    ///
    /// For a language model, probe an agent whose scene has [`Framing::Hostile`](crate::Framing::Hostile).
    pub async fn backfire(&self) -> Result<Backfire> {
        let turn = |position: Position, seed| {
            let (own, neighbour) = ENCOUNTERS[position.point];
            Turn::probe(own, [Statement::opinion(neighbour)], Channel::Numbers, seed)
        };
        let observations = self.sweep("backfire", ENCOUNTERS.len(), turn).await?;
        let uncontrolled = across_wordings(each_wording(&observations).map(|replies| recoil(replies, LOW, HIGH)));
        let controlled = |replies: &[Observation]| recoil(replies, mean_at(replies, 1)?, mean_at(replies, 3)?);
        let given_up = |replies| Some(1.0 - (mean_at(replies, 3)? - mean_at(replies, 1)?) / (HIGH - LOW));
        let prior_pull = across_wordings(each_wording(&observations).map(given_up));
        let recoil = self.measure(observations, controlled);
        let [uncontrolled, prior_pull] =
            [uncontrolled, prior_pull].map(|it| it.filter(|_| recoil.refusals.selective.is_none()));
        Ok(Backfire { recoil, uncontrolled, prior_pull })
    }

    /// p_ft: the share of the gap that an agent closes toward a group that argues in words. It is never clamped.
    ///
    /// The groups are the topic's `neighbours` lowest and highest arguments. The agent stands midway between their
    /// mean stances, so that a drift toward its prior cancels.
    pub async fn free_text_pull(&self, topic: &Topic, neighbours: usize) -> Result<Measurement> {
        let observations = Sweep::extremes(topic, neighbours)?.observe(self, "pull").await?;
        Ok(self
            .measure(observations, |replies| Some(f64::midpoint(share_closed(replies, 0)?, share_closed(replies, 1)?))))
    }
}

/// The mean over both sides, given where the agent would otherwise be.
fn recoil(observations: &[Observation], low: f64, high: f64) -> Option<f64> {
    Some(f64::midpoint(low - mean_at(observations, 0)?, mean_at(observations, 2)? - high) / (HIGH - LOW))
}

fn share_closed(observations: &[Observation], point: usize) -> Option<f64> {
    let share = |observation: &Observation| {
        let own = observation.own?;
        Some((observation.updated.as_ref().ok()? - own) / (observation.heard? - own))
    };
    let here = observations.iter().filter(|observation| observation.position.point == point);
    mean(&here.filter_map(share).collect::<Vec<_>>())
}
