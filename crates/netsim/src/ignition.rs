use std::collections::BTreeMap;

use serde::Serialize;
use study_stats::{Estimate, all_hold, mean_interval, wilson};

use crate::{
    Cascades, Network, Placement, Result, Rule, Selection, Simulation, SimulationError, error::check_fraction,
};

/// The usual final fraction from which a cascade counts as ignited.
pub const DEFAULT_CUTOFF: f64 = 0.5;

/// A share of runs up to this is rare, and its complement is usual.
const RARE: f64 = 0.2;

/// How often a belief took hold, and how far it spread.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ignition {
    /// The share of replicates that reached the cutoff, with its Wilson interval.
    pub probability: Estimate,
    /// The mean final fraction, with its t interval.
    pub mean_final: Estimate,
    /// Each replicate's final fraction.
    pub final_fractions: Vec<f64>,
    /// The same within each block, if the network has blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Ignition>,
}

impl Ignition {
    fn of(final_fractions: Vec<f64>, cutoff: f64) -> Result<Self> {
        let ignited = final_fractions.iter().filter(|&&fraction| fraction >= cutoff).count();
        let probability = wilson(ignited as u64, final_fractions.len() as u64)?;
        Ok(Self { probability, mean_final: mean_share(&final_fractions)?, final_fractions, blocks: Vec::new() })
    }

    /// Whether the lowest and highest thirds of the scale each hold a tenth of the outcomes, and more than the middle.
    ///
    /// Random seeding alone can split outcomes in two. [`MeanField`](crate::MeanField) tells whether the dynamics are
    /// bistable.
    pub fn is_bimodal(&self) -> bool {
        let mut thirds = [0; 3];
        self.final_fractions.iter().for_each(|fraction| thirds[((3.0 * fraction) as usize).min(2)] += 1);
        let smaller_tail = thirds[0].min(thirds[2]);
        smaller_tail > thirds[1] && 10 * smaller_tail >= self.final_fractions.len()
    }

    /// How common ignition is.
    pub fn prevalence(&self) -> Prevalence {
        match self.probability.estimate {
            ..=RARE => Prevalence::Rare,
            share if share < 1.0 - RARE => Prevalence::Between,
            _ => Prevalence::Usual,
        }
    }
}

/// How many runs ignite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prevalence {
    /// At least 80%.
    Usual,
    /// Between 20% and 80%.
    Between,
    /// At most 20%.
    Rare,
}

/// How ignition falls along a series of rules, from the one that should spread a belief most.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Transition {
    /// The rules under which ignition is neither usual nor rare.
    pub between: usize,
    /// Whether it falls from usual to rare with at most half of the rules between, if the intervals tell.
    pub sharp: Option<bool>,
    /// Whether some rule's outcomes are bimodal. It is `None` where the transition may fall between two rules.
    pub bimodal: Option<bool>,
}

impl Transition {
    /// The transition along two or more outcomes.
    pub fn of(curve: &[&Ignition]) -> Option<Self> {
        let [first, .., last] = curve else { return None };
        let between = curve.iter().filter(|outcome| outcome.prevalence() == Prevalence::Between).count();
        let is_steep = Some(2 * between <= curve.len());
        let sharp = all_hold([first.probability.is_above(1.0 - RARE), last.probability.is_at_most(RARE), is_steep]);
        let bimodal = curve.iter().any(|outcome| outcome.is_bimodal());
        Some(Self { between, sharp, bimodal: (bimodal || between > 0 || sharp == Some(false)).then_some(bimodal) })
    }
}

/// The mean of some shares, with a t interval that stays within 0 to 1.
pub(crate) fn mean_share(shares: &[f64]) -> Result<Estimate> {
    Ok(mean_interval(shares)?.map(|share| share.clamp(0.0, 1.0)))
}

impl Cascades {
    /// Counts a replicate as ignited when its final fraction is at least `cutoff`. It needs two replicates or more.
    pub fn ignition(&self, cutoff: f64) -> Result<Ignition> {
        check_fraction("the ignition cutoff", cutoff)?;
        let blocks = self.block_final_fractions().into_iter().map(|fractions| Ignition::of(fractions, cutoff));
        Ok(Ignition { blocks: blocks.collect::<Result<_, _>>()?, ..Ignition::of(self.final_fractions(), cutoff)? })
    }
}

/// How many seeds it takes to ignite half of the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CriticalSeeds {
    /// The smallest such seed fraction, or `None` if no number of seeds is enough. The interval runs over the fractions
    /// at which the Wilson interval of the ignition probability includes one half.
    pub fraction: Option<Estimate>,
    /// The seed fractions that were tried, in ascending order, each with its ignition probability.
    pub tried: Vec<(f64, Estimate)>,
}

impl Simulation {
    /// Runs the cascades and summarises them. Repeat it over rules for an ignition curve, whose points then share their
    /// networks, seeds and draws.
    pub fn ignition<'a>(&self, network: impl Into<Network<'a>>, rule: &dyn Rule, cutoff: f64) -> Result<Ignition> {
        self.check_intervals()?;
        self.run(network, rule)?.ignition(cutoff)
    }

    /// Finds the critical seed fraction within this simulation's horizon, by bisection, in place of its own seeds.
    ///
    /// It assumes that more seeds never hurt, which holds when the rule's chances rise with the number of believers.
    pub fn critical_seed_fraction<'a>(
        &self,
        network: impl Into<Network<'a>>,
        rule: &dyn Rule,
        placement: Placement,
        cutoff: f64,
    ) -> Result<CriticalSeeds> {
        let network = network.into();
        let nodes = network.node_count();
        let most = nodes.saturating_sub(self.zealots.count(nodes));
        let share = |count: usize| count as f64 / nodes as f64;
        let mut tried = BTreeMap::new();
        let mut fewest_seeds = |end: fn(&Estimate) -> f64| {
            let (mut low, mut high) = (0, most + 1);
            while low < high {
                let count = low.midpoint(high);
                if let std::collections::btree_map::Entry::Vacant(entry) = tried.entry(count) {
                    let seeded = self.clone().seeds(Selection::Count(count, placement));
                    entry.insert(seeded.ignition(network, rule, cutoff)?.probability);
                }
                (low, high) = if end(&tried[&count]) >= 0.5 { (low, count) } else { (count + 1, high) };
            }
            Ok::<_, SimulationError>(low)
        };
        let (count, low, high) = (fewest_seeds(|p| p.estimate)?, fewest_seeds(|p| p.high)?, fewest_seeds(|p| p.low)?);
        Ok(CriticalSeeds {
            fraction: (count <= most).then(|| Estimate::new(share(count), share(low), share(high.min(most)))),
            tried: tried.into_iter().map(|(count, probability)| (share(count), probability)).collect(),
        })
    }
}
