use serde::Serialize;
use study_stats::{Estimate, MannWhitney};

use crate::influence::least_that_matters;
use crate::variants::Pooling;
use crate::{Ignition, Network, Result, Rule, Simulation, error::pool};

/// A setting is marginal if it converts more than this share of the agents who are not seeds, and leaves as many.
const MARGIN: f64 = 0.1;
/// By how much a network's clustering must exceed its control's for it to count as clustered.
const MORE_CLUSTERED: f64 = 0.05;
const SIGNIFICANT: f64 = 0.05;

/// One setting in the search for a marginal one. Networks can differ only where a belief might or might not spread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SeedTrial {
    /// The mean final fraction on the clustered networks.
    pub clustered: Estimate,
    /// The same on the random ones.
    pub random: Estimate,
    /// The share that come to believe, of those who did not at first and could, on both kinds of network together.
    pub converted: f64,
}

impl SeedTrial {
    /// The first setting whose trial converts nearest to half. Test it with another random seed.
    pub fn nearest_to_marginal<S>(trials: impl IntoIterator<Item = (S, Self)>) -> Option<S> {
        let distance = |(_, trial): &(S, Self)| (trial.converted - 0.5).abs();
        trials.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|(setting, _)| setting)
    }
}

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
    /// As [`SeedTrial::converted`].
    pub converted: f64,
}

/// What clustering does to cascades. The random networks differ in their degrees too, so the control must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClusteringEffect {
    /// The network has no more clustering than its control.
    NotClustered,
    /// The belief hardly spreads, or reaches nearly everyone.
    NotMarginal,
    /// The mean final shares are too close for the difference to matter.
    Little,
    /// Both tests are significant, and the mean is clearly higher, by enough to matter.
    Helps,
    /// Both tests of ranks are significant, but the means are alike.
    HelpsTypicalRun,
    /// Cascades are smaller than on both other kinds of network.
    Hinders,
    /// None of these.
    Unclear,
}

impl ClusteringComparison {
    /// Whether 10% to 90% of the agents who are not seeds come to believe.
    pub fn is_marginal(&self) -> bool {
        (MARGIN..=1.0 - MARGIN).contains(&self.converted)
    }

    /// What clustering does.
    pub fn effect(&self) -> ClusteringEffect {
        let tests = [self.against_random, self.against_rewired];
        let (here, there) = (self.clustered.outcome.mean_final, self.random.outcome.mean_final);
        let (gain, least) = (here.estimate - there.estimate, least_that_matters(here, there));
        // Both kinds of network take the same variants, which pairs their runs.
        let [ours, theirs] = [&self.clustered, &self.random].map(|arm| &arm.outcome.final_fractions);
        let paired = Pooling::new(self.clustered.outcome.variants).difference(ours, theirs).ok();
        match tests.iter().all(|test| test.p_value < SIGNIFICANT) {
            _ if self.clustered.clustering < self.rewired.clustering + MORE_CLUSTERED => ClusteringEffect::NotClustered,
            _ if !self.is_marginal() => ClusteringEffect::NotMarginal,
            _ if paired.is_some_and(|gain| gain.is_within(-least, least)) => ClusteringEffect::Little,
            true if gain >= least && paired.is_some_and(|gain| gain.low > 0.0) => ClusteringEffect::Helps,
            true => ClusteringEffect::HelpsTypicalRun,
            false if gain <= -least && tests.iter().all(|test| test.rank_biserial.high < 0.0) => {
                ClusteringEffect::Hinders
            }
            false => ClusteringEffect::Unclear,
        }
    }
}

impl Simulation {
    /// Tries these seeds and this rule on both kinds of network, in the search for a marginal setting.
    pub fn try_seeds(&self, clustered: Network, random: Network, rule: &dyn Rule) -> Result<SeedTrial> {
        let finals = pool([clustered, random].map(|network| Ok(self.ignition(network, rule, 0.0)?.mean_final)))?;
        let converted = self.converted(clustered.node_count(), finals[0], finals[1]);
        Ok(SeedTrial { clustered: finals[0], random: finals[1], converted })
    }

    fn converted(&self, nodes: usize, clustered: Estimate, random: Estimate) -> f64 {
        let counts = [self.seeds.count(nodes) + self.roles.believers.len(), self.roles.sceptics];
        let [seeded, immune] = counts.map(|count| count as f64 / nodes as f64);
        (clustered.estimate.midpoint(random.estimate) - seeded) / (1.0 - immune - seeded)
    }

    /// Runs independent replicates on clustered networks, on random ones, and on a degree-preserving control.
    pub fn compare_clustering<'a>(
        &self,
        clustered: impl Into<Network<'a>>,
        random: impl Into<Network<'a>>,
        rule: &dyn Rule,
        cutoff: f64,
    ) -> Result<ClusteringComparison> {
        self.check_intervals()?;
        let clustered = clustered.into();
        let nodes = clustered.node_count();
        let networks = [("clustered", clustered), ("random", random.into()), ("rewired", clustered.rewired())];
        let mut arms = pool(networks.map(|(name, network)| self.arm(name, network, rule, cutoff)))?;
        let [clustered, random, rewired] = std::array::from_fn(|_| arms.remove(0));
        let against = |other: &Arm| clustered.outcome.larger_than(&other.outcome);
        let (against_random, against_rewired) = (against(&random)?, against(&rewired)?);
        let converted = self.converted(nodes, clustered.outcome.mean_final, random.outcome.mean_final);
        Ok(ClusteringComparison { clustered, random, rewired, against_random, against_rewired, converted })
    }

    fn arm(&self, name: &str, network: Network, rule: &dyn Rule, cutoff: f64) -> Result<Arm> {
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
