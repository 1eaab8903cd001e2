use belief_kernel::{Curve, Dimensions, MasterCurve, Planted, Tensor};
use rand::RngExt;
use study_stats::Seed;

use crate::scripted::assert_close;

const SHAPE: [usize; 3] = [3, 3, 3];

/// A straight kernel, whose interpolated threshold is exact.
fn linear(threshold: f64) -> Curve {
    Curve::exact(&(0..=10).map(|k| 0.5 + 0.02 * (f64::from(k) - threshold)).collect::<Vec<_>>()).unwrap()
}

fn logistic(threshold: f64, slope: f64) -> Curve {
    Planted::new(threshold, 0.0, slope).unwrap().kernel().unwrap().adopt().clone()
}

fn grid(curve: impl Fn(f64, f64, f64) -> Curve) -> Vec<Curve> {
    (0..27).map(|cell| curve(f64::from(cell / 9), f64::from(cell / 3 % 3), f64::from(cell % 3))).collect()
}

fn analyse(curves: &[Curve]) -> Option<Dimensions> {
    Tensor::of_thresholds(SHAPE, &curves.iter().collect::<Vec<_>>()).unwrap().analyse(199, Seed::new(1))
}

#[test]
fn an_additive_tensor_has_one_component_and_a_perfect_fit() {
    let found = analyse(&grid(|claim, source, persona| linear(1.0 + claim + 0.7 * source + 2.0 * persona))).unwrap();
    assert_close(found.components[0], 1.0);
    assert_close(found.additive.observed, 1.0);
    assert_eq!((found.censored, found.additive.p_value, found.first_component.unwrap().p_value), (0, 0.005, 0.005));
}

#[test]
fn a_pure_interaction_also_has_one_component() {
    let found = analyse(&grid(|_, source, persona| linear(5.0 + (source - 1.0) * (persona - 1.0)))).unwrap();
    assert_close(found.components[0], 1.0);
    assert_close(found.additive.observed, 0.0);
}

#[test]
fn the_null_is_what_noise_gives() {
    let mut rng = Seed::new(3).rng();
    let found = analyse(&(0..27).map(|_| linear(rng.random_range(1.0..9.0))).collect::<Vec<_>>()).unwrap();
    // Six main effects among 26 degrees of freedom.
    assert!((found.additive.null.estimate - 6.0 / 26.0).abs() < 0.03, "{found:?}");
    assert!((found.first_component.unwrap().null.estimate - 0.58).abs() < 0.03, "{found:?}");
}

#[test]
fn censoring_bends_thresholds_but_not_log_odds() {
    let curves = grid(|claim, source, persona| logistic(-1.5 + 2.0 * claim + source + 4.0 * persona, 0.8));
    let found = analyse(&curves).unwrap();
    assert_eq!(found.censored, 6);
    assert!(found.additive.observed < 0.995);
    let logits = Tensor::of_logits(SHAPE, &curves.iter().collect::<Vec<_>>()).unwrap().unwrap();
    assert_close(logits.analyse(19, Seed::new(1)).unwrap().additive.observed, 1.0);
}

#[test]
fn a_tensor_without_variation_has_no_statistics() {
    assert_eq!(analyse(&grid(|claim, _, _| linear(12.0 + claim))), None);
    let only_claims_differ = analyse(&grid(|claim, _, _| linear(2.1 + claim))).unwrap();
    assert_eq!((only_claims_differ.first_component, only_claims_differ.components), (None, vec![]));
    assert!(Tensor::of_thresholds(SHAPE, &[&linear(1.0)]).is_err());
}

#[test]
fn curves_of_one_shape_collapse_and_others_do_not() {
    let master = MasterCurve::fit(&[linear(2.2), linear(5.0), linear(7.7), linear(14.0)]).unwrap();
    assert_eq!((master.curves, master.excluded), (3, 1));
    assert_close(master.collapse.unwrap(), 1.0);
    master.points.iter().for_each(|&(offset, p)| assert_close(p, 0.5 + 0.02 * offset));

    let unlike = MasterCurve::fit(&[logistic(5.0, 0.2), logistic(5.1, 4.0)]).unwrap();
    assert!(unlike.collapse.unwrap() < 0.1, "{unlike:?}");
    assert_eq!(MasterCurve::fit(&[linear(5.0), linear(-3.0)]), None);
}

#[test]
fn a_threshold_is_higher_from_half_a_peer_and_never_when_both_are_off_the_scale() {
    let needs_more = |harder, easier| logistic(harder, 2.0).needs_more_than(&logistic(easier, 2.0));
    assert_eq!([needs_more(5.0, 4.0), needs_more(11.0, 4.0)], [Some(true); 2]);
    assert_eq!([needs_more(4.3, 4.0), needs_more(3.0, 4.0)], [Some(false); 2]);
    assert_eq!([needs_more(11.0, 10.5), needs_more(10.1, 9.8), needs_more(30.0, -30.0)], [None; 3]);
}
