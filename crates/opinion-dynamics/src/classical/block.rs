//! An undirected network's ties, laid out for many products with a vector.

use social_graph::Graph;

/// The members in a block, whose values fit in the processor's nearest caches.
pub const SIZE: usize = 1 << 12;

/// The ties of [`SIZE`] consecutive members, as flat lists.
///
/// Summing row by row is about twice as slow: the processor mispredicts where most rows end, and then waits for each
/// distant neighbour's value in turn. In a list of its own, the distant values are fetched many at a time.
pub struct Block {
    /// Each tie within the block, once, with both ends counted from the block's first member.
    near: Ties,
    /// Each other tie: its target counted in that way, and its source counted in the whole network.
    far: Ties<u32>,
}

#[derive(Default)]
struct Ties<Source = u16> {
    ends: Vec<(u16, Source)>,
    /// Empty if the network is unweighted.
    weights: Vec<f64>,
}

impl<Source: Copy> Ties<Source> {
    #[inline]
    fn for_each(&self, mut visit: impl FnMut(usize, Source, f64)) {
        if self.weights.is_empty() {
            self.ends.iter().for_each(|&(target, source)| visit(usize::from(target) % SIZE, source, 1.0));
        } else {
            let weighted = self.ends.iter().zip(&self.weights);
            weighted.for_each(|(&(target, source), &weight)| visit(usize::from(target) % SIZE, source, weight));
        }
    }
}

impl Block {
    pub fn new(network: &Graph, first: usize) -> Self {
        let (mut near, mut far) = (Ties::default(), Ties::default());
        for member in first..network.node_count().min(first + SIZE) {
            let (target, weights) = ((member - first) as u16, network.weights(member));
            for (at, &source) in network.neighbours(member).iter().enumerate() {
                let offset = (source as usize).wrapping_sub(first);
                if offset >= SIZE {
                    far.ends.push((target, source));
                    far.weights.extend(weights.map(|weights| weights[at]));
                } else if offset > target.into() {
                    near.ends.push((target, offset as u16));
                    near.weights.extend(weights.map(|weights| weights[at]));
                }
            }
        }
        Self { near, far }
    }

    /// The weighted sum of each member's neighbours' `values`, for the block that starts at `first`.
    pub fn sums(&self, first: usize, values: &[f64]) -> [f64; SIZE] {
        let (mut sums, mut mirrored) = ([0.0; SIZE], [0.0; SIZE]);
        self.far.for_each(|target, source, weight| sums[target] += weight * values[source as usize]);
        let own = &values[first..];
        self.near.for_each(|low, high, weight| {
            sums[low] += weight * own[usize::from(high)];
            mirrored[usize::from(high) % SIZE] += weight * own[low];
        });
        sums.iter_mut().zip(mirrored).for_each(|(sum, more)| *sum += more);
        sums
    }
}
