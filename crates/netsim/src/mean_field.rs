//! The large, well-mixed limit of a cascade.

use std::collections::BTreeMap;

use serde::Serialize;
use social_graph::Graph;
use study_stats::{Estimate, mean_interval};

use crate::error::{check_fraction, pool, require};
use crate::plan::check_classes;
use crate::{Decision, Question, Result, Rule, SimulationError, Situation};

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

/// Where a [`MeanField`] can rest, and what tips it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stability {
    /// The fixed points, in ascending order. With variants, they are those of the mean rule.
    pub fixed_points: Vec<FixedPoint>,
    /// Whether two or more are stable, or `None` if the rule is too uncertain to tell.
    pub bistable: Option<bool>,
    /// The smallest share of random seeds that leads to the cutoff, or `None` if none does.
    pub critical_seed_fraction: Option<Estimate>,
}

impl Stability {
    /// Analyses the `field` of a rule, where the belief has taken hold from a share of `cutoff`.
    ///
    /// With [variants](crate::Variants), it is bistable if two thirds of them are, and not if at most a third are. The
    /// critical fraction is then their mean, with 1 where no number is enough, unless that is so for most of them.
    pub fn of(rule: &dyn Rule, cutoff: f64, field: impl Fn(&dyn Rule) -> Result<MeanField>) -> Result<Self> {
        let (whole, variants) = (field(rule)?, pool(rule.variants().iter().map(|variant| field(variant)))?);
        let fields = if variants.len() > 1 { &variants[..] } else { std::slice::from_ref(&whole) };
        let thirds = 3 * fields.iter().filter(|field| field.is_bistable()).count();
        let critical: Vec<_> = fields.iter().map(|field| field.critical_seed_fraction(cutoff)).collect();
        let seeds: Vec<_> = critical.iter().map(|seeds| seeds.unwrap_or(1.0)).collect();
        let mean = mean_interval(&seeds).map_or(Estimate::exact(seeds[0]), |mean| mean.map(|it| it.clamp(0.0, 1.0)));
        Ok(Self {
            fixed_points: whole.fixed_points(),
            bistable: (thirds >= 2 * fields.len() || thirds <= fields.len()).then_some(thirds > fields.len()),
            critical_seed_fraction: (2 * critical.iter().flatten().count() >= fields.len()).then_some(mean),
        })
    }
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
    /// The share of agents who always believe.
    committed: f64,
    reversible: bool,
}

/// The agents of one class and degree.
#[derive(Clone, Debug)]
struct Group {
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
        Self::new(graph, rule, true)
    }

    /// [Persistent thresholds](crate::Randomness::PersistentThresholds) without retention, after Gleeson and Cahalane
    /// (2007). Give the seeds to [`MeanField::committed`]; the cascade then stops at the lowest fixed point.
    pub fn with_thresholds(graph: &Graph, rule: &dyn Rule) -> Result<Self> {
        Self::new(graph, rule, false)
    }

    /// Sets the share of randomly placed agents who always believe: zealots, or seeds where nobody abandons.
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
    /// With retention it is the distance to the unstable point below, which is approximate when degrees differ.
    pub fn critical_seed_fraction(&self, cutoff: f64) -> Option<f64> {
        if self.reversible {
            let points = self.fixed_points();
            let target = points.iter().position(|point| point.stable && point.fraction >= cutoff)?;
            let barrier = target.checked_sub(1).map_or(0.0, |below| points[below].exposure);
            return Some((barrier - self.committed).max(0.0));
        }
        // Seeds only rescale the response, so it is computed once. The cascade stops where its drift first ends.
        let exposures = (0..=GRID).map(|step| step as f64 / GRID as f64);
        let responses: Vec<_> = exposures.map(|exposure| (exposure, self.free_response(exposure))).collect();
        let ignites = |committed: f64| {
            let with_seeds = |free: f64| committed + (1.0 - committed) * free;
            let stop = responses.iter().find(|(exposure, free)| with_seeds(free.1) <= exposure + NO_DRIFT);
            stop.is_some_and(|(_, free)| with_seeds(free.0) >= cutoff - NO_DRIFT)
        };
        if ignites(self.committed) {
            return Some(0.0);
        }
        ignites(1.0).then(|| bisect(self.committed, 1.0, ignites) - self.committed)
    }

    fn new(graph: &Graph, rule: &dyn Rule, reversible: bool) -> Result<Self> {
        require(graph.edge_count() > 0, || "a mean field needs a network with edges".into())?;
        check_classes(rule, graph.blocks())?;
        let audience = graph.reversed();
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for node in 0..graph.node_count() {
            let class = graph.blocks().map_or(0, |blocks| blocks[node] as usize);
            let (agents, influence) = counts.entry((class, graph.degree(node))).or_default();
            *agents += 1;
            *influence += audience.degree(node);
        }
        let total_influence: usize = counts.values().map(|count| count.1).sum();
        let groups = counts.into_iter().map(|((class, degree), (agents, influence))| {
            Ok(Group {
                share_of_agents: agents as f64 / graph.node_count() as f64,
                share_of_influence: influence as f64 / total_influence as f64,
                terms: terms(rule, Situation { class, degree, believers: 0 }, reversible)?,
            })
        });
        Ok(Self { groups: pool(groups)?, committed: 0.0, reversible })
    }

    fn drift(&self, exposure: f64) -> f64 {
        self.respond(exposure).1 - exposure
    }

    /// The believing share and the exposure that a fixed exposure leads to.
    fn respond(&self, exposure: f64) -> (f64, f64) {
        let with_committed = |free: f64| (self.committed + (1.0 - self.committed) * free).min(1.0);
        let (agents, influence) = self.free_response(exposure);
        (with_committed(agents), with_committed(influence))
    }

    /// The same among the agents who are not committed.
    fn free_response(&self, exposure: f64) -> (f64, f64) {
        self.groups.iter().fold((0.0, 0.0), |(agents, influence), group| {
            let believing = match group.flows(exposure) {
                (adopt, _) if !self.reversible => adopt,
                // Agents who never move stay as they were, like their neighbours.
                (0.0, 0.0) => exposure,
                (adopt, abandon) => adopt / (adopt + abandon),
            };
            (agents + group.share_of_agents * believing, influence + group.share_of_influence * believing)
        })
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
