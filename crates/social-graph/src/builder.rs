use std::sync::Arc;

use crate::{Direction, Graph, GraphError, MAX_EDGES, MAX_NODES, Repairs, labels::Labels};

/// Builds a network from named nodes, which are numbered in order of first appearance.
///
/// An edge given twice is one edge. An edge from a node to itself is left out and counted, since nobody is their own
/// peer.
///
/// ```
/// use social_graph::{Direction, GraphBuilder};
///
/// let mut builder = GraphBuilder::new(Direction::Directed);
/// builder.add_edge("editor", "reader", 2.0)?;
/// builder.add_node("hermit");
/// let graph = builder.build()?;
/// assert_eq!(graph.find("reader").map(|node| graph.degree(node)), Some(1));
/// # Ok::<(), social_graph::GraphError>(())
/// ```
#[derive(Clone, Debug)]
pub struct GraphBuilder {
    direction: Direction,
    labels: Labels,
    ends: Vec<[u32; 2]>,
    weights: Option<Vec<f64>>,
    repairs: Repairs,
}

impl GraphBuilder {
    /// Starts with no nodes.
    pub fn new(direction: Direction) -> Self {
        Self { direction, labels: Labels::default(), ends: Vec::new(), weights: None, repairs: Repairs::default() }
    }

    /// Adds a node unless it exists, and returns its number.
    pub fn add_node(&mut self, label: &str) -> usize {
        self.labels.find_or_add(label)
    }

    /// Adds an edge, and its ends unless they exist. Use a weight of 1 in an unweighted network.
    pub fn add_edge(&mut self, source: &str, target: &str, weight: f64) -> Result<(), GraphError> {
        let (source, target) = (self.add_node(source), self.add_node(target));
        self.link(self.labels.len(), source, target, weight)
    }

    /// The network.
    pub fn build(self) -> Result<Graph, GraphError> {
        let nodes = self.labels.len();
        self.finish(nodes)
    }

    /// The weight that a file gives, or else 1, which is counted.
    pub(crate) fn weight_or_one(&mut self, weight: Option<f64>) -> f64 {
        self.repairs.missing_weights += usize::from(weight.is_none());
        weight.unwrap_or(1.0)
    }

    pub(crate) fn link(&mut self, nodes: usize, source: usize, target: usize, weight: f64) -> Result<(), GraphError> {
        if nodes > MAX_NODES || self.ends.len() == MAX_EDGES {
            return Err(GraphError::TooLarge);
        }
        if source.max(target) >= nodes {
            return Err(GraphError::NoSuchNode { node: source.max(target), nodes });
        }
        if !weight.is_finite() {
            return Err(GraphError::Weight(weight));
        }
        if source == target {
            self.repairs.self_loops += 1;
            return Ok(());
        }
        if weight != 1.0 || self.weights.is_some() {
            self.weights.get_or_insert_with(|| vec![1.0; self.ends.len()]).push(weight);
        }
        self.ends.push([source as u32, target as u32]);
        Ok(())
    }

    pub(crate) fn finish(self, nodes: usize) -> Result<Graph, GraphError> {
        if !(1..=MAX_NODES).contains(&nodes) {
            return Err(if nodes == 0 { GraphError::Empty } else { GraphError::TooLarge });
        }
        let (graph, conflict) = assemble(nodes, self.direction, &self.ends, self.weights.as_deref());
        let labels = (self.labels.len() > 0).then(|| Arc::new(self.labels));
        let missing_weights = if graph.is_weighted() { self.repairs.missing_weights } else { 0 };
        let graph = Graph { labels, repairs: Repairs { missing_weights, ..self.repairs }, ..graph };
        match conflict {
            None => Ok(graph),
            Some(Conflict { ends, weights: [first, second] }) => {
                let [from, to] = ends.map(|node| graph.label(node).into_owned());
                Err(GraphError::ConflictingWeights { from, to, first, second })
            }
        }
    }
}

/// An edge that was given two different weights.
pub(crate) struct Conflict {
    ends: [usize; 2],
    weights: [f64; 2],
}

/// Sorts edges without self-loops into rows, keeping one of each.
pub(crate) fn assemble(
    nodes: usize,
    direction: Direction,
    ends: &[[u32; 2]],
    weights: Option<&[f64]>,
) -> (Graph, Option<Conflict>) {
    let mut conflict = None;
    let (offsets, neighbours, weights) = match weights {
        None => {
            let (offsets, neighbours) = rows(nodes, direction, ends, |node, _| node, |&node| node, |_, _, _| ());
            (offsets, neighbours, None)
        }
        Some(weights) => {
            let repeated = |target, (source, first): (u32, f64), (_, second)| {
                if first != second {
                    conflict.get_or_insert(Conflict { ends: [source as usize, target], weights: [first, second] });
                }
            };
            let entry = |node, edge: usize| (node, weights[edge]);
            let (offsets, entries) = rows(nodes, direction, ends, entry, |entry| entry.0, repeated);
            let (neighbours, weights) = entries.into_iter().unzip();
            (offsets, neighbours, Some(weights))
        }
    };
    let graph =
        Graph { direction, offsets, neighbours, weights, labels: None, blocks: None, repairs: Repairs::default() };
    (graph, conflict)
}

/// A counting sort by target. Returns where each row starts, and the rows.
fn rows<T: Copy + Default>(
    nodes: usize,
    direction: Direction,
    ends: &[[u32; 2]],
    entry: impl Fn(u32, usize) -> T,
    source_of: impl Fn(&T) -> u32,
    mut repeated: impl FnMut(usize, T, T),
) -> (Vec<u32>, Vec<T>) {
    let both_ways = direction == Direction::Undirected;
    let mut cursors = vec![0u32; nodes + 1];
    for &[source, target] in ends {
        cursors[target as usize] += 1;
        cursors[source as usize] += u32::from(both_ways);
    }
    let mut total = 0;
    for cursor in &mut cursors {
        total += std::mem::replace(cursor, total);
    }
    let mut entries = vec![T::default(); total as usize];
    let mut place = |row: u32, entry| {
        entries[cursors[row as usize] as usize] = entry;
        cursors[row as usize] += 1;
    };
    for (edge, &[source, target]) in ends.iter().enumerate() {
        place(target, entry(source, edge));
        if both_ways {
            place(source, entry(target, edge));
        }
    }

    // Each cursor now marks the end of its row. Close the gaps that repeats leave, and make it mark the start.
    let (mut start, mut kept) = (0, 0);
    for (node, cursor) in cursors.iter_mut().enumerate() {
        let first_kept = kept;
        let end = std::mem::replace(cursor, kept as u32) as usize;
        entries[start..end].sort_unstable_by_key(&source_of);
        for at in start..end {
            if kept > first_kept && source_of(&entries[kept - 1]) == source_of(&entries[at]) {
                repeated(node, entries[kept - 1], entries[at]);
            } else {
                entries[kept] = entries[at];
                kept += 1;
            }
        }
        start = end;
    }
    entries.truncate(kept);
    entries.shrink_to_fit();
    (cursors, entries)
}
