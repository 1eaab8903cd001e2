//! Intervals that cover a rule's variants.

use netsim::{
    MeanField, PeerInfluence, PerClass, Placement, Ramp, Selection, Simulation, Stability, TableRule, Variants,
};
use rand::RngExt;
use study_stats::{Seed, mean};

use crate::experiments::constant;
use crate::support::*;

/// The share of 1,000 studies, each with six thresholds drawn from this range, whose interval covers the range's mean.
fn coverage(low: f64, high: f64) -> f64 {
    let network = graph("ws:n=30,degree=6,p=0.1");
    let final_share = |thresholds: Vec<f64>, replicates, seed: Seed| {
        let rule =
            Variants(thresholds.into_iter().map(|at| TableRule::new(logistic(at, 1.0), None).unwrap()).collect());
        let simulation = Simulation::new(10).replicates(replicates).seeds(Selection::Count(3, Placement::Random));
        simulation.random_seed(seed).ignition(&network, &rule, 0.5).unwrap().mean_final
    };
    // The truth comes from plain runs, one threshold at a time.
    let grid = (0..100).map(|at| low + (high - low) * (f64::from(at) + 0.5) / 100.0);
    let ends: Vec<_> = (0..).zip(grid).map(|(at, it)| final_share(vec![it], 200, Seed::new(at)).estimate).collect();
    let (truth, mut rng) = (mean(&ends).unwrap(), Seed::new(7).rng());
    let covered = (0..1000).filter(|&study| {
        let thresholds = (0..6).map(|_| rng.random_range(low..high)).collect();
        final_share(thresholds, 100, Seed::new(1000 + study)).contains(truth)
    });
    covered.count() as f64 / 1000.0
}

#[test]
fn the_interval_for_a_final_share_covers_the_mean_over_wordings() {
    for (low, high) in [(4.5, 6.5), (5.3, 5.5)] {
        let coverage = coverage(low, high);
        println!("thresholds from {low} to {high}: {coverage}");
        assert!((0.92..=0.98).contains(&coverage), "{coverage} for thresholds from {low} to {high}");
    }
}

#[test]
fn replicates_take_the_variants_in_turn_in_every_class_and_control() {
    let blocks = graph("sbm:sizes=10+10,p_in=1,p_out=0");
    let rule = PerClass(vec![Variants(vec![constant(0.0), constant(1.0)]), Variants(vec![constant(1.0)])]);
    let found = PeerInfluence::measure(&Simulation::new(1).replicates(4), (&blocks).into(), &rule, 0.9).unwrap();
    assert_eq!(found.without_peers.outcome.final_fractions, [0.5, 1.0, 0.5, 1.0]);
    assert_eq!((found.final_gain.low, found.final_gain.high), (0.0, 0.0));
}

#[test]
fn a_split_between_variants_is_not_bimodality_and_leaves_every_result_open() {
    let (lattice, random) = (topology("ws:n=30,degree=6,p=0"), topology("ws:n=30,degree=6,p=1"));
    let rule = Variants(vec![AtLeast(1), AtLeast(3), AtLeast(7)]);
    let simulation = Simulation::new(20).replicates(150).seeds(Selection::Count(3, Placement::Clustered));
    let compared = simulation.compare_clustering(&lattice, &random, &rule, 0.5).unwrap();
    let outcome = &compared.clustered.outcome;
    assert!(!outcome.is_bimodal() && outcome.probability.low < 0.1 && outcome.probability.high > 0.9);
    // Only the second variant tells the networks apart, however many runs it has.
    assert!(compared.against_random.p_value > 0.1 && compared.against_random.rank_biserial.contains(0.0));

    let ramped = Simulation::new(2).replicates(30).hysteresis(&lattice, &rule, Ramp::new(0.3, 3).unwrap()).unwrap();
    assert!(ramped.everyone.points[0].down.half_width() > 0.4 && ramped.locks_in().is_none());
    let critical = simulation.critical_seed_fraction(&lattice, &rule, Placement::Clustered, 0.5).unwrap();
    assert!(critical.fraction.unwrap().contains(1.0 / 30.0) && critical.fraction.unwrap().contains(0.5));
}

#[test]
fn a_mean_field_is_bistable_when_two_thirds_of_its_variants_are() {
    let ring = graph("ring:n=30,degree=6");
    let bistable = |steep: usize| {
        let chances = |at| logistic(5.0, if at < steep { 2.0 } else { 0.1 });
        let rule = Variants((0..6).map(|at| TableRule::new(chances(at), Some(chances(at))).unwrap()).collect());
        Stability::of(&rule, 0.9, |rule| MeanField::with_retention(&ring, rule)).unwrap().bistable
    };
    assert_eq!([2, 3, 4].map(bistable), [Some(false), None, Some(true)]);
}
