//! Telling contagion from adoption that would have happened anyway.

use serde::Serialize;
use study_stats::{Estimate, mean_interval, wilson};

use crate::{Cascades, Ignition, Network, Result, Rule, Simulation, WithoutPeers, ignition::mean_share};

/// Peers make little difference if they change the control's final share by less than this part of it.
const LITTLE: f64 = 0.1;

/// How a belief spread, with t intervals over replicates.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Course {
    /// Where it ended.
    pub outcome: Ignition,
    /// The believing share at the start and after each step.
    pub trajectory: Vec<Estimate>,
    /// The believing share averaged over the trajectory.
    pub mean_share: Estimate,
    /// For each agent, the share of replicates in which it ever believed, with its Wilson interval. It is empty unless
    /// the simulation [records adoption times](Simulation::record_adoption_times).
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
    /// They raise it.
    Spread,
    /// They lower it.
    HoldBack,
    /// The interval allows more than one of these.
    Unclear,
}

impl PeerInfluence {
    /// What peers do, where a belief has taken hold from a final share of `cutoff`.
    pub fn effect(&self, cutoff: f64) -> PeerEffect {
        let (start, end) = (self.without_peers.trajectory[0].estimate, self.without_peers.outcome.mean_final);
        let little = LITTLE * end.estimate;
        match self.final_gain {
            _ if end.low >= cutoff && start < cutoff => PeerEffect::NotNeeded,
            gain if gain.is_within(-little, little) => PeerEffect::Little,
            gain if gain.low > 0.0 => PeerEffect::Spread,
            gain if gain.high < 0.0 => PeerEffect::HoldBack,
            _ => PeerEffect::Unclear,
        }
    }

    /// Runs the cascades and their control. A replicate counts as ignited from a final share of `cutoff`.
    pub fn measure(simulation: &Simulation, network: Network<'_>, rule: &dyn Rule, cutoff: f64) -> Result<Self> {
        let simulation = simulation.clone().record_trajectories(true);
        let (with_peers, means) = Course::of(&simulation.run(network, rule)?, cutoff)?;
        let (without_peers, control_means) = Course::of(&simulation.run(network, &WithoutPeers(rule))?, cutoff)?;
        let gain = |with: &[f64], without: &[f64]| {
            mean_interval(&with.iter().zip(without).map(|(with, without)| with - without).collect::<Vec<_>>())
        };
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
        let outcome = cascades.ignition(cutoff)?;
        let runs: Vec<Vec<f64>> = (0..).map_while(|replicate| cascades.trajectory(replicate)).collect();
        let at = |step: usize| mean_share(&runs.iter().map(|run| run[step]).collect::<Vec<_>>());
        let trajectory = (0..runs[0].len()).map(at).collect::<Result<_, _>>()?;
        let means: Vec<f64> = runs.iter().filter_map(|run| study_stats::mean(run)).collect();
        let mut counts = Vec::new();
        for times in (0..).map_while(|replicate| cascades.adoption_times(replicate)) {
            counts.resize(times.len(), 0);
            counts.iter_mut().zip(times).for_each(|(count, time)| *count += u64::from(time.is_some()));
        }
        let reached = counts.into_iter().map(|count| wilson(count, runs.len() as u64)).collect::<Result<_, _>>()?;
        Ok((Self { outcome, trajectory, mean_share: mean_share(&means)?, reached }, means))
    }
}
