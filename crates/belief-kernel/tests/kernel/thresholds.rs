use belief_kernel::{Crossing, Curve, Threshold};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn threshold(probabilities: &[f64]) -> Threshold {
    Curve::exact(probabilities).unwrap().threshold()
}

#[test]
fn each_kind_of_crossing_has_the_papers_value() {
    let cases: [(&[f64], _, _); 7] = [
        (&[0.0, 0.25, 0.75], Crossing::At(1.5), 1.5),
        (&[0.0, 0.25, 0.5], Crossing::At(2.0), 2.0),
        (&[0.5, 0.6, 0.7], Crossing::Always, 0.0),
        (&[0.1; 11], Crossing::Never, 11.0),
        (&[0.0, 1.0, 0.0, 1.0], Crossing::Several { first: Some(0.5), crossings: 3 }, 0.5),
        (&[0.9, 0.1, 0.9], Crossing::Several { first: None, crossings: 2 }, 0.0),
        (&[0.9, 0.6, 0.1], Crossing::Several { first: None, crossings: 1 }, 0.0),
    ];
    for (probabilities, crossing, paper) in cases {
        let threshold = threshold(probabilities);
        assert_eq!((threshold.crossing(), threshold.paper().estimate), (crossing, paper), "{probabilities:?}");
    }
}

#[test]
fn a_censored_threshold_gives_only_a_limit_on_a_shift() {
    let [always, at, never] = [[0.6, 0.7, 0.8], [0.0, 0.25, 0.75], [0.1, 0.2, 0.3]].map(|curve| threshold(&curve));
    let limits = |to: Threshold, from| (to.shift_from(from).at_least, to.shift_from(from).at_most);
    assert_eq!(limits(never, at), (Some(0.5), None));
    assert_eq!(limits(always, at), (None, Some(-1.5)));
    assert_eq!(limits(never, always), (Some(2.0), None));
    assert_eq!(limits(never, never), (None, None));
    assert_eq!((never.shift_from(at).estimate, never.shift_from(at).paper), (None, 1.5));
    let json = serde_json::json!({"kind": "never", "estimate": null, "paper": 3.0, "low": 3.0, "high": 3.0});
    assert_eq!(serde_json::to_value(never).unwrap(), json);
}

#[test]
fn curves_hold_only_probabilities() {
    for probabilities in [&[0.1, f64::NAN][..], &[0.1, 1.2], &[-0.1, 0.5], &[0.5], &[]] {
        assert!(Curve::exact(probabilities).is_err(), "{probabilities:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_linear_kernel_gives_its_exact_threshold(truth in 0.01..9.99_f64, slope in 0.001..0.05_f64) {
        let curve: Vec<f64> = (0..=10).map(|k| 0.5 + slope * (f64::from(k) - truth)).collect();
        prop_assert!((threshold(&curve).count().unwrap() - truth).abs() < 1e-9);
    }

    #[test]
    fn raising_a_curve_never_raises_its_threshold(points in prop::collection::vec((0.0..0.7_f64, 0.0..0.3_f64), 2..12)) {
        let (lower, higher): (Vec<f64>, Vec<f64>) = points.iter().map(|(p, lift)| (*p, p + lift)).unzip();
        prop_assert!(threshold(&higher).paper().estimate <= threshold(&lower).paper().estimate);
    }
}
