//! Simulations that ask the model about each situation when it first arises.

use std::collections::{BTreeMap, BTreeSet};

use netsim::{Rounding, Rule, SimulationError, Situation, TableRule};

use crate::rule::extremes;
use crate::{Chance, Condition, Decision, KernelError, Probe, Reading, Readout, Result, Scenario, Widen};

/// What an agent is told about its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counting {
    /// Their believing share as a count out of the prompts' peers, as in the paper: "3 of your 10 peers".
    Rounded(Rounding),
    /// The counts as they are: "2 of your 6 peers".
    True,
}

/// A situation as the model is told it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Asked {
    /// The position of the agent's condition.
    pub class: usize,
    /// What the agent decides.
    pub decision: Decision,
    /// All of its peers.
    pub peers: usize,
    /// Those who believe.
    pub believers: usize,
}

/// Agents whose chances are measured as a simulation needs them, and then remembered.
///
/// A prompt depends only on the situation, so this has the same distribution as one call for each decision, in a
/// wording and an order drawn at random. It never asks about a situation twice, or about one that does not arise.
///
/// ```
/// use belief_kernel::{Condition, Counting, Live, Planted, Probe, Prompts, Respondent};
/// use netsim::{Placement, Selection, Simulation};
/// use social_graph::Topology;
///
/// let planted = Planted::new(2.5, 0.0, 3.0)?;
/// let probe = Probe::new(Respondent::Planted(&planted), Prompts::default(), 0.into())?;
/// let mut live = Live::new(probe, vec![Condition::new("The lift is out of order.")], Counting::True);
///
/// let ring = Topology::ring(30, 6)?;
/// let simulation = Simulation::new(20).replicates(50).seeds(Selection::Count(3, Placement::Clustered));
/// let outcome = pollster::block_on(live.run(|rule| simulation.ignition(&ring, rule, 0.5)))?;
/// assert!(outcome.probability.low > 0.9);
/// assert!(live.readings().keys().all(|asked| asked.peers == 6));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Live<'a> {
    probe: Probe<'a>,
    conditions: Vec<Condition>,
    counting: Counting,
    readings: BTreeMap<Asked, Reading>,
}

impl<'a> Live<'a> {
    /// Agents under one condition, or under one for each class.
    pub fn new(probe: Probe<'a>, conditions: Vec<Condition>, counting: Counting) -> Self {
        Self { probe, conditions, counting, readings: BTreeMap::new() }
    }

    /// What has been asked so far, with its mean reading over wordings and orders.
    pub fn readings(&self) -> &BTreeMap<Asked, Reading> {
        &self.readings
    }

    /// Runs an experiment to its end. Each time it stops for want of answers, they are measured in one batch.
    ///
    /// A prompt that fails stops the run, since no chance can stand in for it. Readings that are sampled or only bounds
    /// widen the intervals as in [`simulate`](crate::simulate), which takes every count for the degrees that arise.
    pub async fn run<T: Widen>(&mut self, experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>) -> Result<T> {
        let mut outcome = loop {
            match experiment(self) {
                Err(SimulationError::Unmeasured(lacking)) => {
                    self.measure(lacking.into_iter().map(|question| self.asked_for(question)).collect()).await?;
                }
                finished => break finished?,
            }
        };
        if self.readings.values().any(|reading| reading.chance.readout() != Readout::Exact) {
            let (least, most) = (self.run_extreme(0, &experiment).await?, self.run_extreme(1, &experiment).await?);
            outcome.widen(&least, &most)?;
        }
        Ok(outcome)
    }

    async fn run_extreme<T>(
        &mut self,
        end: usize,
        experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
    ) -> Result<T> {
        let mut lacking = Vec::new();
        loop {
            // An extreme rule draws on every count, and on retention wherever any agent has faced that decision.
            let seen: Vec<Asked> = self.readings.keys().copied().chain(lacking).collect();
            let retains = seen.iter().any(|asked| asked.decision == Decision::Retain);
            let decisions = &[Decision::Adopt, Decision::Retain][..=usize::from(retains)];
            let rows: BTreeSet<_> = seen.iter().map(|asked| (asked.class, asked.peers)).collect();
            let row = |(class, peers), decision| {
                (0..=peers).map(move |believers| Asked { class, decision, peers, believers })
            };
            let wanted = rows.iter().flat_map(|&key| decisions.iter().flat_map(move |&decision| row(key, decision)));
            let unasked: BTreeSet<_> = wanted.filter(|asked| !self.readings.contains_key(asked)).collect();
            if !unasked.is_empty() {
                self.measure(unasked).await?;
            }

            let chances =
                |key, decision| row(key, decision).map(|asked| self.readings[&asked].chance).collect::<Vec<_>>();
            let rule_of = |key| {
                let retain = retains.then(|| chances(key, Decision::Retain));
                extremes(&chances(key, Decision::Adopt), retain.as_deref(), self.rounding())[end].clone()
            };
            let rules = rows.iter().map(|&key| (key, rule_of(key))).collect();
            match experiment(&Extreme { live: self, rules, retains }) {
                Err(SimulationError::Unmeasured(questions)) => {
                    lacking = questions.into_iter().map(|question| self.asked_for(question)).collect();
                    self.check_new(&lacking.iter().copied().collect())?;
                }
                finished => return Ok(finished?),
            }
        }
    }

    async fn measure(&mut self, unasked: BTreeSet<Asked>) -> Result<()> {
        self.check_new(&unasked)?;
        let question = |&Asked { class, decision, peers, believers }| Scenario {
            condition: &self.conditions[class],
            decision,
            believers,
            peers,
        };
        let questions: Vec<_> = unasked.iter().map(question).collect();
        let answers = self.probe.ask(&questions).await?;
        for (asked, readings) in unasked.into_iter().zip(answers) {
            let unmeasured =
                |cause| KernelError::Unmeasured { claim: self.conditions[asked.class].claim.clone(), cause };
            let readings: Vec<Reading> = readings.into_iter().collect::<Result<_, _>>().map_err(|failure| {
                unmeasured(format!("with {} of {} peers believing, {failure}", asked.believers, asked.peers))
            })?;
            let chance = Chance::mean(&readings.iter().map(|reading| reading.chance).collect::<Vec<_>>());
            let answer_mass = readings.iter().map(|reading| reading.answer_mass).sum::<f64>() / readings.len() as f64;
            self.readings.extend(chance.map(|chance| (asked, Reading { chance, answer_mass })));
        }
        Ok(())
    }

    /// An experiment that lacks answers from some other rule would otherwise be run again for ever.
    fn check_new(&self, wanted: &BTreeSet<Asked>) -> Result<()> {
        let is_ours = wanted.iter().all(|asked| asked.class < self.conditions.len());
        if is_ours && wanted.iter().any(|asked| !self.readings.contains_key(asked)) {
            return Ok(());
        }
        Err(SimulationError::Setting("the experiment lacks answers that these live agents cannot give".into()).into())
    }

    fn asked_for(&self, question: netsim::Question) -> Asked {
        self.asked(question.decision, question.situation)
    }

    fn asked(&self, decision: Decision, situation: Situation) -> Asked {
        let class = if self.conditions.len() == 1 { 0 } else { situation.class };
        let peers = if self.counting == Counting::True { situation.degree } else { self.probe.prompts().peers };
        Asked { class, decision, peers, believers: self.rounding().count_out_of(peers, situation) }
    }

    fn rounding(&self) -> Rounding {
        if let Counting::Rounded(rounding) = self.counting { rounding } else { Rounding::default() }
    }

    fn chance(&self, decision: Decision, situation: Situation) -> Option<f64> {
        Some(self.readings.get(&self.asked(decision, situation))?.chance.estimate())
    }
}

/// The estimates measured so far.
impl Rule for Live<'_> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.chance(Decision::Adopt, situation)
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.chance(Decision::Retain, situation)
    }

    fn class_count(&self) -> Option<usize> {
        Some(self.conditions.len()).filter(|&classes| classes != 1)
    }
}

/// One of the two extreme rules, for each class and number of peers that has been measured in full.
struct Extreme<'a> {
    live: &'a Live<'a>,
    rules: BTreeMap<(usize, usize), TableRule>,
    retains: bool,
}

impl Extreme<'_> {
    fn rule(&self, situation: Situation) -> Option<&TableRule> {
        let Asked { class, peers, .. } = self.live.asked(Decision::Adopt, situation);
        self.rules.get(&(class, peers))
    }
}

impl Rule for Extreme<'_> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.rule(situation)?.adopt(situation)
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.rule(situation).filter(|_| self.retains)?.retain(situation)
    }

    fn class_count(&self) -> Option<usize> {
        self.live.class_count()
    }
}
