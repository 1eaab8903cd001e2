use study_stats::{Repeats, Seed, mean_interval};

#[test]
fn what_conditions_share_counts_as_one_observation() {
    let (one, two) = (Seed::new(1), Seed::new(2));
    let [a, b] = [[1.0, 2.0, 4.0, 7.0], [3.0, 0.0, 6.0, 9.0]];
    let pooled = |variants, seeds: [Seed; 2]| {
        Repeats::pooled(seeds.into_iter().zip(&[a, b].map(|it| Repeats::new(it, variants))))
    };
    let cases =
        [(1, [one, two], [a, b].concat()), (1, [one, one], vec![2.0, 1.0, 5.0, 8.0]), (2, [one, two], vec![3.5, 4.5])];
    for (variants, seeds, observations) in cases {
        let (found, expected) = (pooled(variants, seeds).unwrap(), mean_interval(&observations).unwrap());
        assert!((found.low - expected.low).abs() + (found.high - expected.high).abs() < 1e-12, "{found:?}");
    }
}

#[test]
fn a_missing_repeat_drops_its_pair_and_one_observation_has_no_interval() {
    let difference = Repeats::new([Some(5.0), None], 1).minus(&Repeats::new([2.0, 9.0], 1)).unwrap();
    let found = Repeats::pooled([(Seed::new(0), &difference)]).unwrap();
    assert!(found.estimate == 3.0 && found.low.is_nan());
    assert_eq!(difference.minus(&Repeats::of_variants([1.0, 2.0])), None);
}
