use std::{borrow::Cow, ops::Range, sync::Arc};

use rustc_hash::FxHashSet;

use crate::builder::assemble;
use crate::labels::{Labels, plain_number};
use crate::{GraphBuilder, GraphError};

/// The most nodes that a network may have.
pub const MAX_NODES: usize = 50_000_000;
/// The most edges that a network may have.
pub const MAX_EDGES: usize = 200_000_000;

/// Whether influence runs both ways along an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Each end influences the other.
    #[default]
    Undirected,
    /// The source influences the target.
    Directed,
}

/// One edge. In an undirected network the source is the lower-numbered end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The node that influences.
    pub source: usize,
    /// The node that is influenced.
    pub target: usize,
    /// The weight, which is 1 in an unweighted network.
    pub weight: f64,
}

/// What a network's input had beside its edges, which a user may need to be told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repairs {
    /// Edges from a node to itself. They give its [own weight](Graph::own_weight), and no neighbour.
    pub self_loops: usize,
    /// Edges without a weight in a weighted file, for which [`Graph::check_weights`] fails.
    pub missing_weights: usize,
    /// Rows whose target was a mark such as `NA`, which give a node and no edge.
    pub missing_targets: usize,
}

/// A network with at least one node, and no repeated edges, in compressed sparse rows.
///
/// Nobody is their own neighbour: an edge from a node to itself is kept apart, as its [own weight](Graph::own_weight).
///
/// Nodes are numbered from 0. Methods that take a node panic if it does not exist, as slices do.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) direction: Direction,
    pub(crate) offsets: Vec<u32>,
    pub(crate) neighbours: Vec<u32>,
    pub(crate) weights: Option<Vec<f64>>,
    /// NaN for a node that has none.
    pub(crate) own_weights: Option<Arc<Vec<f64>>>,
    /// Why the weights cannot be used, with the file and line.
    pub(crate) weight_problem: Option<Arc<str>>,
    pub(crate) labels: Option<Arc<Labels>>,
    pub(crate) blocks: Option<Arc<[u32]>>,
    pub(crate) repairs: Repairs,
}

impl Graph {
    /// An unweighted network on the nodes `0..nodes`, from `(source, target)` pairs.
    pub fn from_edges(
        nodes: usize,
        direction: Direction,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, GraphError> {
        Self::from_weighted_edges(nodes, direction, edges.into_iter().map(|(source, target)| (source, target, 1.0)))
    }

    /// A network on the nodes `0..nodes`, from `(source, target, weight)` triples. Weights may be negative.
    pub fn from_weighted_edges(
        nodes: usize,
        direction: Direction,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Self, GraphError> {
        let mut builder = GraphBuilder::new(direction);
        edges.into_iter().try_for_each(|(source, target, weight)| builder.link(nodes, source, target, weight))?;
        builder.finish(nodes)
    }

    /// Assigns each node to a block, such as a community. Blocks are numbered from 0, without gaps.
    pub fn with_blocks(self, blocks: Vec<u32>) -> Result<Self, GraphError> {
        let nodes = self.node_count();
        if blocks.len() != nodes {
            return Err(GraphError::PerNode { what: "blocks", given: blocks.len(), nodes });
        }
        let used: FxHashSet<u32> = blocks.iter().copied().collect();
        if let Some(block) = (0..used.len() as u32).find(|block| !used.contains(block)) {
            return Err(GraphError::EmptyBlock(block));
        }
        Ok(Self { blocks: Some(blocks.into()), ..self })
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges. An undirected edge counts once.
    pub fn edge_count(&self) -> usize {
        if self.is_directed() { self.neighbours.len() } else { self.neighbours.len() / 2 }
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.direction == Direction::Directed
    }

    /// Whether any weight between two nodes differs from 1.
    pub fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// The nodes that influence `node`, in ascending order.
    #[inline]
    pub fn neighbours(&self, node: usize) -> &[u32] {
        &self.neighbours[self.row(node)]
    }

    /// The weights that go with [`Graph::neighbours`], or `None` if the network is unweighted.
    #[inline]
    pub fn weights(&self, node: usize) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| &weights[self.row(node)])
    }

    /// The nodes that influence `node`, each with its weight.
    pub fn weighted_neighbours(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let weight = |at: usize| self.weights.as_ref().map_or(1.0, |weights| weights[at]);
        self.row(node).map(move |at| (self.neighbours[at] as usize, weight(at)))
    }

    /// The weight of the edge from `node` to itself, if there is one.
    #[inline]
    pub fn own_weight(&self, node: usize) -> Option<f64> {
        self.own_weights.as_ref().map(|weights| weights[node]).filter(|weight| !weight.is_nan())
    }

    /// The edges from a node to itself, which [`Graph::edges`] leaves out.
    pub fn self_loops(&self) -> impl Iterator<Item = Edge> {
        let nodes = 0..self.own_weights.as_ref().map_or(0, |weights| weights.len());
        nodes.filter_map(|node| Some(Edge { source: node, target: node, weight: self.own_weight(node)? }))
    }

    /// The same network with no edge from a node to itself.
    #[must_use]
    pub fn without_self_loops(self) -> Self {
        Self { own_weights: None, ..self }
    }

    /// Fails if the file left the weights in doubt: some were missing, or its edges had numbers under another name.
    ///
    /// Call it before using weights. Such a file still says who is joined to whom.
    pub fn check_weights(&self) -> Result<(), GraphError> {
        self.weight_problem.as_ref().map_or(Ok(()), |problem| Err(GraphError::UnclearWeights(problem.to_string())))
    }

    /// How many nodes influence `node`.
    #[inline]
    pub fn degree(&self, node: usize) -> usize {
        self.row(node).len()
    }

    /// Every edge between two nodes, once.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        let into =
            |target| self.weighted_neighbours(target).map(move |(source, weight)| Edge { source, target, weight });
        (0..self.node_count()).flat_map(into).filter(|edge| self.is_directed() || edge.source < edge.target)
    }

    /// A node's name: the one it was given, or else its number.
    pub fn label(&self, node: usize) -> Cow<'_, str> {
        self.labels.as_ref().map_or_else(|| node.to_string().into(), |labels| labels.get(node))
    }

    /// The node with this name.
    pub fn find(&self, label: &str) -> Option<usize> {
        match &self.labels {
            Some(labels) => labels.find(label),
            None => plain_number(label).filter(|&node| node < self.node_count()),
        }
    }

    /// The directed network in which the nodes that are `deaf` have no neighbours, and are still their neighbours'.
    #[must_use]
    pub fn without_ties_into(&self, deaf: &[bool]) -> Self {
        let hears = |node: &usize| deaf.get(*node) != Some(&true);
        let (mut offsets, mut neighbours) = (vec![0], Vec::new());
        for node in 0..self.node_count() {
            neighbours.extend_from_slice(if hears(&node) { self.neighbours(node) } else { &[] });
            offsets.push(neighbours.len() as u32);
        }
        let kept = (0..self.node_count()).filter(hears).filter_map(|node| self.weights(node)).flatten().copied();
        let own = |(node, &weight): (usize, &f64)| if hears(&node) { weight } else { f64::NAN };
        Self {
            direction: Direction::Directed,
            offsets,
            neighbours,
            weights: self.is_weighted().then(|| kept.collect()),
            own_weights: self.own_weights.as_ref().map(|all| Arc::new(all.iter().enumerate().map(own).collect())),
            weight_problem: self.weight_problem.clone(),
            labels: self.labels.clone(),
            blocks: self.blocks.clone(),
            repairs: self.repairs,
        }
    }

    /// Two nodes whose names differ only in case or in a final full stop, and so may be one that was mistyped.
    pub fn lookalikes(&self) -> Option<[usize; 2]> {
        self.labels.as_ref()?.lookalikes()
    }

    /// Each node's block, if the network has blocks.
    pub fn blocks(&self) -> Option<&[u32]> {
        self.blocks.as_deref()
    }

    /// The number of blocks. A network without blocks is one block.
    pub fn block_count(&self) -> usize {
        self.blocks().and_then(|blocks| blocks.iter().max()).map_or(1, |&last| last as usize + 1)
    }

    /// What the network's input had beside its edges.
    pub fn repairs(&self) -> Repairs {
        self.repairs
    }

    /// The network with every edge turned round, whose neighbours are the nodes that each node influences.
    pub fn reversed(&self) -> Cow<'_, Self> {
        if !self.is_directed() {
            return Cow::Borrowed(self);
        }
        let ends: Vec<_> = self.edges().map(|edge| [edge.target as u32, edge.source as u32]).collect();
        Cow::Owned(self.with_edges(self.direction, &ends, self.weights.as_deref()))
    }

    /// Whether any weight differs from 1, own weights included.
    pub(crate) fn has_any_weight(&self) -> bool {
        self.is_weighted() || self.self_loops().any(|edge| edge.weight != 1.0)
    }

    /// The same nodes, joined by other edges, none of which is repeated with another weight.
    pub(crate) fn with_edges(&self, direction: Direction, ends: &[[u32; 2]], weights: Option<&[f64]>) -> Self {
        let (graph, _) = assemble(self.node_count(), direction, ends, weights);
        Self {
            own_weights: self.own_weights.clone(),
            weight_problem: self.weight_problem.clone(),
            labels: self.labels.clone(),
            blocks: self.blocks.clone(),
            ..graph
        }
    }

    #[inline]
    fn row(&self, node: usize) -> Range<usize> {
        self.offsets[node] as usize..self.offsets[node + 1] as usize
    }
}

/// Networks are equal when they have the same nodes in the same order, and the same edges and blocks.
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        (self.direction, &self.offsets, &self.neighbours, &self.weights, &self.blocks)
            == (other.direction, &other.offsets, &other.neighbours, &other.weights, &other.blocks)
            && self.self_loops().eq(other.self_loops())
            && (0..self.node_count()).all(|node| self.label(node) == other.label(node))
    }
}
