use rand::RngExt;
use rustc_hash::FxHashSet;
use study_stats::Seed;

use crate::{Graph, generators::unordered};

/// Each attempt touches two edges, so an edge of a sparse network stays put with a chance near e⁻²⁰.
const ATTEMPTS_PER_EDGE: usize = 10;

impl Graph {
    /// A random network in which every node keeps its degree, made by swapping the ends of pairs of edges.
    ///
    /// It is the control that separates the effect of clustering from that of degree. A directed network keeps both
    /// in-degrees and out-degrees. Labels and blocks stay with their nodes, and weights move with their edges.
    #[must_use]
    pub fn rewired(&self, seed: Seed) -> Self {
        let mut ends: Vec<_> = self.edges().map(|edge| [edge.source as u32, edge.target as u32]).collect();
        let weights: Option<Vec<_>> = self.is_weighted().then(|| self.edges().map(|edge| edge.weight).collect());
        let key = |edge| if self.is_directed() { edge } else { unordered(edge) };
        let mut present: FxHashSet<_> = ends.iter().map(|&edge| key(edge)).collect();
        let mut rng = seed.rng();
        for _ in 0..ATTEMPTS_PER_EDGE * ends.len() {
            let [first, second] = [(); 2].map(|()| rng.random_range(0..ends.len() as u32) as usize);
            let ([a, b], [mut c, mut d]) = (ends[first], ends[second]);
            if !self.is_directed() && rng.random() {
                (c, d) = (d, c);
            }
            if a == d || c == b || present.contains(&key([a, d])) || present.contains(&key([c, b])) {
                continue;
            }
            for (edge, new) in [(first, [a, d]), (second, [c, b])] {
                present.remove(&key(std::mem::replace(&mut ends[edge], new)));
                present.insert(key(new));
            }
        }
        self.with_edges(self.direction, &ends, weights.as_deref())
    }
}
