//! The edges of each family of networks, for parameters that `Topology` has checked.

use rand::RngExt;
use rustc_hash::FxHashSet;
use study_stats::Generator;

/// Edge `node * degree / 2 + j` joins `node` to the node `j + 1` places on.
pub(crate) fn ring(nodes: usize, degree: usize) -> Vec<[u32; 2]> {
    let (nodes, reach) = (nodes as u32, degree as u32 / 2);
    let mut ends = Vec::with_capacity(nodes as usize * reach as usize);
    for node in 0..nodes {
        ends.extend((node + 1..=node + reach).map(|far| [node, if far < nodes { far } else { far - nodes }]));
    }
    ends
}

/// Rewires the nearest neighbours all round the ring, then the second nearest, as Watts and Strogatz (1998) do.
pub(crate) fn watts_strogatz(nodes: usize, degree: usize, p: f64, rng: &mut Generator) -> Vec<[u32; 2]> {
    let reach = degree / 2;
    let mut ends = ring(nodes, degree);
    let mut degrees = vec![degree as u32; nodes];
    let mut moved = FxHashSet::with_capacity_and_hasher((p * ends.len() as f64) as usize, Default::default());
    let lattice_joins = |ends: &[[u32; 2]], from: usize, to: usize| {
        let distance = (to + nodes - from) % nodes;
        (1..=reach).contains(&distance) && ends[from * reach + distance - 1][1] as usize == to
    };
    each_success(ends.len() as u64, p, rng, |trial, rng| {
        let (node, lap) = (trial as usize % nodes, trial as usize / nodes);
        if degrees[node] as usize == nodes - 1 {
            return;
        }
        let new = loop {
            let other = rng.random_range(0..nodes as u32) as usize;
            let taken = other == node || lattice_joins(&ends, node, other) || lattice_joins(&ends, other, node);
            if !taken && moved.insert(unordered([node as u32, other as u32])) {
                break other;
            }
        };
        let old = std::mem::replace(&mut ends[node * reach + lap][1], new as u32);
        degrees[old as usize] -= 1;
        degrees[new] += 1;
    });
    ends
}

pub(crate) fn blocks(sizes: &[usize], p_in: f64, p_out: f64, rng: &mut Generator) -> Vec<[u32; 2]> {
    let mut ends = Vec::new();
    let mut earlier = 0;
    for size in sizes.iter().map(|&size| size as u64) {
        each_success(size * (size - 1) / 2, p_in, rng, |pair, _| {
            let high = (8 * pair + 1).isqrt().div_ceil(2);
            let low = pair - high * (high - 1) / 2;
            ends.push([(earlier + low) as u32, (earlier + high) as u32]);
        });
        each_success(size * earlier, p_out, rng, |pair, _| {
            ends.push([(pair % earlier) as u32, (earlier + pair / earlier) as u32]);
        });
        earlier += size;
    }
    ends
}

/// A random end of a random edge is a node drawn in proportion to its degree.
pub(crate) fn barabasi_albert(nodes: usize, m: usize, rng: &mut Generator) -> Vec<[u32; 2]> {
    let mut ends = Vec::with_capacity((nodes - m) * m);
    ends.extend((1..=m as u32).map(|leaf| [0, leaf]));
    let mut last_joined_by = vec![0; nodes];
    for node in m as u32 + 1..nodes as u32 {
        let before = ends.len();
        while ends.len() < before + m {
            let other = ends.as_flattened()[rng.random_range(0..2 * before as u32) as usize];
            if std::mem::replace(&mut last_joined_by[other as usize], node) != node {
                ends.push([other, node]);
            }
        }
    }
    ends
}

/// One key for both orders of a pair.
pub(crate) fn unordered([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

/// Visits the successes among independent trials by jumping over the failures (Batagelj and Brandes 2005).
fn each_success(trials: u64, p: f64, rng: &mut Generator, mut visit: impl FnMut(u64, &mut Generator)) {
    if p == 0.0 {
        return;
    }
    let log_failure = (-p).ln_1p();
    let mut trial = 0u64;
    loop {
        let failures = if p < 1.0 { (1.0 - rng.random::<f64>()).ln() / log_failure } else { 0.0 };
        trial = trial.saturating_add(failures as u64);
        if trial >= trials {
            return;
        }
        visit(trial, rng);
        trial += 1;
    }
}
