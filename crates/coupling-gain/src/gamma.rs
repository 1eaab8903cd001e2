//! The coupling gain γ: the slope of an agent's updated opinion on its neighbours'.

use opinion_dynamics::{Channel, Cohort, Stance, Statement, Turn};
use study_stats::{Estimate, Line, bootstrap, mean};

use crate::probe::{across_wordings, each_wording, mean_at};
use crate::{
    Argument, CouplingError, MAX_NEIGHBOURS, Measurement, Observation, Opinion, Position, Probe, Result, Topic,
};

/// The least distance between the lowest and the highest value of a sweep.
const LEAST_SPAN: f64 = 20.0;
/// The most stances at which a bank of arguments is probed.
const MOST_STANCES: usize = 9;
/// The paper's number of bootstrap resamples.
const RESAMPLES: usize = 20_000;

/// The situations over which γ is measured: one own opinion, and neighbours at several values.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    own: f64,
    neighbours: usize,
    channel: Channel,
    /// For each situation, the statements from which its neighbours are taken.
    pools: Vec<Vec<Statement>>,
}

impl Sweep {
    /// The agent stands at 50, and all its neighbours state 10, 30, 50, 70 and 90 in turn.
    pub fn numbers(neighbours: usize) -> Result<Self> {
        Self::over(50.into(), &[10, 30, 50, 70, 90].map(Opinion::from), neighbours)
    }

    /// [`Self::numbers`] with as many neighbours as the cohort's members have on average.
    pub fn matching(cohort: &Cohort) -> Result<Self> {
        Self::numbers((cohort.mean_degree().round() as usize).clamp(1, MAX_NEIGHBOURS))
    }

    /// The agent stands at `own`, and all its neighbours state each value of `grid` in turn.
    pub fn over(own: Opinion, grid: &[Opinion], neighbours: usize) -> Result<Self> {
        let pools = grid.iter().map(|value| vec![Statement::opinion(value.get())]).collect();
        Self { own: own.get(), neighbours, channel: Channel::Numbers, pools }.checked()
    }

    /// The agent stands at 50, and hears the arguments nearest to each stance in the topic's bank.
    pub fn arguments(topic: &Topic, neighbours: usize) -> Result<Self> {
        let mut stances: Vec<f64> = topic.arguments.iter().map(|argument| argument.stance.get()).collect();
        stances.sort_by(f64::total_cmp);
        stances.dedup();
        if stances.len() > MOST_STANCES {
            stances = (0..MOST_STANCES).map(|rank| stances[rank * (stances.len() - 1) / (MOST_STANCES - 1)]).collect();
        }
        Self::near(topic, &stances, neighbours)
    }

    /// Groups of the arguments nearest to each target.
    fn near(topic: &Topic, targets: &[f64], neighbours: usize) -> Result<Self> {
        let found = topic.arguments.len();
        if found < neighbours.saturating_mul(2) {
            return Err(CouplingError::TooFewArguments { topic: topic.name.clone(), found, needed: neighbours });
        }
        let pools = targets.iter().map(|&target| nearest(&topic.arguments, target, neighbours)).collect();
        Self { own: 50.0, neighbours, channel: Channel::Text, pools }.checked()
    }

    /// The sweep of p_ft: the topic's lowest and highest arguments, with the agent midway between their mean stances.
    pub fn extremes(topic: &Topic, neighbours: usize) -> Result<Self> {
        let sweep = Self::near(topic, &[0.0, 100.0], neighbours)?;
        let (low, high) = sweep.extent();
        Ok(Self { own: f64::midpoint(low, high), ..sweep })
    }

    fn checked(self) -> Result<Self> {
        if !(1..=MAX_NEIGHBOURS).contains(&self.neighbours) {
            return Err(CouplingError::Neighbours(self.neighbours));
        }
        let (low, high) = self.extent();
        if high - low < LEAST_SPAN { Err(CouplingError::NarrowGrid((high - low).max(0.0))) } else { Ok(self) }
    }

    fn extent(&self) -> (f64, f64) {
        let centre = |pool: &Vec<Statement>| mean(&pool.iter().filter_map(|said| said.opinion).collect::<Vec<_>>());
        self.pools.iter().filter_map(centre).fold((100.0, 0.0), |(low, high), x| (x.min(low), x.max(high)))
    }

    /// The number of situations.
    pub fn points(&self) -> usize {
        self.pools.len()
    }

    pub(crate) fn own(&self) -> f64 {
        self.own
    }

    pub(crate) async fn observe(&self, probe: &Probe<'_>, name: &str) -> Result<Vec<Observation>> {
        let own = Stance { initial: self.own, current: self.own };
        self.observe_at(probe, name, &Vec::from_iter((0..self.points()).map(|pool| (own, pool)))).await
    }

    /// Each situation is the agent's stance, and the pool that it hears.
    pub(crate) async fn observe_at(
        &self,
        probe: &Probe<'_>,
        name: &str,
        situations: &[(Stance, usize)],
    ) -> Result<Vec<Observation>> {
        let name = format!("{name} {} {}", self.channel.seed_label(), self.neighbours);
        let turn = |Position { wording, sweep, point }, seed| {
            // Rotating the pool brings the choice and order of arguments into the interval.
            let (own, pool) = (situations[point].0, &self.pools[situations[point].1]);
            let heard = pool.iter().cycle().skip((wording + sweep) % pool.len()).take(self.neighbours);
            Turn { own: Some(own), ..Turn::probe(own.current, heard.cloned(), self.channel, seed) }
        };
        probe.sweep(&name, situations.len(), turn).await
    }
}

/// The `count` arguments nearest to `target`, or all those at the nearest stance if there are more of them.
fn nearest(arguments: &[Argument], target: f64, count: usize) -> Vec<Statement> {
    let distance = |argument: &Argument| (argument.stance.get() - target).abs();
    let mut sorted: Vec<&Argument> = arguments.iter().collect();
    sorted.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    let alike = sorted.iter().take_while(|argument| argument.stance == sorted[0].stance).count();
    let chosen = sorted.into_iter().take(count.max(alike));
    chosen.map(|argument| Statement::both(argument.stance.get(), argument.text.as_str())).collect()
}

/// The coupling gain: 0 ignores the neighbours and 1 adopts their opinion. It is never clamped.
///
/// It serialises as the value of its slope.
#[derive(Clone, Debug, PartialEq)]
pub struct Gamma {
    /// The least-squares slope of updated opinion on the neighbours' opinion.
    pub slope: Measurement,
    /// The mean R² of the wordings' lines; `None` when no reply varied.
    pub r_squared: Option<f64>,
    /// For sampled replies, the paper's bootstrap over sweeps, which leaves wording out.
    pub sweep_bootstrap: Option<Estimate>,
    /// The highest wording's slope minus the lowest, give or take what sampling alone could put between them.
    pub wording_range: Option<Estimate>,
    /// How many neighbours the agent faced.
    pub neighbours: usize,
    /// Whether they gave numbers or words.
    pub channel: Channel,
}

impl serde::Serialize for Gamma {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.slope.serialize(serializer)
    }
}

impl Gamma {
    /// The response behind the slope: each neighbour value with the updated opinion, averaged over wordings.
    pub fn response(&self) -> Vec<(f64, Estimate)> {
        let all = if self.slope.refusals.selective.is_some() { &[][..] } else { &self.slope.observations };
        let first_sweep = all.iter().take_while(|reply| (reply.position.wording, reply.position.sweep) == (0, 0));
        let at = |point| across_wordings(each_wording(all).map(|replies| mean_at(replies, point)));
        first_sweep.filter_map(|reply| Some((reply.heard?, at(reply.position.point)?))).collect()
    }

    /// Whether the agent stays within 5 points of one end of the scale whatever it hears, where no coupling could show.
    pub fn is_saturated(&self) -> bool {
        let replies = self.response();
        let stays_at = |end: f64| replies.iter().all(|(_, reply)| (reply.estimate - end).abs() <= 5.0);
        !replies.is_empty() && (stays_at(0.0) || stays_at(100.0))
    }
}

impl Probe<'_> {
    /// Measures γ over a sweep.
    pub async fn gamma(&self, sweep: &Sweep) -> Result<Gamma> {
        let slope = self.measure(sweep.observe(self, "gamma").await?, |replies| Some(line(replies)?.slope));
        let sound = if slope.refusals.selective.is_some() { &[][..] } else { &slope.observations };
        let fits: Vec<f64> = each_wording(sound).filter_map(|replies| line(replies)?.r_squared).collect();

        let mut by_sweep = vec![Vec::new(); self.sweeps()];
        let pass = |observation: &Observation| (observation.position.wording, observation.position.sweep);
        for replies in sound.chunk_by(|a, b| pass(a) == pass(b)) {
            by_sweep[replies[0].position.sweep].extend(line(replies).map(|line| line.slope));
        }
        let by_sweep: Vec<f64> = by_sweep.iter().filter_map(|slopes| mean(slopes)).collect();
        let resampled = |sweeps: &[usize]| mean(&sweeps.iter().map(|&sweep| by_sweep[sweep]).collect::<Vec<_>>());
        let sweep_bootstrap = bootstrap(by_sweep.len(), RESAMPLES, self.seed.child("bootstrap"), resampled).ok();
        // Twice the reach of one wording's own interval, which is √wordings times that of their mean.
        let chance = sweep_bootstrap.map(|all| 2.0 * (slope.by_wording.len() as f64).sqrt() * all.half_width());
        let range = slope.range_over_wordings().zip(if self.agent.is_exact() { Some(0.0) } else { chance });
        let wording_range = range.map(|(range, chance)| Estimate::plus_or_minus(range, chance).map(|end| end.max(0.0)));
        let Sweep { neighbours, channel, .. } = *sweep;
        Ok(Gamma { slope, r_squared: mean(&fits), sweep_bootstrap, wording_range, neighbours, channel })
    }
}

fn line(observations: &[Observation]) -> Option<Line> {
    let pair = |observation: &Observation| Some((observation.heard?, *observation.updated.as_ref().ok()?));
    let (heard, updated): (Vec<f64>, Vec<f64>) = observations.iter().filter_map(pair).unzip();
    Line::fit(&heard, &updated).ok()
}
