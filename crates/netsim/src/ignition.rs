use std::collections::BTreeMap;

use serde::Serialize;
use study_stats::{Alternative, Estimate, MannWhitney, all_hold, mann_whitney, mean_interval, paired_t};

use crate::variants::{Pooling, of_variant};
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
    /// The name of the [group](Simulation::groups) that this is about, if it is about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The share of replicates that reached the cutoff, with an interval at least as wide as Wilson's.
    pub probability: Estimate,
    /// The mean final fraction, with its t interval.
    pub mean_final: Estimate,
    /// Each replicate's final fraction.
    pub final_fractions: Vec<f64>,
    /// How many [variants](crate::Variants) of the rule the replicates took in turn.
    pub variants: usize,
    /// The same within each of the simulation's groups, or else of the network's blocks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Ignition>,
}

impl Ignition {
    fn of(final_fractions: Vec<f64>, cutoff: f64, pooling: Pooling) -> Result<Self> {
        let (variants, mean_final) = (pooling.variants, pooling.share(&final_fractions)?);
        let mut ignited = vec![0; variants];
        final_fractions.iter().enumerate().for_each(|(at, &end)| ignited[at % variants] += u32::from(end >= cutoff));
        let probability = pooling.proportion(&ignited, final_fractions.len())?;
        Ok(Self { group: None, probability, mean_final, final_fractions, variants, blocks: Vec::new() })
    }

    /// Whether the lowest and highest thirds of the scale each hold a tenth of the outcomes, and more than the middle.
    /// With variants, that must hold within one of them, since a split between variants is not one of chance.
    ///
    /// Random seeding alone can split outcomes in two. [`MeanField`](crate::MeanField) tells whether the dynamics are
    /// bistable.
    pub fn is_bimodal(&self) -> bool {
        self.by_variant().any(|fractions| {
            let mut thirds = [0; 3];
            fractions.iter().for_each(|fraction| thirds[((3.0 * fraction) as usize).min(2)] += 1);
            let smaller_tail = thirds[0].min(thirds[2]);
            smaller_tail > thirds[1] && 10 * smaller_tail >= fractions.len()
        })
    }

    /// The one-sided Mann-Whitney test that these cascades are larger than the others.
    ///
    /// With variants, the effect is measured within each. Its interval and p-value are then those of a t test over the
    /// variants, unless all give the same effect.
    pub fn larger_than(&self, other: &Self) -> Result<MannWhitney> {
        let test = |first: &[f64], second: &[f64]| mann_whitney(first, second, Alternative::Greater);
        let pooled = test(&self.final_fractions, &other.final_fractions)?;
        if self.variants == 1 {
            return Ok(pooled);
        }
        let effect = |(first, second): (Vec<f64>, Vec<f64>)| match test(&first, &second) {
            Ok(test) => test.rank_biserial.estimate,
            Err(_) => f64::from(first[0].total_cmp(&second[0]) as i8),
        };
        let effects: Vec<f64> = self.by_variant().zip(other.by_variant()).map(effect).collect();
        let Ok(over_variants) = paired_t(&effects, &vec![0.0; effects.len()], Alternative::Greater) else {
            return Ok(pooled);
        };
        let rank_biserial = mean_interval(&effects)?.map(|effect| effect.clamp(-1.0, 1.0));
        Ok(MannWhitney { p_value: over_variants.p_value, exact: false, rank_biserial, ..pooled })
    }

    /// The final fractions, to pair with those of other runs under the same seed.
    pub fn repeats(&self) -> study_stats::Repeats {
        study_stats::Repeats::new(self.final_fractions.iter().copied(), self.variants)
    }

    fn by_variant(&self) -> impl Iterator<Item = Vec<f64>> {
        (0..self.variants).map(|variant| of_variant(&self.final_fractions, variant, self.variants))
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

impl Cascades {
    /// Counts a replicate as ignited when its final fraction is at least `cutoff`. It needs two replicates or more.
    pub fn ignition(&self, cutoff: f64) -> Result<Ignition> {
        check_fraction("the ignition cutoff", cutoff)?;
        let pooling = Pooling::new(self.variants);
        let blocks = self.block_final_fractions().into_iter().enumerate().map(|(at, fractions)| {
            Ok(Ignition { group: self.group_names().get(at).cloned(), ..Ignition::of(fractions, cutoff, pooling)? })
        });
        Ok(Ignition {
            blocks: blocks.collect::<Result<_>>()?,
            ..Ignition::of(self.final_fractions(), cutoff, pooling)?
        })
    }
}

/// How many seeds it takes to ignite half of the runs.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CriticalSeeds {
    /// The smallest such seed fraction, or `None` if no number of seeds is enough. The interval runs over the fractions
    /// at which the interval of the ignition probability includes one half.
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
        let most = self.most_seeds(nodes);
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
            fraction: (count <= most)
                .then(|| Estimate::new(share(count), share(low.min(count)), share(high.clamp(count, most)))),
            tried: tried.into_iter().map(|(count, probability)| (share(count), probability)).collect(),
        })
    }
}
