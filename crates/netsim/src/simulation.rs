use std::sync::Arc;

use serde::{Deserialize, Serialize};
use study_stats::Seed;

use crate::error::{check_count, require};
use crate::members::{Groups, Roles};
use crate::{Result, Selection, selection};

/// The most steps in a run.
pub const MAX_STEPS: usize = 1_000_000;
/// The most replicates in a simulation.
pub const MAX_REPLICATES: usize = 10_000_000;
/// The most agent updates in a simulation, which is agents × steps × replicates. So many take hours.
pub const MAX_UPDATES: f64 = 1e13;
/// The most values that a simulation keeps of one kind, such as adoption times, over all replicates.
pub const MAX_RECORDED: usize = 50_000_000;

/// The order in which agents decide. Under both, each agent decides once in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// All at once, on what their neighbours believed before the step.
    #[default]
    Synchronous,
    /// One at a time, in a fresh random order each step, on what their neighbours believe by then.
    RandomSequential,
}

serde_plain::derive_display_from_serialize!(Schedule);
serde_plain::derive_fromstr_from_deserialize!(Schedule);

/// What a rule's probabilities describe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Randomness {
    /// An independent trial at every step. Any chance above zero succeeds in the end, so the horizon matters.
    #[default]
    RepeatedTrials,
    /// A spread of thresholds: each agent draws one uniform number for the whole run, and believes whenever the rule's
    /// chance exceeds it. Waiting longer in the same situation changes nothing.
    PersistentThresholds,
}

serde_plain::derive_display_from_serialize!(Randomness);
serde_plain::derive_fromstr_from_deserialize!(Randomness);

/// The settings that every experiment shares. They are checked against the network when an experiment starts.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Simulation {
    pub(crate) steps: usize,
    pub(crate) replicates: usize,
    pub(crate) seed: Seed,
    pub(crate) seeds: Selection,
    pub(crate) zealots: Selection,
    pub(crate) schedule: Schedule,
    pub(crate) chance: Randomness,
    pub(crate) retention: bool,
    pub(crate) classes: Option<Arc<[u32]>>,
    pub(crate) roles: Arc<Roles>,
    pub(crate) seed_pool: Option<Arc<[bool]>>,
    pub(crate) groups: Option<Arc<Groups>>,
    pub(crate) networks: bool,
    pub(crate) trajectories: bool,
    pub(crate) adoption_times: bool,
}

impl Simulation {
    /// One synchronous run of `steps` steps, in which nobody believes at first and nobody abandons the belief.
    ///
    /// There is no default horizon and no early stop, because a quiet step is not convergence.
    pub fn new(steps: usize) -> Self {
        Self {
            steps,
            replicates: 1,
            seed: Seed::default(),
            seeds: Selection::NOBODY,
            zealots: Selection::NOBODY,
            schedule: Schedule::default(),
            chance: Randomness::default(),
            retention: false,
            classes: None,
            roles: Arc::default(),
            seed_pool: None,
            groups: None,
            networks: false,
            trajectories: false,
            adoption_times: false,
        }
    }

    /// The number of independent runs. Asking for more leaves the first ones as they were.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// The seed of all random draws.
    pub fn random_seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// The agents who believe at the start.
    pub fn seeds(self, seeds: Selection) -> Self {
        Self { seeds, ..self }
    }

    /// The agents who believe throughout. They count as believers in every fraction.
    pub fn zealots(self, zealots: Selection) -> Self {
        Self { zealots, ..self }
    }

    /// The order in which agents decide.
    pub fn schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// What the rule's probabilities describe.
    pub fn chance(self, chance: Randomness) -> Self {
        Self { chance, ..self }
    }

    /// Whether believers may abandon the belief, by [`Rule::retain`](crate::Rule::retain).
    pub fn retention(self, retention: bool) -> Self {
        Self { retention, ..self }
    }

    /// Each agent's class, in place of its block. Give every agent its own class for a rule per agent.
    pub fn classes(self, classes: Vec<u32>) -> Self {
        Self { classes: Some(classes.into()), ..self }
    }

    /// Whether to measure the size, clustering and connectedness of the networks that replicates run on.
    pub fn record_networks(self, networks: bool) -> Self {
        Self { networks, ..self }
    }

    /// Whether to keep every replicate's trajectory. Their mean is always kept.
    pub fn record_trajectories(self, trajectories: bool) -> Self {
        Self { trajectories, ..self }
    }

    /// Whether to keep the step at which each agent first believed.
    pub fn record_adoption_times(self, adoption_times: bool) -> Self {
        Self { adoption_times, ..self }
    }

    /// Checks the settings for a population of `nodes`, as every experiment does first.
    pub fn check(&self, nodes: usize) -> Result<()> {
        check_count("the number of steps", self.steps, 0..=MAX_STEPS)?;
        check_count("the number of replicates", self.replicates, 1..=MAX_REPLICATES)?;
        self.check_updates(nodes, 1)?;
        self.check_recorded("trajectory points", if self.trajectories { self.steps + 1 } else { 0 })?;
        self.check_recorded("adoption times", if self.adoption_times { nodes } else { 0 })?;
        self.check_members(nodes)?;
        selection::check(self, nodes)
    }

    /// Checks the work of taking the steps `times` over in each replicate.
    pub(crate) fn check_updates(&self, nodes: usize, times: usize) -> Result<()> {
        let updates: f64 = [nodes, self.steps, times, self.replicates].map(|count| count as f64).iter().product();
        require(updates <= MAX_UPDATES, || {
            format!("{updates:.1e} agent updates are past the limit of {MAX_UPDATES:e}; use fewer steps or replicates")
        })
    }

    pub(crate) fn check_recorded(&self, what: &str, per_replicate: usize) -> Result<()> {
        let total = per_replicate.saturating_mul(self.replicates);
        require(total <= MAX_RECORDED, || {
            format!("keeping {total} {what} is past the limit of {MAX_RECORDED}; use fewer replicates")
        })
    }

    pub(crate) fn check_intervals(&self) -> Result<()> {
        require(self.replicates >= 2, || "an interval needs at least 2 replicates".into())
    }
}
