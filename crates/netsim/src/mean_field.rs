//! The large, well-mixed limit of a cascade.

use std::collections::BTreeMap;

use serde::Serialize;
use social_graph::Graph;

use crate::error::{check_fraction, pool, require};
use crate::plan::check_classes;
use crate::{Decision, Question, Result, Role, Rule, Simulation, SimulationError, Situation};

/// Fixed points are bracketed on this many intervals, so two that are closer than one interval can be missed.
const GRID: usize = 2000;
const BISECTIONS: usize = 50;
/// A drift smaller than this is rounding error.
const NO_DRIFT: f64 = 1e-12;

/// A state that the mean-field dynamics leave unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FixedPoint {
    /// The believing share of all agents.
    pub fraction: f64,
    /// The chance that a neighbour believes. It differs from `fraction` only when degrees differ.
    pub exposure: f64,
    /// Whether the drift on both sides leads back to it.
    pub stable: bool,
}

/// A population with a network's degrees and blocks, in which each neighbour believes independently with one chance,
/// the *exposure*. It leaves out clustering and chance fluctuations. Two stable fixed points mean bistability.
///
/// ```
/// use netsim::{MeanField, TableRule};
/// use social_graph::Topology;
///
/// // Everyone follows the majority of four neighbours, and tosses a coin on a tie.
/// let majority = vec![0.0, 0.0, 0.5, 1.0, 1.0];
/// let rule = TableRule::new(majority.clone(), Some(majority))?;
/// let field = MeanField::with_retention(&Topology::ring(30, 4)?.generate(0.into()), &rule)?;
/// let stable: Vec<bool> = field.fixed_points().iter().map(|point| point.stable).collect();
/// assert_eq!(stable, [true, false, true]);
/// assert!((field.critical_seed_fraction(0.9).unwrap() - 0.5).abs() < 1e-9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct MeanField {
    groups: Vec<Group>,
    /// The agents who may be seeds.
    open: Shares,
    /// Those who always believe by their roles.
    zealots: Shares,
    /// Those who believe at the start by their roles.
    believers: Shares,
    /// The share of the open agents who always believe.
    committed: f64,
    reversible: bool,
}

/// A share of all agents, and a share of all influence.
type Shares = (f64, f64);

/// The agents of one class and degree who can change, and who all may be seeds or all may not.
#[derive(Clone, Debug)]
struct Group {
    is_open: bool,
    share_of_agents: f64,
    share_of_influence: f64,
    /// For each number of believing neighbours: the log of its binomial coefficient, and the chances to adopt and to
    /// abandon.
    terms: Vec<[f64; 3]>,
}

impl MeanField {
    /// Repeated trials with retention: agents adopt and abandon until the two flows balance.
    ///
    /// Without abandonment, repeated trials convert everyone in the end, and 1 is the only stable point.
    pub fn with_retention(graph: &Graph, rule: &dyn Rule) -> Result<Self> {
        Self::of(&Simulation::new(0).retention(true), graph, rule)
    }

    /// [Persistent thresholds](crate::Randomness::PersistentThresholds) without retention, after Gleeson and Cahalane
    /// (2007). Give the seeds to [`MeanField::committed`]; the cascade then stops at the lowest fixed point.
    pub fn with_thresholds(graph: &Graph, rule: &dyn Rule) -> Result<Self> {
        Self::of(&Simulation::new(0), graph, rule)
    }

    /// Sets the share of randomly placed agents who always believe: zealots, or seeds where nobody abandons.
    ///
    /// It is a share of the agents who may be seeds.
    pub fn committed(self, fraction: f64) -> Result<Self> {
        check_fraction("the committed fraction", fraction)?;
        Ok(Self { committed: fraction, ..self })
    }

    /// The fixed points, in ascending order. If a whole range is at rest, only its ends are given, as not stable.
    pub fn fixed_points(&self) -> Vec<FixedPoint> {
        let at = |step: usize| step as f64 / GRID as f64;
        let sign = |drift: f64| i8::from(drift > NO_DRIFT) - i8::from(drift < -NO_DRIFT);
        let signs: Vec<i8> = (0..=GRID).map(|step| sign(self.drift(at(step)))).collect();
        let point = |exposure, stable| FixedPoint { fraction: self.respond(exposure).0, exposure, stable };
        let mut points = Vec::new();
        for (step, &here) in signs.iter().enumerate() {
            let (below, above) = (step.checked_sub(1).map(|below| signs[below]), signs.get(step + 1).copied());
            if here == 0 && (below.unwrap_or(1) != 0 || above.unwrap_or(1) != 0) {
                points.push(point(at(step), below.unwrap_or(1) > 0 && above.unwrap_or(-1) < 0));
            } else if here != 0 && above == Some(-here) {
                let is_past = |exposure| (self.drift(exposure) > 0.0) != (here > 0);
                points.push(point(bisect(at(step), at(step + 1), is_past), here > 0));
            }
        }
        points
    }

    /// Whether there is more than one stable fixed point.
    pub fn is_bistable(&self) -> bool {
        self.fixed_points().iter().filter(|point| point.stable).count() > 1
    }

    /// The smallest share of random seeds, beyond the committed, that leads to a believing share of at least `cutoff`,
    /// or `None` if none does.
    ///
    /// With retention it is the distance to the unstable point below, which is approximate when degrees or classes differ.
    pub fn critical_seed_fraction(&self, cutoff: f64) -> Option<f64> {
        if self.reversible {
            let points = self.fixed_points();
            let target = points.iter().position(|point| point.stable && point.fraction >= cutoff)?;
            let barrier = target.checked_sub(1).map_or(0.0, |below| points[below].exposure);
            let lacking = barrier - self.believers.1 - self.committed * self.open.1;
            let seeded = if lacking > 0.0 { lacking / self.open.1 } else { 0.0 };
            return (seeded <= 1.0).then_some(seeded * self.open.0);
        }
        // Seeds only rescale the response, so it is computed once. The cascade stops where its drift first ends.
        let exposures = (0..=GRID).map(|step| step as f64 / GRID as f64);
        let responses: Vec<_> = exposures.map(|exposure| (exposure, self.free_response(exposure))).collect();
        let ignites = |committed: f64| {
            let seeded = responses.iter().map(|&(exposure, free)| (exposure, self.with_committed(committed, free)));
            let mut stops = seeded.filter(|(exposure, response)| response.1 <= exposure + NO_DRIFT);
            stops.next().is_some_and(|(_, response)| response.0 >= cutoff - NO_DRIFT)
        };
        if ignites(self.committed) {
            return Some(0.0);
        }
        ignites(1.0).then(|| (bisect(self.committed, 1.0, ignites) - self.committed) * self.open.0)
    }

    /// The mean field of a simulation's classes and roles, whose seeds come from those who may be seeds there.
    ///
    /// It is [`MeanField::with_retention`] if the simulation has retention, and else [`MeanField::with_thresholds`].
    pub fn of(simulation: &Simulation, graph: &Graph, rule: &dyn Rule) -> Result<Self> {
        require(graph.edge_count() > 0, || "a mean field needs a network with edges".into())?;
        simulation.check_members(graph.node_count())?;
        let (classes, reversible) = (simulation.classes.as_deref().or(graph.blocks()), simulation.retention);
        check_classes(rule, classes)?;
        let audience = graph.reversed();
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        let [mut all, mut open, mut zealots, mut believers] = [(0, 0); 4];
        for node in 0..graph.node_count() {
            let add = |count: &mut (usize, usize), is_one: bool| {
                *count = (count.0 + usize::from(is_one), count.1 + usize::from(is_one) * audience.degree(node));
            };
            let (role, is_open) = (simulation.role(node), simulation.may_seed(node));
            let stays = role.is_committed() || (role == Role::Believer && !reversible);
            add(&mut all, true);
            add(&mut open, is_open);
            add(&mut zealots, role.believes() && stays);
            add(&mut believers, role.believes());
            if !stays {
                let class = classes.map_or(0, |classes| classes[node] as usize);
                add(counts.entry((class, graph.degree(node), is_open)).or_default(), true);
            }
        }
        let shares = |count: (usize, usize)| (count.0 as f64 / all.0 as f64, count.1 as f64 / all.1 as f64);
        let groups = counts.into_iter().map(|((class, degree, is_open), count)| {
            let (share_of_agents, share_of_influence) = shares(count);
            let terms = terms(rule, Situation { class, degree, believers: 0 }, reversible)?;
            Ok(Group { is_open, share_of_agents, share_of_influence, terms })
        });
        let [open, zealots, believers] = [open, zealots, believers].map(shares);
        Ok(Self { groups: pool(groups)?, open, zealots, believers, committed: 0.0, reversible })
    }

    fn drift(&self, exposure: f64) -> f64 {
        self.respond(exposure).1 - exposure
    }

    /// The believing share and the exposure that a fixed exposure leads to.
    fn respond(&self, exposure: f64) -> Shares {
        let (agents, influence) = self.with_committed(self.committed, self.free_response(exposure));
        (agents.min(1.0), influence.min(1.0))
    }

    /// The response when this share of the open agents always believe.
    fn with_committed(&self, committed: f64, [others, open]: [Shares; 2]) -> Shares {
        let part = |of: fn(Shares) -> f64| {
            of(self.zealots) + of(others) + (committed * of(self.open) + (1.0 - committed) * of(open))
        };
        (part(|shares| shares.0), part(|shares| shares.1))
    }

    /// What the agents who can change add to the response: those who may not be seeds, and those who may.
    fn free_response(&self, exposure: f64) -> [Shares; 2] {
        let mut totals = [(0.0, 0.0); 2];
        for group in &self.groups {
            let believing = match group.flows(exposure) {
                (adopt, _) if !self.reversible => adopt,
                // Agents who never move stay as they were, like their neighbours.
                (0.0, 0.0) => exposure,
                (adopt, abandon) => adopt / (adopt + abandon),
            };
            let (agents, influence) = &mut totals[usize::from(group.is_open)];
            *agents += group.share_of_agents * believing;
            *influence += group.share_of_influence * believing;
        }
        totals
    }
}

impl Group {
    /// The chances to adopt and to abandon, averaged over a binomial number of believing neighbours.
    fn flows(&self, exposure: f64) -> (f64, f64) {
        let (log_yes, log_no) = (exposure.ln(), (-exposure).ln_1p());
        let times = |count: usize, log: f64| if count == 0 { 0.0 } else { count as f64 * log };
        let degree = self.terms.len() - 1;
        self.terms.iter().enumerate().fold((0.0, 0.0), |flows, (believers, [log_ways, adopt, abandon])| {
            let weight = (log_ways + times(believers, log_yes) + times(degree - believers, log_no)).exp();
            (flows.0 + weight * adopt, flows.1 + weight * abandon)
        })
    }
}

fn terms(rule: &dyn Rule, resting: Situation, reversible: bool) -> Result<Vec<[f64; 3]>> {
    let mut log_ways = 0.0;
    pool((0..=resting.degree).map(|believers| {
        if believers > 0 {
            log_ways += ((resting.degree - believers + 1) as f64 / believers as f64).ln();
        }
        let ask = |decision| {
            let question = Question { decision, situation: Situation { believers, ..resting } };
            question.ask(rule)?.ok_or_else(|| SimulationError::Unmeasured(vec![rule.lacking(question)]))
        };
        let chances = pool([ask(Decision::Adopt), if reversible { ask(Decision::Retain) } else { Ok(1.0) }])?;
        Ok([log_ways, chances[0], 1.0 - chances[1]])
    }))
}

/// The point between `low` and `high` from which `is_past` holds.
fn bisect(mut low: f64, mut high: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        (low, high) = if is_past(middle) { (low, middle) } else { (middle, high) };
    }
    high
}
