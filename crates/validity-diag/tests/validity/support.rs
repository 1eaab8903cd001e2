use std::sync::Arc;

use opinion_dynamics::{Planted, Runs};
use social_graph::{Direction, Graph, Topology};
use study_stats::Seed;
use validity_diag::{Design, Diagnosis, Evidence};

pub fn complete() -> Arc<Graph> {
    Topology::complete(6).unwrap().generate(Seed::new(0)).into()
}

pub fn star() -> Arc<Graph> {
    Graph::from_edges(6, Direction::Undirected, (1..6).map(|leaf| (0, leaf))).unwrap().into()
}

/// The default design's runs of a planted agent.
pub fn runs(planted: Planted, network: &Arc<Graph>, seed: u64) -> Runs {
    pollster::block_on(Design::default().run(&planted.agent().unwrap(), network, Seed::new(seed))).unwrap()
}

pub fn diagnose(planted: Planted, seed: u64) -> Diagnosis {
    Evidence::of(&runs(planted, &complete(), seed)).unwrap().diagnose().unwrap()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
