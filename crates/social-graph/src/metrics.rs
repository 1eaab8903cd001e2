//! Clustering and components. Both ignore weights and directions.

use std::hint::black_box;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Direction, Graph, builder::assemble};

/// Up to this degree a node is no hub, and a network is not dense.
const ORDINARY_DEGREE: usize = 16;
/// How many nodes' neighbours are fetched from memory together.
const LOOK_AHEAD: usize = 128;

/// The figures that describe a network in a report.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The number of nodes.
    pub nodes: usize,
    /// The number of edges.
    pub edges: usize,
    /// The mean local clustering coefficient.
    pub clustering: f64,
    /// The mean number of nodes that influence a node.
    pub mean_degree: f64,
    /// The number of connected components.
    pub components: usize,
    /// Whether edges have a direction.
    pub directed: bool,
}

/// The connected components of a network, numbered in the order of their first nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    /// Each node's component.
    pub of_node: Vec<u32>,
    /// Each component's number of nodes.
    pub sizes: Vec<usize>,
}

impl Graph {
    /// Size, clustering and connectedness.
    pub fn summary(&self) -> Summary {
        let (clustering, components) = rayon::join(|| self.clustering(), || self.components().sizes.len());
        let (nodes, edges, directed) = (self.node_count(), self.edge_count(), self.is_directed());
        Summary { nodes, edges, clustering, mean_degree: self.mean_degree(), components, directed }
    }

    /// The mean number of nodes that influence a node.
    pub fn mean_degree(&self) -> f64 {
        self.neighbours.len() as f64 / self.node_count() as f64
    }

    /// The mean of [`Graph::local_clustering`] over all nodes, as networkx's `average_clustering` gives it.
    pub fn clustering(&self) -> f64 {
        self.local_clustering().iter().sum::<f64>() / self.node_count() as f64
    }

    /// For each node, the share of pairs of its neighbours that are joined, or 0 with fewer than two neighbours.
    pub fn local_clustering(&self) -> Vec<f64> {
        if self.is_directed() {
            let ends: Vec<_> = self.edges().map(|edge| [edge.source as u32, edge.target as u32]).collect();
            return assemble(self.node_count(), Direction::Undirected, &ends, None).0.local_clustering();
        }
        let coefficient = |(node, triangles)| match self.degree(node) as f64 {
            ..2.0 => 0.0,
            degree => 2.0 * f64::from(triangles) / (degree * (degree - 1.0)),
        };
        let is_dense = self.mean_degree() > ORDINARY_DEGREE.max(self.node_count() / 16) as f64;
        let triangles = if is_dense { self.triangles_by_bits() } else { self.triangles() };
        triangles.into_iter().enumerate().map(coefficient).collect()
    }

    /// The parts of the network that no edge joins.
    pub fn components(&self) -> Components {
        // Union-find in which a node's parent never has a higher number, so one pass in order then numbers the sets.
        let mut parent: Vec<u32> = (0..self.node_count() as u32).collect();
        for node in 0..self.node_count() as u32 {
            self.look_ahead(node as usize, &parent);
            for &other in self.neighbours(node as usize).iter().filter(|&&other| self.is_directed() || other < node) {
                let (a, b) = (root(&mut parent, node), root(&mut parent, other));
                parent[a.max(b) as usize] = a.min(b);
            }
        }
        let (mut of_node, mut sizes) = (parent, Vec::new());
        for node in 0..of_node.len() {
            let parent = of_node[node] as usize;
            of_node[node] = if parent == node { sizes.len() as u32 } else { of_node[parent] };
            if parent == node {
                sizes.push(0);
            }
            sizes[of_node[node] as usize] += 1;
        }
        Components { of_node, sizes }
    }

    /// Now and then, reads the values of the coming nodes' neighbours. These reads do not wait for each other, so a
    /// large network's cache misses overlap.
    #[inline]
    fn look_ahead(&self, node: usize, values: &[u32]) {
        if node.is_multiple_of(LOOK_AHEAD) {
            let end = self.offsets[(node + LOOK_AHEAD).min(self.node_count())];
            let coming = &self.neighbours[self.offsets[node] as usize..end as usize];
            black_box(coming.iter().fold(0, |all, &other| all ^ values[other as usize]));
        }
    }

    /// Intersects rows of the adjacency matrix, which for a dense network is smaller than its lists.
    fn triangles_by_bits(&self) -> Vec<u32> {
        let (nodes, words) = (self.node_count(), self.node_count().div_ceil(64));
        let mut matrix = vec![0u64; nodes * words];
        for (node, row) in matrix.chunks_mut(words).enumerate() {
            self.neighbours(node).iter().for_each(|&other| row[other as usize / 64] |= 1 << (other % 64));
        }
        let row = |node: usize| &matrix[node * words..][..words];
        let shared =
            |a: usize, b: u32| row(a).iter().zip(row(b as usize)).map(|(a, b)| (a & b).count_ones()).sum::<u32>();
        let at = |node| self.neighbours(node).iter().map(|&other| shared(node, other)).sum::<u32>() / 2;
        (0..nodes).into_par_iter().map(at).collect()
    }

    /// Keeps each edge at its end of lower degree, so that hubs do not take quadratic time. Returns where each node's
    /// row starts, and the rows.
    fn upward_edges(&self) -> (Vec<u32>, Vec<u32>) {
        // Ordinary nodes rank by number alone, which keeps a row near its node in memory.
        let rank = |node: usize| (self.degree(node).max(ORDINARY_DEGREE) as u64) << 32 | node as u64;
        let mut starts = Vec::with_capacity(self.node_count() + 1);
        let (mut above, mut kept) = (vec![0; self.edge_count() + 1], 0);
        for node in 0..self.node_count() {
            self.look_ahead(node, &self.offsets);
            starts.push(kept as u32);
            let own = rank(node);
            for &other in self.neighbours(node) {
                above[kept] = other;
                kept += usize::from(rank(other as usize) > own);
            }
        }
        starts.push(kept as u32);
        (starts, above)
    }

    /// Counts each triangle from its lowest corner.
    fn triangles(&self) -> Vec<u32> {
        let nodes = self.node_count();
        let (starts, upward) = self.upward_edges();
        let span = |from: usize, to: usize| &upward[starts[from] as usize..starts[to.min(nodes)] as usize];
        let above = |node: u32| span(node as usize, node as usize + 1);
        let mut triangles = vec![0; nodes];
        let mut marked = vec![0u64; nodes.div_ceil(64)];
        for low in 0..nodes as u32 {
            if (low as usize).is_multiple_of(LOOK_AHEAD) {
                // As in `look_ahead`, for the rows of the coming middle corners.
                let coming = span(low as usize, low as usize + LOOK_AHEAD);
                black_box(coming.iter().fold(0, |all, &middle| all ^ upward[starts[middle as usize] as usize]));
            }
            above(low).iter().for_each(|&node| marked[node as usize / 64] |= 1 << (node % 64));
            for &middle in above(low) {
                let mut found = 0;
                for &high in above(middle).iter().filter(|&&high| marked[high as usize / 64] >> (high % 64) & 1 == 1) {
                    triangles[high as usize] += 1;
                    found += 1;
                }
                if found > 0 {
                    triangles[low as usize] += found;
                    triangles[middle as usize] += found;
                }
            }
            above(low).iter().for_each(|&node| marked[node as usize / 64] = 0);
        }
        triangles
    }
}

fn root(parent: &mut [u32], mut node: u32) -> u32 {
    while parent[node as usize] != node {
        parent[node as usize] = parent[parent[node as usize] as usize];
        node = parent[node as usize];
    }
    node
}
