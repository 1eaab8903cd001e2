//! Seeds and zealots.

use netsim::{Placement, Selection, Simulation, TableRule};
use social_graph::{Direction, Graph};

use crate::support::*;

const PLACEMENTS: [Placement; 4] =
    [Placement::Random, Placement::Clustered, Placement::HighestDegree, Placement::FirstBlock];

fn chosen(graph: &Graph, count: usize, placement: Placement, replicates: usize) -> Vec<Vec<usize>> {
    let simulation = Simulation::new(0).replicates(replicates).record_adoption_times(true);
    let cascades = simulation.seeds(Selection::Count(count, placement)).run(graph, &step(5)).unwrap();
    (0..replicates).map(|replicate| believers_by(&cascades, replicate, 0)).collect()
}

#[test]
fn seeds_and_zealots_never_overlap_and_their_counts_are_exact() {
    let graph = graph("sbm:sizes=10+10,p_in=0.3,p_out=0.02");
    let everyone_abandons = TableRule::new(vec![0.0], Some(vec![0.0])).unwrap();
    let seeds = PLACEMENTS.map(|placement| Selection::Fraction(0.6, placement));
    for seeds in seeds.into_iter().chain([Selection::Listed((0..12).collect())]) {
        for zealots in PLACEMENTS.map(|placement| Selection::Count(7, placement)) {
            let simulation = Simulation::new(1).replicates(30).retention(true).seeds(seeds.clone()).zealots(zealots);
            assert_eq!(simulation.run(&graph, &everyone_abandons).unwrap().mean_trajectory(), [0.95, 0.35]);
        }
    }
}

#[test]
fn fractions_round_half_to_even() {
    assert_eq!(
        [0.0, 0.05, 0.15, 0.25, 1.0].map(|f| Selection::Fraction(f, Placement::Random).count(10)),
        [0, 0, 2, 2, 10]
    );
}

#[test]
fn random_seeds_are_uniform() {
    let picks = chosen(&graph("ba:n=40,m=2"), 3, Placement::Random, 2000);
    assert_distribution(picks.into_iter().flatten(), &[1.0 / 40.0; 40]);
}

#[test]
fn clustered_seeds_on_a_lattice_are_an_unbroken_arc() {
    for count in 1..20 {
        for seeds in chosen(&graph("ring:n=30,degree=6"), count, Placement::Clustered, 10) {
            let ends = seeds.iter().filter(|&node| !seeds.contains(&((node + 1) % 30))).count();
            assert_eq!((seeds.len(), ends), (count, 1), "{seeds:?}");
        }
    }
}

#[test]
fn highest_degree_means_the_largest_audience() {
    let edges = [(0, 1), (0, 2), (0, 3), (1, 4), (2, 4), (3, 4), (5, 4)];
    let hub = |direction| chosen(&Graph::from_edges(6, direction, edges).unwrap(), 1, Placement::HighestDegree, 1);
    assert_eq!((hub(Direction::Directed), hub(Direction::Undirected)), (vec![vec![0]], vec![vec![4]]));
    let ties = chosen(&graph("ring:n=12"), 1, Placement::HighestDegree, 600);
    assert_distribution(ties.into_iter().flatten(), &[1.0 / 12.0; 12]);
}

#[test]
fn the_first_block_fills_first() {
    let graph = graph("sbm:sizes=5+10+5,p_in=0.5,p_out=0.1");
    assert!(chosen(&graph, 4, Placement::FirstBlock, 20).iter().flatten().all(|&node| node < 5));
    assert!(chosen(&graph, 7, Placement::FirstBlock, 20).iter().all(|seeds| seeds[..5] == [0, 1, 2, 3, 4]));
}

#[test]
fn choosing_more_only_adds() {
    let graph = graph("sbm:sizes=8+20,p_in=0.3,p_out=0.05");
    for placement in PLACEMENTS {
        for (fewer, more) in chosen(&graph, 5, placement, 20).iter().zip(chosen(&graph, 11, placement, 20)) {
            assert!(fewer.iter().all(|node| more.contains(node)), "{placement}");
        }
    }
}
