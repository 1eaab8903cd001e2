use serde::Serialize;
use study_stats::{Alternative, Estimate, Seed, mean_interval, paired_t, welch_t};

use crate::society::simulate_into;
use crate::{Agent, Channel, Cohort, Dropped, RefusalTally, Refusals, Result, Society, SocietyRun, spread};

/// The runs of one cohort. Intervals are t intervals over the complete runs, cut off at the ends of the scale.
#[derive(Clone, Debug, Serialize)]
pub struct Replicates {
    /// The cohort's name.
    pub network: String,
    /// How many runs are complete.
    pub runs: usize,
    /// How many were dropped whole.
    pub dropped: usize,
    /// The spread that the first replicate starts with.
    pub initial_spread: f64,
    /// The spread after the last round.
    pub final_spread: Option<Estimate>,
    /// The spread after each round, from round 0.
    #[serde(skip)]
    pub spreads: Vec<Option<Estimate>>,
    /// The share of the gap between two blocks that is kept, on networks that have blocks.
    pub gap_retention: Option<Estimate>,
    /// Each replicate, in order.
    #[serde(skip)]
    pub each: Vec<Result<SocietyRun, Dropped>>,
}

impl Replicates {
    /// Runs the cohorts in lock-step, so that each round of them all is one batch, for as long as the first lasts.
    ///
    /// `seed` gives this agent its own draws. A cohort's runs do not depend on the others in the list.
    pub async fn run(
        agent: &dyn Agent,
        cohorts: &[Cohort],
        channel: Channel,
        seed: Seed,
    ) -> Result<(Vec<Self>, Refusals)> {
        Self::run_each(&[agent], cohorts, channel, seed).await
    }

    /// The same with one agent for each cohort in turn, as networks need that number their members differently.
    ///
    /// The last agent takes all the cohorts that are left.
    pub async fn run_each(
        agents: &[&dyn Agent],
        cohorts: &[Cohort],
        channel: Channel,
        seed: Seed,
    ) -> Result<(Vec<Self>, Refusals)> {
        let seed = seed.child(channel.seed_label());
        let own = |society: &Society| Society { seed: seed.index(society.seed.value()), ..society.clone() };
        let (rounds, memory) = cohorts.first().map_or((0, 0), |cohort| (cohort.rounds, cohort.memory));
        let (mut all, mut tally) = (Vec::new(), RefusalTally::default());
        for (at, agent) in agents.iter().enumerate().take(cohorts.len()) {
            let cohorts = if at + 1 == agents.len() { &cohorts[at..] } else { &cohorts[at..=at] };
            let societies: Vec<_> = cohorts.iter().flat_map(|cohort| &cohort.societies).map(own).collect();
            let runs = simulate_into(&mut tally, *agent, &societies, channel, rounds, memory).await?;
            let mut runs: Vec<_> = runs.complete.into_iter().map(Ok).chain(runs.dropped.into_iter().map(Err)).collect();
            runs.sort_by_key(|run| run.as_ref().map_or_else(|dropped| dropped.society, |run| run.society));
            let mut runs = runs.into_iter();
            let of = |one: &Cohort| Self::of(one, rounds, runs.by_ref().take(one.societies.len()).collect());
            all.extend(cohorts.iter().map(of));
        }
        Ok((all, tally.judge(false)))
    }

    fn of(cohort: &Cohort, rounds: usize, each: Vec<Result<SocietyRun, Dropped>>) -> Self {
        let mean_of = |quantity: &dyn Fn(&SocietyRun) -> Option<f64>, most: f64| {
            let interval = mean_interval(&each.iter().flatten().filter_map(quantity).collect::<Vec<_>>()).ok()?;
            Some(Estimate { low: interval.low.max(0.0), high: interval.high.min(most), ..interval })
        };
        let after = |round: usize| mean_of(&|run| Some(spread(&run.opinions[round])), 100.0);
        let runs = each.iter().flatten().count();
        Self {
            network: cohort.name.clone(),
            runs,
            dropped: each.len() - runs,
            initial_spread: cohort.societies.first().map_or(0.0, |society| spread(&society.starts)),
            final_spread: after(rounds),
            spreads: (0..=rounds).map(after).collect(),
            gap_retention: mean_of(&SocietyRun::gap_retention, f64::INFINITY),
            each,
        }
    }

    /// The complete runs.
    pub fn complete(&self) -> impl Iterator<Item = &SocietyRun> {
        self.each.iter().flatten()
    }

    /// A quantity in each run, with a gap for each that was dropped.
    pub fn repeats(&self, quantity: impl Fn(&SocietyRun) -> Option<f64>) -> study_stats::Repeats {
        study_stats::Repeats::new(self.each.iter().map(|run| quantity(run.as_ref().ok()?)), 1)
    }

    /// This final spread minus another, with Welch's interval.
    pub fn spread_beyond(&self, other: &Self) -> Option<Estimate> {
        let spreads = |of: &Self| of.complete().map(SocietyRun::spread).collect::<Vec<_>>();
        Some(welch_t(&spreads(self), &spreads(other), Alternative::TwoSided).ok()?.difference)
    }

    /// This gap retention minus that of another agent on the same cohort, paired over the replicates.
    pub fn retention_beyond(&self, other: &Self) -> Option<Estimate> {
        let kept = |run: &Result<SocietyRun, Dropped>| run.as_ref().ok()?.gap_retention();
        let pairs = self.each.iter().zip(&other.each).filter_map(|(this, other)| kept(this).zip(kept(other)));
        let (this, other): (Vec<f64>, Vec<f64>) = pairs.unzip();
        Some(paired_t(&this, &other, Alternative::TwoSided).ok()?.difference)
    }
}
