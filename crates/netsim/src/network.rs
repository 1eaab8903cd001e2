use std::borrow::Cow;

use social_graph::{Graph, Topology};
use study_stats::Seed;

use crate::{Result, error::require};

/// The most nodes and edges, together, of the networks that replicates hold at once where each has its own.
pub const MAX_VARYING: usize = 40_000_000;

/// Where replicates run: all on one `&Graph`, or each on its own draw from a `&Topology`.
#[derive(Clone, Copy, Debug)]
pub struct Network<'a> {
    source: Source<'a>,
    rewired: bool,
    keeps_cast: bool,
}

/// One replicate's network, and the one that its seeds and zealots are chosen on, if that is another.
pub(crate) struct Drawn<'a> {
    pub graph: Cow<'a, Graph>,
    pub casting: Option<Cow<'a, Graph>>,
}

#[derive(Clone, Copy, Debug)]
enum Source<'a> {
    Given(&'a Graph),
    Drawn(&'a Topology),
}

impl<'a> Network<'a> {
    /// The same degrees with the edges shuffled, afresh for each replicate.
    #[must_use]
    pub fn rewired(self) -> Self {
        Self { rewired: true, ..self }
    }

    /// As [`Network::rewired`], with the seeds and zealots that the same replicate has on the network itself.
    #[must_use]
    pub fn rewired_after_seeding(self) -> Self {
        Self { keeps_cast: true, ..self.rewired() }
    }

    /// The number of agents.
    pub fn node_count(&self) -> usize {
        match self.source {
            Source::Given(graph) => graph.node_count(),
            Source::Drawn(topology) => topology.node_count(),
        }
    }

    /// The nodes and edges together, on average.
    pub fn size(&self) -> usize {
        match self.source {
            Source::Given(graph) => graph.node_count() + graph.edge_count(),
            Source::Drawn(topology) => topology.node_count() + topology.expected_edge_count(),
        }
    }

    /// Refuses a network that is too large for each replicate to draw or rewire its own.
    pub fn check_varying(&self) -> Result<()> {
        require(self.size() <= MAX_VARYING, || {
            format!(
                "a network that differs between runs may have {MAX_VARYING} nodes and edges in all, not {}",
                self.size()
            )
        })
    }

    /// Whether replicates run on different graphs.
    pub(crate) fn varies(&self) -> bool {
        self.rewired || matches!(self.source, Source::Drawn(topology) if topology.is_random())
    }

    pub(crate) fn draw(&self, seed: Seed) -> Drawn<'a> {
        let graph = match self.source {
            Source::Given(graph) => Cow::Borrowed(graph),
            Source::Drawn(topology) => Cow::Owned(topology.generate(seed.child("network"))),
        };
        if !self.rewired {
            return Drawn { graph, casting: None };
        }
        Drawn { graph: Cow::Owned(graph.rewired(seed.child("rewiring"))), casting: self.keeps_cast.then_some(graph) }
    }
}

impl<'a> From<&'a Graph> for Network<'a> {
    fn from(graph: &'a Graph) -> Self {
        Self { source: Source::Given(graph), rewired: false, keeps_cast: false }
    }
}

impl<'a> From<&'a Topology> for Network<'a> {
    fn from(topology: &'a Topology) -> Self {
        Self { source: Source::Drawn(topology), rewired: false, keeps_cast: false }
    }
}
