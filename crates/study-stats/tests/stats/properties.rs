use std::collections::HashSet;

use rand::RngExt;
use rand_distr::StandardNormal;
use study_stats::*;

fn normal(seed: Seed, size: usize, shift: f64) -> Vec<f64> {
    seed.rng().sample_iter::<f64, _>(StandardNormal).take(size).map(|x| x + shift).collect()
}

/// Stored studies replay only while these hold.
#[test]
fn seed_streams_never_change() {
    let seed = Seed::new(7).child("runs").index(3);
    assert_eq!(
        (seed.value(), seed.uniform(), seed.rng().random::<u64>()),
        (15778115977690438345, 0.6919383133642447, 3396546901957195895)
    );
}

#[test]
fn seed_streams_are_distinct_and_uniform() {
    let grid = (0..60).flat_map(|a| (0..60).map(move |b| (a, b)));
    let seeds: HashSet<Seed> = grid
        .flat_map(|(a, b)| [Seed::new(a).index(b), Seed::new(a).child(&b.to_string()), Seed::new(0).index(a).index(b)])
        .collect();
    assert_eq!(seeds.len(), 3 * 60 * 60);
    assert_ne!(Seed::new(1).child("ab").child("c"), Seed::new(1).child("a").child("bc"));
    let draws: Vec<f64> = (0..10_000).map(|i| Seed::new(1).index(i).uniform()).collect();
    assert!((quantile(&draws, 0.25).unwrap() - 0.25).abs() < 0.015);
    assert!(Correlation::Pearson.of(&draws[1..], &draws[..9_999]).unwrap().abs() < 0.03);
}

#[test]
fn an_estimate_prints_and_serialises() {
    let estimate = Estimate::new(0.25, -0.001, 0.5);
    assert_eq!(serde_json::to_string(&estimate).unwrap(), r#"{"estimate":0.25,"low":-0.001,"high":0.5}"#);
    assert_eq!(estimate.to_string(), "0.25 [0.00, 0.50]");
    assert_eq!(format!("{:.3}", estimate.map(|x| 1.0 - x)), "0.750 [0.500, 1.001]");
}

#[test]
fn the_jackknife_of_a_mean_is_its_t_interval() {
    let values = normal(Seed::new(1), 12, 3.0);
    let total: f64 = values.iter().sum();
    let left_out: Vec<f64> = values.iter().map(|x| (total - x) / 11.0).collect();
    let interval = jackknife(total / 12.0, &left_out, 11).unwrap();
    assert!((interval.high - mean_interval(&values).unwrap().high).abs() < 1e-12);
}

#[test]
fn the_bootstrap_of_a_large_mean_is_near_its_t_interval() {
    let values = normal(Seed::new(2), 200, 0.0);
    let interval = bootstrap(200, 2000, Seed::new(3), |picks| Some(picks.iter().map(|&i| values[i] / 200.0).sum()));
    let (interval, expected) = (interval.unwrap(), mean_interval(&values).unwrap());
    assert!((interval.low - expected.low).abs() < 0.015 && (interval.high - expected.high).abs() < 0.015);
}

#[test]
fn five_models_at_rho_minus_0_7_are_not_significant() {
    let (x, y) = ([1.0, 2.0, 3.0, 4.0, 5.0], [5.0, 4.0, 1.0, 3.0, 2.0]);
    let exact = Correlation::Spearman.test(&x, &y, Alternative::Less, 1000, Seed::new(0)).unwrap();
    assert!((exact.coefficient.estimate + 0.7).abs() < 1e-12);
    assert_eq!(exact.p_value, 14.0 / 120.0);
    assert!((exact.left_out[2].unwrap() + 1.0).abs() < 1e-12 && exact.sign_is_robust());
}

#[test]
fn a_sampled_permutation_test_is_never_zero() {
    let x: Vec<f64> = (0..30).map(f64::from).collect();
    let test = Correlation::Pearson.test(&x, &x, Alternative::Greater, 199, Seed::new(0)).unwrap();
    assert_eq!((test.p_value, test.exact), (0.005, false));
}

#[test]
fn rank_biserial_intervals_cover_the_truth() {
    // Unit normals one apart: 2Φ(1/√2) − 1 = erf(1/2).
    let truth = 0.520_499_877_813;
    let covered = (0..1000).map(|i| Seed::new(4).index(i)).filter(|seed| {
        let test = mann_whitney(&normal(seed.index(0), 30, 1.0), &normal(seed.index(1), 25, 0.0), Alternative::Greater);
        test.unwrap().rank_biserial.contains(truth)
    });
    assert!((930..=975).contains(&covered.count()));
}

#[test]
fn rank_tests_survive_total_ties_and_total_separation() {
    for size in [4, 100] {
        let tied = mann_whitney(&vec![1.0; size], &vec![1.0; size], Alternative::Greater).unwrap();
        assert_eq!((tied.p_value, tied.normal_p_value, tied.rank_biserial.estimate), (1.0, 1.0, 0.0));
        let apart = mann_whitney(&vec![0.0; size], &vec![1.0; size], Alternative::Less).unwrap().rank_biserial;
        assert!(apart.estimate == -1.0 && apart.low == -1.0 && apart.high > -1.0);
    }
}

#[test]
fn undefined_statistics_are_errors() {
    let x = [1.0, 2.0, 4.0, 8.0];
    assert_eq!(mean_interval(&[1.0]), Err(StatsError::TooFew { needed: 2, found: 1 }));
    assert_eq!(mean_interval(&[1.0, f64::NAN]), Err(StatsError::NotFinite));
    assert_eq!(Line::fit(&[0.1 + 0.2, 0.3, 0.3, 0.3], &x), Err(StatsError::Constant));
    assert_eq!(Line::fit(&x, &[0.1; 4]).unwrap().r_squared, None);
    assert_eq!(Line::fit(&x, &x[1..]), Err(StatsError::LengthMismatch(4, 3)));
    assert_eq!(Regression::fit(&[&x, &x.map(|x| 3.0 - 0.1 * x)], &x), Err(StatsError::Collinear));
    assert_eq!(paired_t(&x, &x, Alternative::Less), Err(StatsError::Constant));
    assert!(wilson(0, 0).is_err() && wilson(3, 2).is_err());
}
