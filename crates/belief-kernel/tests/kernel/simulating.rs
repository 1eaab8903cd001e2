use belief_kernel::{Chance, Curve, Kernel, Planted, Readout, simulate};
use netsim::{
    MeanField, PeerInfluence, Placement, Ramp, Rounding, Rule, Schedule, Selection, Simulation, Situation, Stability,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use social_graph::Topology;
use study_stats::Estimate;

use crate::scripted::assert_close;

/// A curve that is known only to within `doubt` of the truth, and whose estimates are all too low.
fn doubted(truth: &[f64], doubt: f64) -> Curve {
    let chance = |p: &f64| {
        let low = (p - doubt).max(0.0);
        Chance::new(Estimate::new(low, low, (p + doubt).min(1.0)), Readout::Bounded).unwrap()
    };
    truth.iter().map(chance).collect::<Vec<_>>().try_into().unwrap()
}

fn seeded(steps: usize, replicates: usize) -> Simulation {
    Simulation::new(steps).replicates(replicates).seeds(Selection::Count(3, Placement::Random))
}

#[test]
fn a_kernel_acts_on_the_nearest_count_with_ties_to_even() {
    let tenths: Vec<f64> = (0..=10).map(|k| f64::from(k) / 10.0).collect();
    let kernel = Kernel::new(Curve::exact(&tenths).unwrap(), None).unwrap();
    for (believers, degree, even, up) in [(0, 0, 0.0, 0.0), (2, 6, 0.3, 0.3), (1, 4, 0.2, 0.3), (3, 4, 0.8, 0.8)] {
        let situation = Situation { class: 0, degree, believers };
        assert_eq!((Rule::adopt(&kernel, situation), Rule::retain(&kernel, situation)), (Some(even), Some(1.0)));
        assert_eq!(kernel.rule(Rounding::HalfUp).adopt(situation), Some(up));
    }
}

#[test]
fn the_control_follows_the_closed_form_and_a_flat_kernel_gains_nothing() {
    let (ring, simulation) = (Topology::ring(30, 6).unwrap(), seeded(5, 2000));
    let influence = |curve: &[f64]| {
        let kernel = Kernel::new(Curve::exact(curve).unwrap(), None).unwrap();
        PeerInfluence::measure(&simulation, (&ring).into(), &kernel, 0.5).unwrap()
    };
    let (flat, rising) = (influence(&[0.1, 0.1]), influence(&[0.1, 0.9]));
    assert_eq!((flat.final_gain, flat.mean_gain), (Estimate::exact(0.0), Estimate::exact(0.0)));
    assert_eq!(rising.without_peers, flat.with_peers);
    assert!(rising.final_gain.low > 0.1 && rising.mean_gain.low > 0.0);
    for (step, share) in (0..).zip(&rising.without_peers.trajectory) {
        assert!((share.estimate - (1.0 - 0.9 * 0.9_f64.powi(step))).abs() < 0.008, "step {step}: {share}");
    }
}

#[test]
fn intervals_cover_the_true_kernel_when_its_readings_are_only_bounds() {
    let truth = Planted::new(4.0, 0.5, 1.5).unwrap().kernel().unwrap();
    let [adopt, retain] = [truth.adopt(), truth.retain().unwrap()].map(|curve| doubted(&curve.estimates(), 0.05));
    let (truth, bounded) = ([truth], [Kernel::new(adopt, Some(retain)).unwrap()]);
    let (ring, random) = (Topology::ring(30, 6).unwrap(), Topology::watts_strogatz(30, 6, 1.0).unwrap());
    let (simulation, rounding) = (seeded(6, 60), Rounding::default());

    let spread = |rule: &dyn Rule| PeerInfluence::measure(&simulation, (&ring).into(), rule, 0.5);
    let [actual, found] = [&truth, &bounded].map(|kernel| simulate(kernel, rounding, spread).unwrap());
    let actual_final = actual.with_peers.outcome.mean_final.estimate;
    assert!(!spread(&bounded[0]).unwrap().with_peers.outcome.mean_final.contains(actual_final), "the bound misleads");
    assert!(found.with_peers.outcome.mean_final.contains(actual_final));
    assert!(found.final_gain.contains(actual.final_gain.estimate));
    assert_eq!(actual, spread(&truth[0]).unwrap());

    let compare = |rule: &dyn Rule| simulation.compare_clustering(&ring, &random, rule, 0.5);
    let [actual, found] = [&truth, &bounded].map(|kernel| simulate(kernel, rounding, compare).unwrap().against_random);
    assert!(found.rank_biserial.contains(actual.rank_biserial.estimate) && found.p_value >= actual.p_value);

    let ramp = |rule: &dyn Rule| Simulation::new(3).replicates(30).hysteresis(&ring, rule, Ramp::new(0.4, 6)?);
    let [actual, found] = [&truth, &bounded].map(|kernel| simulate(kernel, rounding, ramp).unwrap());
    assert!(found.everyone.area.contains(actual.everyone.area.estimate));
    assert!(found.retention_effect.contains(actual.retention_effect.estimate));

    let seeds = |rule: &dyn Rule| simulation.critical_seed_fraction(&ring, rule, Placement::Random, 0.5);
    let [actual, found] = [&truth, &bounded].map(|kernel| simulate(kernel, rounding, seeds).unwrap().fraction.unwrap());
    assert!(found.contains(actual.estimate));
}

#[test]
fn bistability_is_not_claimed_when_the_intervals_allow_otherwise() {
    let graph = Topology::ring(30, 4).unwrap().generate(0.into());
    let stability = |curve: Curve| {
        let field = |rule: &dyn Rule| Stability::of(rule, 0.9, |rule| MeanField::with_retention(&graph, rule));
        simulate(&[Kernel::new(curve.clone(), Some(curve)).unwrap()], Rounding::default(), field).unwrap()
    };
    let majority = [0.0, 0.0, 0.5, 1.0, 1.0];
    let exact = stability(Curve::exact(&majority).unwrap());
    assert_eq!(exact.bistable, Some(true));
    assert_close(exact.critical_seed_fraction.unwrap().estimate, 0.5);
    assert_eq!(stability(doubted(&majority, 0.001)).bistable, Some(true));
    let loose = Chance::new(Estimate::new(0.0, 0.0, 0.5), Readout::Bounded).unwrap();
    let chances = majority.map(|p| if p == 0.0 { loose } else { Chance::exact(p).unwrap() });
    assert_eq!(stability(chances.to_vec().try_into().unwrap()).bistable, None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_extreme_rules_enclose_every_run_of_any_kernel_within_the_intervals(
        adopt in prop::array::uniform5(0.0..1.0),
        retain in prop::array::uniform5(0.0..1.0),
        doubt in 0.0..0.1,
        in_turn: bool,
    ) {
        let truth = Kernel::new(Curve::exact(&adopt).unwrap(), Some(Curve::exact(&retain).unwrap())).unwrap();
        let bounded = Kernel::new(doubted(&adopt, doubt), Some(doubted(&retain, doubt))).unwrap();
        let [least, most] = bounded.extreme_rules(Rounding::default());
        let schedule = if in_turn { Schedule::RandomSequential } else { Schedule::Synchronous };
        let simulation = seeded(6, 20).retention(true).schedule(schedule);
        let network = Topology::watts_strogatz(12, 4, 0.5).unwrap();
        let rules: [&dyn Rule; 3] = [&least, &truth, &most];
        let [least, actual, most] = rules.map(|rule| simulation.run(&network, rule).unwrap().final_fractions());
        prop_assert!((0..20).all(|run| least[run] <= actual[run] && actual[run] <= most[run]));
    }
}
