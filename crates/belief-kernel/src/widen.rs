//! Intervals that allow for the uncertainty of a kernel, as well as for the chance in a simulation.

use netsim::{Arm, ClusteringComparison, Course, CriticalSeeds, Hysteresis, Ignition, Loop, PeerInfluence};
use netsim::{LoopPoint, SeedTrial, SimulationError, Stability};
use study_stats::{Estimate, MannWhitney};

/// The outcome of a simulation, whose intervals can be stretched over those of two other runs.
pub trait Widen {
    /// Allows for every kernel between the one that spreads a belief least and the one that spreads it most.
    /// All three outcomes come from the same settings and seed. The estimates stay as they are.
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError>;
}

/// Stretches an interval to reach both values.
fn reach(interval: &mut Estimate, low: f64, high: f64) {
    (interval.low, interval.high) = (interval.low.min(low), interval.high.max(high));
}

/// A quantity that rises as a belief spreads.
impl Widen for Estimate {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        reach(self, least.low, most.high);
        Ok(())
    }
}

impl<T: Widen> Widen for Vec<T> {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.iter_mut().zip(least.iter().zip(most)).try_for_each(|(item, (least, most))| item.widen(least, most))
    }
}

/// For results whose listed fields each rise as a belief spreads.
macro_rules! widen_fields {
    ($($result:ty: $($field:ident),+;)+) => {$(
        impl Widen for $result {
            fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
                $(self.$field.widen(&least.$field, &most.$field)?;)+
                Ok(())
            }
        }
    )+};
}

widen_fields! {
    Ignition: probability, mean_final, blocks;
    Course: outcome, trajectory, reached, mean_share;
    SeedTrial: clustered, random;
    LoopPoint: up, down;
    Arm: outcome;
}

/// Each test takes the p-value of its least favourable case.
impl Widen for ClusteringComparison {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        let test = |clustered: &Self, other: &Arm| clustered.clustered.outcome.larger_than(&other.outcome);
        let widen = |found: &mut MannWhitney, worst: MannWhitney, best: MannWhitney| {
            reach(&mut found.rank_biserial, worst.rank_biserial.low, best.rank_biserial.high);
            found.p_value = found.p_value.max(worst.p_value);
            found.normal_p_value = found.normal_p_value.max(worst.normal_p_value);
        };
        widen(&mut self.against_random, test(least, &most.random)?, test(most, &least.random)?);
        widen(&mut self.against_rewired, test(least, &most.rewired)?, test(most, &least.rewired)?);
        self.clustered.widen(&least.clustered, &most.clustered)?;
        self.random.widen(&least.random, &most.random)?;
        self.rewired.widen(&least.rewired, &most.rewired)
    }
}

/// The area is smallest where the path down is at its lowest and the path up at its highest.
impl Widen for Loop {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        let gaps = least.points.iter().zip(&most.points);
        let gaps: Vec<_> = gaps.map(|(low, high)| (low.zealot_fraction, high.up.estimate - low.up.estimate)).collect();
        let between: f64 = gaps.windows(2).map(|pair| (pair[1].0 - pair[0].0) * pair[0].1.midpoint(pair[1].1)).sum();
        reach(&mut self.area, least.area.low - between, most.area.high + between);
        if let Some(&(peak, _)) = gaps.last() {
            self.normalised_area = self.area.map(|area| area / peak);
        }
        self.points.widen(&least.points, &most.points)
    }
}

impl Widen for Hysteresis {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.everyone.widen(&least.everyone, &most.everyone)?;
        self.non_zealots.widen(&least.non_zealots, &most.non_zealots)?;
        self.blocks.widen(&least.blocks, &most.blocks)?;
        self.control.widen(&least.control, &most.control)?;
        self.no_zealots.widen(&least.no_zealots, &most.no_zealots)?;
        self.others_without_zealots.widen(&least.others_without_zealots, &most.others_without_zealots)?;
        let peak = self.non_zealots.points.len() - 1;
        let (after, others, idle) = (self.everyone.points[0].down, self.non_zealots.points[peak].up, self.no_zealots);
        reach(&mut self.lasting_gain, after.low - idle.high, after.high - idle.low);
        let idle = self.others_without_zealots;
        reach(&mut self.won_over, others.low - idle.high, others.high - idle.low);
        let (area, control) = (self.everyone.area, self.control.area);
        reach(&mut self.retention_effect, area.low - control.high, area.high - control.low);
        Ok(())
    }
}

impl Widen for CriticalSeeds {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        widen_seeds(&mut self.fraction, least.fraction, most.fraction);
        Ok(())
    }
}

/// A belief that spreads more needs fewer seeds. Where no number is enough, the interval runs to everyone.
fn widen_seeds(seeds: &mut Option<Estimate>, least: Option<Estimate>, most: Option<Estimate>) {
    if let Some(seeds) = seeds {
        reach(seeds, most.map_or(1.0, |seeds| seeds.low), least.map_or(1.0, |seeds| seeds.high));
    }
}

impl Widen for PeerInfluence {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.with_peers.widen(&least.with_peers, &most.with_peers)?;
        self.without_peers.widen(&least.without_peers, &most.without_peers)?;
        let (with, without) = (&self.with_peers, &self.without_peers);
        for (gain, with, without) in [
            (&mut self.final_gain, with.outcome.mean_final, without.outcome.mean_final),
            (&mut self.mean_gain, with.mean_share, without.mean_share),
        ] {
            reach(gain, with.low - without.high, with.high - without.low);
        }
        Ok(())
    }
}

impl Widen for Stability {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.bistable = self.bistable.filter(|_| least.bistable == self.bistable && most.bistable == self.bistable);
        widen_seeds(&mut self.critical_seed_fraction, least.critical_seed_fraction, most.critical_seed_fraction);
        Ok(())
    }
}

impl<A: Widen, B: Widen> Widen for (A, B) {
    fn widen(&mut self, least: &Self, most: &Self) -> Result<(), SimulationError> {
        self.0.widen(&least.0, &most.0)?;
        self.1.widen(&least.1, &most.1)
    }
}
