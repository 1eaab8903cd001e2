use serde::Serialize;
use study_stats::{Alternative, MannWhitney, mann_whitney};

use crate::{Ignition, Network, Rule, Simulation, SimulationError, error::pool};

/// The cascades on one kind of network.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Arm {
    /// The networks' mean clustering coefficient.
    pub clustering: f64,
    /// Their mean number of edges.
    pub edges: f64,
    /// The share of them that are not connected.
    pub disconnected: f64,
    /// How far the belief spread.
    pub outcome: Ignition,
}

/// Whether a belief spreads further on clustered networks than on random ones.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ClusteringComparison {
    /// The clustered networks.
    pub clustered: Arm,
    /// The random networks, whose degrees usually vary more.
    pub random: Arm,
    /// The control: the clustered networks with their edges shuffled and every degree kept.
    pub rewired: Arm,
    /// The one-sided test that cascades are larger on the clustered networks than on the random ones.
    pub against_random: MannWhitney,
    /// The same against the control.
    pub against_rewired: MannWhitney,
}

impl Simulation {
    /// Runs independent replicates on clustered networks, on random ones, and on a degree-preserving control.
    pub fn compare_clustering<'a>(
        &self,
        clustered: impl Into<Network<'a>>,
        random: impl Into<Network<'a>>,
        rule: &dyn Rule,
        cutoff: f64,
    ) -> Result<ClusteringComparison, SimulationError> {
        self.check_intervals()?;
        let clustered = clustered.into();
        let networks = [("clustered", clustered), ("random", random.into()), ("rewired", clustered.rewired())];
        let mut arms = pool(networks.map(|(name, network)| self.arm(name, network, rule, cutoff)))?;
        let [clustered, random, rewired] = std::array::from_fn(|_| arms.remove(0));
        let against = |other: &Arm| {
            mann_whitney(&clustered.outcome.final_fractions, &other.outcome.final_fractions, Alternative::Greater)
        };
        let (against_random, against_rewired) = (against(&random)?, against(&rewired)?);
        Ok(ClusteringComparison { clustered, random, rewired, against_random, against_rewired })
    }

    fn arm(&self, name: &str, network: Network, rule: &dyn Rule, cutoff: f64) -> Result<Arm, SimulationError> {
        let cascades = self.clone().random_seed(self.seed.child(name)).record_networks(true).run(network, rule)?;
        let networks = cascades.networks();
        let mean = |of: fn(&social_graph::Summary) -> f64| networks.iter().map(of).sum::<f64>() / networks.len() as f64;
        Ok(Arm {
            clustering: mean(|network| network.clustering),
            edges: mean(|network| network.edges as f64),
            disconnected: mean(|network| f64::from(network.components > 1)),
            outcome: cascades.ignition(cutoff)?,
        })
    }
}
