//! Simulations that ask the model about each situation when it first arises.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use netsim::{Rounding, Rule, SimulationError, Situation, Variants};

use crate::rule::extremes;
use crate::{Chance, Condition, Decision, KernelError, Probe, Prompts, Reading, Readout, Result, Scenario, Widen};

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
/// A prompt depends only on the situation, so this has the same distribution as one call for each decision, in an order
/// drawn at random. Replicates take the wordings in turn. It asks about each situation that arises, once.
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
    /// Each with the classes that it answers for. All have the same peers and wordings.
    probes: Vec<(Probe<'a>, Range<usize>)>,
    conditions: Vec<Condition>,
    counting: Counting,
    readings: BTreeMap<Asked, Reading>,
    by_wording: BTreeMap<Asked, Vec<Chance>>,
    averaged: bool,
}

impl<'a> Live<'a> {
    /// Agents under one condition, or under one for each class.
    pub fn new(probe: Probe<'a>, conditions: Vec<Condition>, counting: Counting) -> Self {
        let probes = vec![(probe, 0..conditions.len())];
        Self { probes, conditions, counting, readings: BTreeMap::new(), by_wording: BTreeMap::new(), averaged: false }
    }

    /// Adds classes for which another respondent answers, about as many peers and in the same wordings.
    pub fn and(mut self, probe: Probe<'a>, conditions: Vec<Condition>) -> Result<Self> {
        let (ours, theirs) = (self.prompts(), probe.prompts());
        if (ours.peers, &ours.wordings) != (theirs.peers, &theirs.wordings) {
            let problem = "the agents of one population need the same peers and wordings";
            return Err(SimulationError::Setting(problem.into()).into());
        }
        let first = self.conditions.len();
        self.conditions.extend(conditions);
        self.probes.push((probe, first..self.conditions.len()));
        Ok(self)
    }

    fn prompts(&self) -> &Prompts {
        self.probes[0].0.prompts()
    }

    /// Whether to use the mean over wordings, as [`Kernel::averaged`](crate::Kernel::averaged) does.
    #[must_use]
    pub fn averaged(self, averaged: bool) -> Self {
        Self { averaged, ..self }
    }

    /// The chance in each wording of what has been asked so far, unless the wordings are averaged or all agree.
    pub fn by_wording(&self) -> Option<&BTreeMap<Asked, Vec<Chance>>> {
        let differ = self.by_wording.values().any(|chances| chances.iter().any(|chance| *chance != chances[0]));
        (differ && !self.averaged).then_some(&self.by_wording)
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
            let known = self.variants().into_iter().map(|chances| Known {
                live: self,
                chances: chances.into_iter().map(|(asked, chance)| (asked, chance.estimate())).collect(),
            });
            match experiment(&Variants(known.collect())) {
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

            let variants = self.variants();
            let known = variants.iter().map(|measured| {
                let of = |key, decision| row(key, decision).map(|asked| measured[&asked]).collect::<Vec<_>>();
                let mut chances = BTreeMap::new();
                for &key in &rows {
                    let retention = retains.then(|| of(key, Decision::Retain));
                    let (adopt, retain) =
                        extremes(&of(key, Decision::Adopt), retention.as_deref(), variants.len())[end].clone();
                    chances.extend(row(key, Decision::Adopt).zip(adopt));
                    chances.extend(row(key, Decision::Retain).zip(retain.into_iter().flatten()));
                }
                Known { live: self, chances }
            });
            match experiment(&Variants(known.collect())) {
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
        let mut answers = Vec::new();
        for (probe, classes) in &self.probes {
            let questions: Vec<_> = unasked.iter().filter(|it| classes.contains(&it.class)).map(question).collect();
            if !questions.is_empty() {
                let orders = probe.prompts().orders.len();
                answers.extend(probe.ask(&questions).await?.into_iter().map(|readings| (readings, orders)));
            }
        }
        for (asked, (readings, orders)) in unasked.into_iter().zip(answers) {
            let unmeasured =
                |cause| KernelError::Unmeasured { claim: self.conditions[asked.class].claim.clone(), cause };
            let readings: Vec<Reading> = readings.into_iter().collect::<Result<_, _>>().map_err(|failure| {
                unmeasured(format!("with {} of {} peers believing, {failure}", asked.believers, asked.peers))
            })?;
            let chance = Chance::mean(&readings.iter().map(|reading| reading.chance).collect::<Vec<_>>());
            let answer_mass = readings.iter().map(|reading| reading.answer_mass).sum::<f64>() / readings.len() as f64;
            let mean = |orders: &[Reading]| Chance::mean(&orders.iter().map(|it| it.chance).collect::<Vec<_>>());
            self.by_wording.insert(asked, readings.chunks(orders).filter_map(mean).collect());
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
        let peers = if self.counting == Counting::True { situation.degree } else { self.prompts().peers };
        Asked { class, decision, peers, believers: self.rounding().count_out_of(peers, situation) }
    }

    fn rounding(&self) -> Rounding {
        if let Counting::Rounded(rounding) = self.counting { rounding } else { Rounding::default() }
    }

    /// What has been measured so far: in each wording, or else on average.
    fn variants(&self) -> Vec<BTreeMap<Asked, Chance>> {
        let Some(all) = self.by_wording() else {
            return vec![self.readings.iter().map(|(&asked, reading)| (asked, reading.chance)).collect()];
        };
        let wording = |at: usize| all.iter().map(|(&asked, chances)| (asked, chances[at])).collect();
        (0..self.prompts().wordings.len()).map(wording).collect()
    }
}

/// The chances that are known so far, as a rule.
struct Known<'a> {
    live: &'a Live<'a>,
    chances: BTreeMap<Asked, f64>,
}

impl Rule for Known<'_> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.chances.get(&self.live.asked(Decision::Adopt, situation)).copied()
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.chances.get(&self.live.asked(Decision::Retain, situation)).copied()
    }

    fn class_count(&self) -> Option<usize> {
        Some(self.live.conditions.len()).filter(|&classes| classes != 1)
    }
}
