//! Clustering and components. Both ignore weights and directions.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Direction, Graph, builder::assemble};

/// Up to this degree a node is no hub, and a network is not dense.
const ORDINARY_DEGREE: usize = 16;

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

    /// Counts each triangle from its corner of lowest degree, so that hubs do not take quadratic time.
    fn triangles(&self) -> Vec<u32> {
        let nodes = self.node_count();
        let mut starts = Vec::with_capacity(nodes + 1);
        let mut above = Vec::with_capacity(self.edge_count());
        // Ordinary nodes rank by number alone, which makes the comparison predictable.
        let rank = |node: usize| (self.degree(node).max(ORDINARY_DEGREE), node);
        for node in 0..nodes {
            starts.push(above.len() as u32);
            let own = rank(node);
            above.extend(self.neighbours(node).iter().filter(|&&other| rank(other as usize) > own));
        }
        starts.push(above.len() as u32);
        let above = |node: usize| -> &[u32] { &above[starts[node] as usize..starts[node + 1] as usize] };

        let mut triangles = vec![0; nodes];
        let mut marked = vec![false; nodes];
        for low in 0..nodes {
            above(low).iter().for_each(|&node| marked[node as usize] = true);
            for &middle in above(low) {
                let mut found = 0;
                for &high in above(middle as usize).iter().filter(|&&high| marked[high as usize]) {
                    triangles[high as usize] += 1;
                    found += 1;
                }
                triangles[low] += found;
                triangles[middle as usize] += found;
            }
            above(low).iter().for_each(|&node| marked[node as usize] = false);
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
