//! Rules whose cascades can be worked out by hand.

use netsim::{
    PerClass, Placement, Randomness, Rounding, Schedule, Selection, Simulation, Situation, TableRule, WithoutPeers,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use social_graph::{Direction, Graph};

use crate::support::*;

const SCHEDULES: [Schedule; 2] = [Schedule::Synchronous, Schedule::RandomSequential];

fn constant(adopt: f64, retain: f64) -> TableRule {
    TableRule::new(vec![adopt], Some(vec![retain])).unwrap()
}

#[test]
fn a_constant_kernel_converts_geometrically() {
    let simulation = Simulation::new(12).replicates(300).seeds(Selection::Fraction(0.2, Placement::Random));
    for schedule in SCHEDULES {
        let simulation = simulation.clone().schedule(schedule).record_trajectories(true);
        let cascades = simulation.run(&graph("ba:n=100,m=2"), &constant(0.1, 0.0)).unwrap();
        for (step, mean) in cascades.mean_trajectory().into_iter().enumerate() {
            let shares: Vec<_> = (0..300).map(|replicate| cascades.trajectory(replicate).unwrap()[step]).collect();
            assert_mean(&shares, 1.0 - 0.8 * 0.9f64.powi(step as i32));
            assert!((mean - mean_and_error(&shares).0).abs() < 1e-12);
        }
    }
}

#[test]
fn draws_are_independent_across_agents_steps_and_replicates() {
    // Any dependence would make the count of converts differ from a binomial one.
    let simulation = Simulation::new(3).replicates(10_000);
    let finals = simulation.run(&graph("ring:n=64"), &constant(0.2, 1.0)).unwrap().final_fractions();
    let p = 1.0 - 0.8f64.powi(3);
    let ways = |k: i32| (0..k).map(|i| f64::from(64 - i) / f64::from(i + 1)).product::<f64>();
    let exact: Vec<_> = (0..=64).map(|k| ways(k) * p.powi(k) * (1.0 - p).powi(64 - k)).collect();
    assert_distribution(finals.iter().map(|share| (share * 64.0) as usize), &exact);
    assert_mean(&finals.windows(2).map(|pair| (pair[0] - p) * (pair[1] - p)).collect::<Vec<_>>(), 0.0);
}

#[test]
fn a_small_chance_converts_many_under_repeated_trials_but_not_under_persistent_thresholds() {
    let (simulation, ring) = (Simulation::new(50).replicates(100), graph("ring:n=200"));
    let repeated = simulation.run(&ring, &constant(0.01, 1.0)).unwrap();
    assert_mean(&repeated.final_fractions(), 1.0 - 0.99f64.powi(50));
    let persistent = simulation.chance(Randomness::PersistentThresholds).run(&ring, &constant(0.01, 1.0)).unwrap();
    assert_mean(&persistent.final_fractions(), 0.01);
    assert_eq!(persistent.mean_trajectory()[1], persistent.mean_final_fraction());
}

#[test]
fn without_peers_adoption_and_abandonment_balance() {
    let rule = WithoutPeers(TableRule::new(vec![0.1, 1.0], Some(vec![0.7, 1.0])).unwrap());
    let cascades = Simulation::new(40).replicates(200).retention(true).run(&graph("ring:n=50"), &rule).unwrap();
    assert_mean(&cascades.final_fractions(), 0.1 / (0.1 + 0.3));
}

#[test]
fn each_block_or_agent_follows_its_own_rule() {
    let (blocks, simulation) = (graph("sbm:sizes=30+10,p_in=0.3,p_out=0.1"), Simulation::new(1).replicates(500));
    let shares = simulation.run(&blocks, &PerClass(vec![constant(0.2, 1.0), constant(0.7, 1.0)])).unwrap();
    assert_mean(&shares.block_final_fractions()[0], 0.2);
    assert_mean(&shares.block_final_fractions()[1], 0.7);

    let every_third = PerClass((0..40).map(|agent| constant(f64::from(agent % 3 == 0), 1.0)).collect());
    let simulation = Simulation::new(1).classes((0..40).collect()).record_adoption_times(true);
    let believers = believers_by(&simulation.run(&blocks, &every_third).unwrap(), 0, 1);
    assert_eq!(believers, (0..40).step_by(3).collect::<Vec<_>>());
}

#[test]
fn an_isolate_sees_no_believers() {
    let graph = Graph::from_edges(3, Direction::Undirected, [(0, 1)]).unwrap();
    let simulation = Simulation::new(5).seeds(Selection::Listed(vec![0])).record_adoption_times(true);
    assert_eq!(simulation.run(&graph, &step(1)).unwrap().adoption_times(0).unwrap(), [Some(0), Some(1), None]);
    assert_eq!(simulation.run(&graph, &step(0)).unwrap().final_fractions(), [1.0]);
}

#[test]
fn ties_round_as_asked() {
    let counts = |rounding: Rounding, degree| -> Vec<_> {
        (0..=degree).map(|believers| rounding.count_out_of(10, Situation { class: 0, degree, believers })).collect()
    };
    assert_eq!(counts(Rounding::HalfEven, 4), [0, 2, 5, 8, 10]);
    assert_eq!(counts(Rounding::HalfUp, 4), [0, 3, 5, 8, 10]);
    assert_eq!(counts(Rounding::HalfDown, 4), [0, 2, 5, 7, 10]);
    assert_eq!(counts(Rounding::HalfUp, 6), [0, 2, 3, 5, 7, 8, 10]);
    assert_eq!(counts(Rounding::HalfUp, 0), [0]);
    for degree in 1..200 {
        let counts = counts(Rounding::HalfEven, degree);
        assert!(counts.iter().zip(counts.iter().rev()).all(|(believers, others)| believers + others == 10));
    }
}

/// The expected means come from a separate simulation, and are given to two decimals.
#[test]
fn rounding_and_placement_change_cascades_by_known_amounts() {
    let (lattice, random) = (topology("ws:n=30,degree=6,p=0"), topology("ws:n=30,degree=6,p=1"));
    let cases = [
        (&random, step(3), Selection::Count(2, Placement::Random), 0.44),
        (&random, step(3).rounding(Rounding::HalfUp), Selection::Count(2, Placement::Random), 0.82),
        (&lattice, step(3), Selection::Count(2, Placement::Random), 0.45),
        (&lattice, step(5), Selection::Count(4, Placement::Clustered), 1.0),
        (&lattice, step(5), Selection::Count(4, Placement::Random), 0.43),
        (&random, step(5), Selection::Count(4, Placement::Random), 0.16),
    ];
    for (network, rule, seeds, expected) in cases {
        let mean = Simulation::new(30).replicates(2000).seeds(seeds).run(network, &rule).unwrap().mean_final_fraction();
        assert!((mean - expected).abs() < 0.04, "{mean} is not {expected} on {network}");
    }
}

#[test]
fn many_changes_in_both_directions_match_a_plain_recount() {
    // Everyone opposes the majority, so that hundreds adopt and abandon in each step.
    let contrary: Vec<_> = (0..=10).map(|k| f64::from(k < 5)).collect();
    let (graph, rule) = (graph("ba:n=3000,m=2"), TableRule::new(contrary.clone(), Some(contrary)).unwrap());
    let simulation = Simulation::new(8).retention(true).seeds(Selection::Listed((0..3000).step_by(2).collect()));
    let mut beliefs: Vec<_> = (0..3000).map(|node| node % 2 == 0).collect();
    for share in simulation.run(&graph, &rule).unwrap().mean_trajectory() {
        assert_eq!(share, beliefs.iter().filter(|&&believes| believes).count() as f64 / 3000.0);
        let believers = |node| graph.neighbours(node).iter().filter(|&&other| beliefs[other as usize]).count();
        beliefs = (0..3000).map(|node| 20 * believers(node) <= 9 * graph.degree(node)).collect();
    }
}

fn any_graph() -> impl Strategy<Value = Graph> {
    (5..70usize, any::<bool>()).prop_flat_map(|(nodes, directed)| {
        let direction = if directed { Direction::Directed } else { Direction::Undirected };
        prop::collection::vec((0..nodes, 0..nodes), 0..4 * nodes)
            .prop_map(move |edges| Graph::from_edges(nodes, direction, edges).unwrap())
    })
}

/// The round in which each node gets `needed` believing neighbours, starting from the nodes below `seeds`.
fn closure(graph: &Graph, seeds: usize, needed: usize) -> Vec<Option<u32>> {
    let mut times: Vec<_> = (0..graph.node_count()).map(|node| (node < seeds).then_some(0)).collect();
    for round in 1..=graph.node_count() as u32 {
        let before = times.clone();
        for (node, time) in times.iter_mut().enumerate() {
            let believers = graph.neighbours(node).iter().filter(|&&other| before[other as usize].is_some()).count();
            *time = time.or((believers >= needed).then_some(round));
        }
    }
    times
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// With one neighbour needed, the rounds are breadth-first distances.
    #[test]
    fn step_rules_reach_their_closure_under_any_schedule(graph in any_graph(), seeds in 1..5usize, needed in 1..4usize) {
        let simulation = Simulation::new(graph.node_count()).seeds(Selection::Listed((0..seeds).collect()));
        let [together, in_turn] = SCHEDULES.map(|schedule| {
            let simulation = simulation.clone().schedule(schedule).record_adoption_times(true);
            simulation.run(&graph, &AtLeast(needed)).unwrap().adoption_times(0).unwrap()
        });
        prop_assert_eq!(&together, &closure(&graph, seeds, needed));
        for (together, in_turn) in together.into_iter().zip(in_turn) {
            prop_assert!(together.is_some() == in_turn.is_some() && in_turn <= together);
        }
    }

    #[test]
    fn extra_seeds_never_shrink_a_cascade(graph in any_graph(), seed: u64, retention: bool, in_turn: bool) {
        let simulation = Simulation::new(6).replicates(4).random_seed(seed).retention(retention);
        let simulation = simulation.schedule(SCHEDULES[usize::from(in_turn)]).record_adoption_times(true);
        let [fewer, more] = [2, 4].map(|count| {
            simulation.clone().seeds(Selection::Count(count, Placement::Random)).run(&graph, &sigmoid(4.0, 1.0)).unwrap()
        });
        for replicate in 0..4 {
            prop_assert!(fewer.final_fractions()[replicate] <= more.final_fractions()[replicate]);
            let reached = believers_by(&more, replicate, 6);
            prop_assert!(believers_by(&fewer, replicate, 6).iter().all(|node| reached.contains(node)));
        }
    }
}
