//! Runs societies of a role, and keeps every opinion and every dropped run.

use opinion_dynamics::{Anchoring, Channel, Dropped, Model, Society, SocietyRun, simulate, spread};
use study_stats::{Estimate, mean, mean_interval};

use super::agents::Role;
use super::layout::{Cohort, Size};
use super::present::columns;
use crate::{Result, Section, TidyTable, row};

/// What the replicates of one cohort did.
pub(super) struct Outcome<'a> {
    pub cohort: &'a Cohort,
    /// One for each replicate.
    pub runs: Vec<Result<SocietyRun, Dropped>>,
}

impl<'a> Outcome<'a> {
    /// Runs every replicate of every cohort in lock-step, so that each round of them all is one batch.
    pub async fn of(role: Role<'_>, cohorts: &'a [Cohort], channel: Channel, rounds: usize) -> Result<Vec<Self>> {
        let with_own_draws = |society: &Society| {
            let seed = role.seed("society").child(channel.seed_label()).index(society.seed.value());
            Society { seed, ..society.clone() }
        };
        let societies: Vec<_> = cohorts.iter().flat_map(|cohort| &cohort.societies).map(with_own_draws).collect();
        let agent = role.agent(coupling_gain::Framing::Person)?;
        let runs = simulate(agent.as_ref(), &societies, channel, rounds).await?;
        let mut runs: Vec<_> = runs.complete.into_iter().map(Ok).chain(runs.dropped.into_iter().map(Err)).collect();
        runs.sort_by_key(|run| run.as_ref().map_or_else(|dropped| dropped.society, |run| run.society));
        let mut runs = runs.into_iter();
        let outcome = |cohort: &'a Cohort| Self { cohort, runs: runs.by_ref().take(cohort.societies.len()).collect() };
        Ok(cohorts.iter().map(outcome).collect())
    }

    pub fn complete(&self) -> impl Iterator<Item = &SocietyRun> {
        self.runs.iter().flatten()
    }

    /// How many runs are complete, and how many were dropped.
    pub fn counts(&self) -> (usize, usize) {
        let complete = self.complete().count();
        (complete, self.runs.len() - complete)
    }

    /// The mean over complete runs of a quantity that cannot be negative, with its t interval cut off at zero.
    pub fn mean_of(&self, quantity: impl Fn(&SocietyRun) -> Option<f64>) -> Option<Estimate> {
        let interval = mean_interval(&self.complete().filter_map(quantity).collect::<Vec<_>>()).ok()?;
        Some(Estimate { low: interval.low.max(0.0), ..interval })
    }

    /// The spread after so many rounds.
    pub fn spread_after(&self, round: usize) -> Option<Estimate> {
        let interval = self.mean_of(|run| Some(spread(run.opinions.get(round)?)))?;
        Some(Estimate { high: interval.high.min(100.0), ..interval })
    }

    pub fn final_spread(&self) -> Option<Estimate> {
        self.spread_after(self.complete().next()?.opinions.len() - 1)
    }

    pub fn initial_spread(&self) -> f64 {
        spread(&self.cohort.societies[0].starts)
    }

    pub fn final_spreads(&self) -> Vec<f64> {
        self.complete().map(SocietyRun::spread).collect()
    }
}

impl Cohort {
    /// The mean over replicates of a quantity of the final opinions, if a classical model were in the agents' place.
    pub fn forecast(
        &self,
        model: &Model,
        rounds: usize,
        quantity: impl Fn(&Society, &[f64]) -> Option<f64>,
    ) -> Option<f64> {
        let one = |society: &Society| quantity(society, &model.after(&society.network, &society.starts, rounds).ok()?);
        mean(&self.societies.iter().map(one).collect::<Option<Vec<_>>>()?)
    }

    /// The final spread of agents that average with this γ, if it is from 0 to 1.
    pub fn forecast_spread(&self, gamma: f64, anchoring: Anchoring, rounds: usize) -> Option<f64> {
        self.forecast(&Model::averaging(gamma, anchoring, 0.0, 0.0).ok()?, rounds, |_, finals| Some(spread(finals)))
    }
}

/// Every run and every opinion, as tidy tables.
pub(super) struct SocietyLog {
    runs: TidyTable,
    opinions: TidyTable,
}

impl SocietyLog {
    pub fn new(stem: &str) -> Self {
        let runs =
            "model persona network run complete initial_spread final_spread gap_retention failed_round failure raw";
        let opinions = "model persona network run round agent opinion speech";
        Self {
            runs: TidyTable::new(
                format!("{stem}-runs"),
                "One row for each society, complete or dropped",
                columns(runs),
            ),
            opinions: TidyTable::new(
                format!("{stem}-opinions"),
                "Every opinion in the complete runs",
                columns(opinions),
            ),
        }
    }

    /// Records a role's runs, and cautions if any were dropped.
    pub fn add(&mut self, section: &mut Section, role: Role<'_>, outcomes: &[Outcome<'_>]) {
        let (label, persona) = (role.who.label.as_str(), &role.persona.name);
        for outcome in outcomes {
            let network = &outcome.cohort.name;
            for (number, run) in (1_usize..).zip(&outcome.runs) {
                let (complete, dropped) = (run.as_ref().ok(), run.as_ref().err());
                self.runs.push(row![
                    label,
                    persona,
                    network,
                    number,
                    run.is_ok(),
                    outcome.initial_spread(),
                    complete.map(SocietyRun::spread),
                    complete.and_then(SocietyRun::gap_retention),
                    dropped.map(|dropped| dropped.round),
                    dropped.map(|dropped| &dropped.failure.reason),
                    dropped.and_then(|dropped| dropped.failure.raw.as_ref()),
                ]);
                let Some(run) = complete else { continue };
                for (round, opinions) in run.opinions.iter().enumerate() {
                    for (member, opinion) in opinions.iter().enumerate() {
                        let speech = run.speeches.get(round).and_then(|speeches| speeches[member].as_deref());
                        let agent = run.network.label(member);
                        self.opinions.push(row![label, persona, network, number, round, *agent, opinion, speech]);
                    }
                }
            }
        }
        let all = || outcomes.iter().flat_map(|outcome| &outcome.runs);
        if let Some(first) = all().find_map(|run| run.as_ref().err()) {
            let (dropped, total, reason) = (all().filter(|run| run.is_err()).count(), all().count(), &first.failure);
            let text = format!(
                "{dropped} of {total} runs of the {persona} persona were dropped whole after a failed turn (first: \
                 {reason}). If failures depend on opinions, the rest may not be typical."
            );
            section.caution(label, text);
        }
    }

    /// Adds the tables, and says how societies were run.
    pub fn finish(self, section: &mut Section, size: Size) {
        section.table(self.runs);
        section.table(self.opinions);
        section.method(format!(
            "Each society ran {} times for {} rounds, with its starting opinions shuffled. All members update at once, \
             from what their neighbours said in the round before, and each turn draws its wording and its reply. A run \
             with a failed turn is dropped whole. Spread is the highest opinion minus the lowest. Intervals are 95% t \
             intervals over complete runs, cut off at the ends of the scale.",
            size.replicates, size.rounds
        ));
    }
}
