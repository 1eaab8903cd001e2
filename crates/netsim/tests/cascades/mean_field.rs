//! Fixed points against algebra, and against large random networks.

use netsim::{MeanField, Placement, Randomness, Selection, Simulation, TableRule};

use crate::support::*;

#[test]
fn a_linear_rule_has_its_one_fixed_point() {
    // x = z + (1 − z)(0.1 + 0.5x)
    let rule = TableRule::new(vec![0.1, 0.35, 0.6], Some(vec![0.1, 0.35, 0.6])).unwrap();
    for zealots in [0.0, 0.25] {
        let field = MeanField::with_retention(&graph("ring:n=10"), &rule).unwrap().committed(zealots).unwrap();
        let [point] = field.fixed_points()[..] else { panic!("{:?}", field.fixed_points()) };
        let exact = (zealots + 0.1 * (1.0 - zealots)) / (1.0 - 0.5 * (1.0 - zealots));
        assert!(point.stable && !field.is_bistable() && (point.fraction - exact).abs() < 1e-9);
    }
}

#[test]
fn zealots_end_the_majority_rules_bistability_at_one_ninth() {
    // x = z + (1 − z)(3x² − 2x³) loses its lower roots at z = 1/9.
    let majority = vec![0.0, 0.0, 1.0, 1.0];
    let rule = TableRule::new(majority.clone(), Some(majority)).unwrap();
    let field = |z| MeanField::with_retention(&graph("complete:n=4"), &rule).unwrap().committed(z).unwrap();
    assert!(field(1.0 / 9.0 - 1e-3).is_bistable() && !field(1.0 / 9.0 + 1e-3).is_bistable());
    let critical = MeanField::with_thresholds(&graph("complete:n=4"), &rule).unwrap().critical_seed_fraction(0.9);
    assert!((critical.unwrap() - 1.0 / 9.0).abs() < 1e-5);
}

#[test]
fn persistent_thresholds_on_a_large_random_network_stop_at_the_lowest_fixed_point() {
    let (network, rule) = (graph("er:n=20000,degree=5"), TableRule::new(logistic(7.0, 0.6), None).unwrap());
    let field = MeanField::with_thresholds(&network, &rule).unwrap().committed(0.1).unwrap();
    let simulation = Simulation::new(30).replicates(8).chance(Randomness::PersistentThresholds);
    let cascades = simulation.seeds(Selection::Fraction(0.1, Placement::Random)).run(&network, &rule).unwrap();
    let (simulated, predicted) = (cascades.mean_final_fraction(), field.fixed_points()[0].fraction);
    assert!(predicted > 0.13 && (simulated - predicted).abs() < 0.005, "{simulated} is not {predicted}");
}

#[test]
fn a_well_mixed_population_settles_on_either_side_of_the_unstable_point() {
    let (network, rule) = (graph("er:n=2000,degree=40"), sigmoid(6.0, 2.0));
    let field = MeanField::with_retention(&network, &rule).unwrap();
    let [low, barrier, high] = field.fixed_points()[..] else { panic!("{:?}", field.fixed_points()) };
    assert!(low.stable && !barrier.stable && high.stable);
    assert_eq!(field.critical_seed_fraction(0.5), Some(barrier.exposure));
    for (start, end) in [(barrier.exposure - 0.08, low), (barrier.exposure + 0.08, high)] {
        let simulation = Simulation::new(60).replicates(4).retention(true);
        let cascades = simulation.seeds(Selection::Fraction(start, Placement::Random)).run(&network, &rule).unwrap();
        assert!((cascades.mean_final_fraction() - end.fraction).abs() < 0.01);
    }
}
