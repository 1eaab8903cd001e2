use proptest::test_runner::{Config, RngSeed};
use social_graph::{Direction, Graph, Topology};
use study_stats::Seed;

/// The same cases on every run.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn network(description: &str) -> Graph {
    description.parse::<Topology>().unwrap().generate(Seed::new(1))
}

pub fn directed(nodes: usize, edges: &[(usize, usize)]) -> Graph {
    Graph::from_edges(nodes, Direction::Directed, edges.iter().copied()).unwrap()
}

/// A weighted network with about `degree` ties a node, of which a share is negative. It may have isolated parts.
pub fn tangle(nodes: usize, degree: f64, is_directed: bool, negative: f64, seed: u64) -> Graph {
    let draw =
        |a: usize, b: usize, purpose: u64| Seed::new(seed).index(a as u64).index(b as u64).index(purpose).uniform();
    let pairs =
        (0..nodes).flat_map(|a| (0..nodes).map(move |b| (a, b))).filter(|(a, b)| a < b || (is_directed && a > b));
    let ties = pairs.filter(|&(a, b)| draw(a, b, 0) * (nodes as f64) < degree);
    let ties = ties.map(|(a, b)| (a, b, (0.2 + draw(a, b, 1)).copysign(draw(a, b, 2) - negative)));
    Graph::from_weighted_edges(nodes, if is_directed { Direction::Directed } else { Direction::Undirected }, ties)
        .unwrap()
}

/// Two blocks of `size`. Each member has two ties within its block and one across.
pub fn prism(size: usize) -> Graph {
    let rings = (0..2 * size).map(|node| (node, node / size * size + (node + 1) % size));
    let graph =
        Graph::from_edges(2 * size, Direction::Undirected, rings.chain((0..size).map(|node| (node, node + size))));
    graph.unwrap().with_blocks((0..2 * size).map(|node| (node / size) as u32).collect()).unwrap()
}

pub fn opinions(nodes: usize, seed: u64) -> Vec<f64> {
    (0..nodes as u64).map(|node| 100.0 * Seed::new(seed).child("opinions").index(node).uniform()).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    assert!(a.len() == b.len() && a.iter().chain(b).all(|x| x.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let (gap, shown) = (distance(found, expected), found.len().min(8));
    assert!(gap <= tolerance, "{:?} is {gap} from {:?}", &found[..shown], &expected[..shown]);
}
