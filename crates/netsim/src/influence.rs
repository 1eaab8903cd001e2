//! Telling contagion from adoption that would have happened anyway.

use serde::Serialize;
use study_stats::Estimate;

use crate::{Cascades, Ignition, Network, Result, Rule, Simulation, WithoutPeers, variants::Pooling};

/// The least difference between two final shares that matters: five points, or a quarter of the larger if that is less.
pub(crate) fn least_that_matters(first: Estimate, second: Estimate) -> f64 {
    (first.estimate.max(second.estimate) / 4.0).min(0.05)
}

/// How a belief spread, with t intervals over replicates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Course {
    /// Where it ended.
    pub outcome: Ignition,
    /// The believing share at the start and after each step.
    pub trajectory: Vec<Estimate>,
    /// The believing share averaged over the trajectory.
    pub mean_share: Estimate,
    /// For each agent, the share of replicates in which it ever believed. It is empty unless the simulation
    /// [records adoption times](Simulation::record_adoption_times).
    #[serde(skip)]
    pub reached: Vec<Estimate>,
}

/// Cascades beside a control in which every agent decides as if no neighbour believed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PeerInfluence {
    /// The cascades.
    pub with_peers: Course,
    /// The control, on the same networks, seeds and draws.
    pub without_peers: Course,
    /// What peers add to the final share, paired by replicate.
    pub final_gain: Estimate,
    /// What they add to the mean share. This still shows if both end with everyone believing.
    pub mean_gain: Estimate,
}

/// What peers do to the final share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PeerEffect {
    /// The control ends above the cutoff too, having started below it.
    NotNeeded,
    /// The whole interval of the gain is too small to matter.
    Little,
    /// They raise it, by enough to matter.
    Spread,
    /// They lower it, by enough to matter.
    HoldBack,
    /// The interval allows more than one of these.
    Unclear,
}

impl PeerInfluence {
    /// What peers do, where a belief has taken hold from a final share of `cutoff`.
    pub fn effect(&self, cutoff: f64) -> PeerEffect {
        let (start, end) = (self.without_peers.trajectory[0].estimate, self.without_peers.outcome.mean_final);
        let little = least_that_matters(self.with_peers.outcome.mean_final, end);
        match self.final_gain {
            _ if end.low >= cutoff && start < cutoff => PeerEffect::NotNeeded,
            gain if gain.is_within(-little, little) => PeerEffect::Little,
            gain if gain.low > 0.0 && gain.estimate >= little => PeerEffect::Spread,
            gain if gain.high < 0.0 && gain.estimate <= -little => PeerEffect::HoldBack,
            _ => PeerEffect::Unclear,
        }
    }

    /// Runs the cascades and their control. A replicate counts as ignited from a final share of `cutoff`.
    pub fn measure(simulation: &Simulation, network: Network<'_>, rule: &dyn Rule, cutoff: f64) -> Result<Self> {
        let simulation = simulation.clone().record_trajectories(true);
        let (with_peers, means) = Course::of(&simulation.run(network, rule)?, cutoff)?;
        let (without_peers, control_means) = Course::of(&simulation.run(network, &WithoutPeers(rule))?, cutoff)?;
        let gain = |with, without| Pooling::new(with_peers.outcome.variants).difference(with, without);
        Ok(Self {
            final_gain: gain(&with_peers.outcome.final_fractions, &without_peers.outcome.final_fractions)?,
            mean_gain: gain(&means, &control_means)?,
            with_peers,
            without_peers,
        })
    }
}

impl Course {
    /// The course, and each replicate's mean share.
    fn of(cascades: &Cascades, cutoff: f64) -> Result<(Self, Vec<f64>)> {
        let (outcome, pooling) = (cascades.ignition(cutoff)?, Pooling::new(cascades.variants));
        let runs: Vec<Vec<f64>> = (0..).map_while(|replicate| cascades.trajectory(replicate)).collect();
        let at = |step: usize| pooling.share(&runs.iter().map(|run| run[step]).collect::<Vec<_>>());
        let trajectory = (0..runs[0].len()).map(at).collect::<Result<_, _>>()?;
        let means: Vec<f64> = runs.iter().filter_map(|run| study_stats::mean(run)).collect();
        // For each agent, its count under each variant.
        let (mut counts, variants) = (Vec::new(), pooling.variants);
        for (replicate, times) in (0..).map_while(|replicate| cascades.adoption_times(replicate)).enumerate() {
            counts.resize(times.len() * variants, 0);
            for (counts, time) in counts.chunks_mut(variants).zip(times) {
                counts[replicate % variants] += u32::from(time.is_some());
            }
        }
        let reached = counts.chunks(variants).map(|it| pooling.proportion(it, runs.len())).collect::<Result<_, _>>()?;
        Ok((Self { outcome, trajectory, mean_share: pooling.share(&means)?, reached }, means))
    }
}
