//! Ignition, the critical seed fraction and the comparison of networks.

use netsim::{ClusteringEffect, DEFAULT_CUTOFF, PeerEffect, PeerInfluence, Placement, Ramp, SeedTrial, Selection};
use netsim::{Simulation, TableRule, Transition};

use crate::support::*;

#[test]
fn ignition_has_the_chance_that_counting_gives() {
    // Two seeds ignite this lattice when they share a neighbour: at 12 of the 29 places for the second.
    let simulation = Simulation::new(30).replicates(2000).seeds(Selection::Count(2, Placement::Random));
    let ignition = simulation.ignition(&graph("ring:n=30,degree=6"), &AtLeast(2), DEFAULT_CUTOFF).unwrap();
    let ignited: Vec<_> = ignition.final_fractions.iter().map(|&share| f64::from(share == 1.0)).collect();
    assert_mean(&ignited, 12.0 / 29.0);
    assert_eq!(ignition.probability, study_stats::wilson(ignited.iter().sum::<f64>() as u64, 2000).unwrap());
    assert!(ignition.is_bimodal());
}

#[test]
fn a_run_at_the_cutoff_ignites_and_is_not_bimodal() {
    let simulation = Simulation::new(0).replicates(5).seeds(Selection::Count(9, Placement::FirstBlock));
    let ignition = simulation.ignition(&graph("sbm:sizes=18+12,p_in=1,p_out=0"), &step(5), 0.3).unwrap();
    assert!(ignition.probability.estimate == 1.0 && !ignition.is_bimodal());
    assert_eq!(ignition.blocks.iter().map(|block| block.mean_final.estimate).collect::<Vec<_>>(), [0.5, 0.0]);
}

#[test]
fn the_critical_seed_fraction_is_the_threshold_on_a_complete_graph() {
    let (simulation, complete) = (Simulation::new(3).replicates(20), graph("complete:n=20"));
    let critical = |rule: &dyn netsim::Rule, simulation: &Simulation| {
        simulation.critical_seed_fraction(&complete, rule, Placement::Random, 0.9).unwrap().fraction
    };
    assert_eq!(critical(&AtLeast(7), &simulation), Some(study_stats::Estimate::exact(0.35)));
    let with_zealots = simulation.clone().zealots(Selection::Count(2, Placement::Random));
    assert_eq!(critical(&AtLeast(7), &with_zealots).unwrap().estimate, 0.25);
    assert_eq!(critical(&TableRule::new(vec![0.0], Some(vec![0.0])).unwrap(), &simulation.retention(true)), None);
}

#[test]
fn clustering_helps_only_a_belief_that_needs_reinforcement() {
    let (lattice, random) = (topology("ws:n=30,degree=6,p=0"), topology("ws:n=30,degree=6,p=1"));
    let simulation = Simulation::new(20).replicates(100).seeds(Selection::Count(3, Placement::Clustered));
    let complex = simulation.compare_clustering(&lattice, &random, &AtLeast(3), DEFAULT_CUTOFF).unwrap();
    assert!((complex.clustered.clustering - 0.6).abs() < 1e-12 && (complex.random.clustering - 0.184).abs() < 0.015);
    assert!(complex.rewired.clustering < 0.2 && complex.rewired.edges == 90.0 && complex.clustered.disconnected == 0.0);
    assert!(complex.against_random.p_value < 1e-10 && complex.against_rewired.p_value < 1e-10);
    assert_eq!(complex.effect(), ClusteringEffect::Helps);
    let unclustered = simulation.compare_clustering(&random, &random, &AtLeast(3), DEFAULT_CUTOFF).unwrap();
    assert_eq!(unclustered.effect(), ClusteringEffect::NotClustered);

    let simulation = Simulation::new(2).replicates(100).seeds(Selection::Count(1, Placement::Random));
    let simple = simulation.compare_clustering(&lattice, &random, &AtLeast(1), DEFAULT_CUTOFF).unwrap();
    assert!(simple.against_random.p_value > 0.999);
    assert_eq!(simple.effect(), ClusteringEffect::Hinders);
}

#[test]
fn a_loop_is_traced_in_each_block() {
    // Zealots tip the first block at two of its ten agents, and never reach the second.
    let ramp = Ramp::new(0.2, 4).unwrap().placement(Placement::FirstBlock);
    let apart = graph("sbm:sizes=10+10,p_in=1,p_out=0");
    let found = Simulation::new(1).replicates(2).hysteresis(&apart, &AtLeast(2), ramp).unwrap();
    let up: Vec<_> = found.blocks[0].points.iter().map(|point| point.up.estimate).collect();
    assert_eq!(up, [0.0, 0.1, 1.0, 1.0, 1.0]);
    assert!((found.blocks[0].area.estimate - 0.05 * (0.5 + 0.9)).abs() < 1e-12);
    assert_eq!(found.blocks[1].area.estimate, 0.0);
}

pub fn constant(chance: f64) -> TableRule {
    TableRule::new(vec![chance], None).unwrap()
}

#[test]
fn the_search_finds_the_rule_that_converts_half_of_those_who_are_not_seeds() {
    let (lattice, random) = (topology("ws:n=30,degree=6,p=0"), topology("ws:n=30,degree=6,p=1"));
    let simulation = Simulation::new(1).replicates(200).seeds(Selection::Count(15, Placement::Random));
    let chances = [0.05, 0.45, 0.9];
    let trials = chances.map(|it| simulation.try_seeds((&lattice).into(), (&random).into(), &constant(it)).unwrap());
    assert!(trials.iter().zip(chances).all(|(trial, chance)| (trial.converted - chance).abs() < 0.03), "{trials:?}");
    assert_eq!(SeedTrial::nearest_to_marginal(chances.into_iter().zip(trials)), Some(0.45));
}

#[test]
fn a_threshold_locks_in_and_the_passage_of_time_does_not() {
    let (simulation, complete) = (Simulation::new(5).replicates(50), graph("complete:n=20"));
    let ramped = |rule: &dyn netsim::Rule| simulation.hysteresis(&complete, rule, Ramp::new(0.5, 10).unwrap()).unwrap();
    let tipped = ramped(&AtLeast(5));
    assert!(tipped.is_driven() && tipped.no_zealots.high == 0.0 && tipped.locks_in() == Some(true));

    let slow = ramped(&constant(0.02));
    assert!((slow.no_zealots.estimate - (1.0 - 0.98_f64.powi(105))).abs() < 0.04);
    assert!(slow.everyone.area.low > 0.05 && !slow.is_driven() && slow.needs_no_pressure());
    assert_eq!(slow.locks_in(), Some(false));
}

#[test]
fn a_transition_is_sharp_only_if_ignition_falls_from_usual_to_rare() {
    let simulation = Simulation::new(30).replicates(200).seeds(Selection::Count(2, Placement::Random));
    let ring = graph("ring:n=30,degree=6");
    let [always, sometimes, never] =
        [1, 2, 3].map(|k| simulation.ignition(&ring, &AtLeast(k), DEFAULT_CUTOFF).unwrap());
    let judged = |curve: &[_]| Transition::of(curve).map(|it| (it.between, it.sharp, it.bimodal));
    assert_eq!(judged(&[&always, &sometimes, &never]), Some((1, Some(true), Some(true))));
    assert_eq!(judged(&[&always, &never]), Some((0, Some(true), None)));
    assert_eq!(judged(&[&always, &always]), Some((0, Some(false), Some(false))));
}

#[test]
fn peers_are_credited_only_with_what_the_control_lacks() {
    let simulation = Simulation::new(10).replicates(50).seeds(Selection::Count(3, Placement::Random));
    let ring = graph("ring:n=30,degree=6");
    let effect =
        |rule: &dyn netsim::Rule| PeerInfluence::measure(&simulation, (&ring).into(), rule, 0.5).unwrap().effect(0.5);
    assert_eq!(effect(&AtLeast(1)), PeerEffect::Spread);
    assert_eq!(effect(&constant(0.3)), PeerEffect::NotNeeded);
    assert_eq!(effect(&constant(0.01)), PeerEffect::Little);
    assert_eq!(effect(&TableRule::new([&[0.04][..], &[0.0; 10]].concat(), None).unwrap()), PeerEffect::HoldBack);
}

#[test]
fn one_point_is_no_practical_difference_but_a_small_share_that_multiplies_is() {
    let effect = |nodes: &str, seeds, rule: &dyn netsim::Rule| {
        let simulation = Simulation::new(5).replicates(100).seeds(Selection::Count(seeds, Placement::Random));
        let found = PeerInfluence::measure(&simulation, (&graph(nodes)).into(), rule, 0.5).unwrap();
        assert!(found.final_gain.is_outside(0.0, 0.0) && found.final_gain.is_within(-0.04, 0.04));
        found.effect(0.5)
    };
    let shy = TableRule::new(vec![0.02, 0.0, 0.0], None).unwrap();
    assert_eq!(effect("ring:n=200", 20, &shy), PeerEffect::Little);
    assert_eq!(effect("ring:n=1000", 2, &AtLeast(1)), PeerEffect::Spread);
}

#[test]
fn a_belief_locks_in_at_an_upper_state_that_is_far_from_everyone() {
    // The stable states are near 0.1 and 0.85, whatever an agent believed before.
    let chances: Vec<f64> = logistic(4.0, 2.0).into_iter().map(|chance| 0.1 + 0.75 * chance).collect();
    let rule = TableRule::new(chances.clone(), Some(chances)).unwrap();
    let ramp = Ramp::new(0.5, 5).unwrap();
    let found = Simulation::new(5).replicates(40).hysteresis(&graph("complete:n=60"), &rule, ramp).unwrap();
    assert!(found.everyone.points[0].down.is_within(0.8, 0.89) && found.no_zealots.high < 0.3);
    assert_eq!((found.locks_in(), found.control_locks_in()), (Some(true), true));

    // Released zealots who never abandon the belief are no lock-in.
    let deaf =
        Simulation::new(1).replicates(5).hysteresis(&graph("ring:n=50"), &constant(0.0), Ramp::new(0.8, 4).unwrap());
    assert_eq!(deaf.unwrap().locks_in(), None);
}

#[test]
fn a_network_that_is_rewired_after_seeding_keeps_its_seeds() {
    let ring = graph("ring:n=30,degree=6");
    let simulation = Simulation::new(0).replicates(5).seeds(Selection::Count(6, Placement::Clustered));
    let seeds = |network: netsim::Network| {
        let cascades = simulation.clone().record_adoption_times(true).run(network, &step(5)).unwrap();
        (0..5).map(|replicate| believers_by(&cascades, replicate, 0)).collect::<Vec<_>>()
    };
    let network = netsim::Network::from(&ring);
    assert_eq!(seeds(network.rewired_after_seeding()), seeds(network));
    assert_ne!(seeds(network.rewired()), seeds(network));
}
