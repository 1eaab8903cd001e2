//! Means that graph-tool gave, as `record.py` stored them.

use netsim::{Placement, Selection, Simulation, TableRule};
use serde::Deserialize;
use social_graph::{Direction, Graph};

use crate::support::*;

#[derive(Deserialize)]
struct Recorded {
    adopt: Vec<f64>,
    retain: Vec<f64>,
    networks: Vec<Network>,
}

#[derive(Deserialize)]
struct Network {
    name: String,
    nodes: usize,
    edges: Vec<(usize, usize)>,
    runs: Vec<Run>,
}

#[derive(Debug, Deserialize)]
struct Run {
    retention: bool,
    seed_fraction: f64,
    steps: usize,
    mean: f64,
    se: f64,
}

#[test]
fn means_agree_with_graph_tool_within_sampling_error() {
    let recorded: Recorded = serde_json::from_str(include_str!("graph_tool.json")).unwrap();
    let rule = TableRule::new(recorded.adopt, Some(recorded.retain)).unwrap();
    assert_eq!(recorded.networks.len(), 3);
    for network in recorded.networks {
        let graph = Graph::from_edges(network.nodes, Direction::Undirected, network.edges).unwrap();
        for run in network.runs {
            let simulation = Simulation::new(run.steps).replicates(200_000 / network.nodes).retention(run.retention);
            let simulation = simulation.seeds(Selection::Fraction(run.seed_fraction, Placement::Random));
            let (mean, error) = mean_and_error(&simulation.run(&graph, &rule).unwrap().final_fractions());
            assert!((mean - run.mean).abs() < ERRORS * error.hypot(run.se), "{mean} on {}: {run:?}", network.name);
        }
    }
}
