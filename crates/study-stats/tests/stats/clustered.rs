//! CR2 against its definition in NumPy, and on planted data.

use serde::Deserialize;
use study_stats::{ClusteredFit, Groups, Seed, StatsError};

#[derive(Deserialize)]
struct Recorded {
    cluster: Vec<u32>,
    x: [Vec<f64>; 2],
    y: Vec<f64>,
    left_out: Vec<[f64; 2]>,
    origin: [[f64; 4]; 2],
    pooled: [[f64; 4]; 2],
    within: [[f64; 4]; 2],
}

#[test]
fn clustered_intervals_match_whole_matrices() {
    let known: Recorded = serde_json::from_str(include_str!("clustered.json")).unwrap();
    let (x, y, cluster) = ([&known.x[0][..], &known.x[1]], &known.y, &known.cluster[..]);
    let origin = ClusteredFit::through_origin(&x, y, cluster).unwrap();
    assert_eq!(origin.clusters(), known.left_out.len());
    assert!(origin.left_out.iter().zip(known.left_out.concat()).all(|(a, b)| (a - b).abs() < 1e-9));
    for (fit, expected) in [
        (origin, known.origin),
        (ClusteredFit::within(&Groups::default(), &x, y, cluster).unwrap(), known.pooled),
        (ClusteredFit::within(&Groups::new(&[cluster]), &x, y, cluster).unwrap(), known.within),
    ] {
        for (coefficient, expected) in fit.coefficients.iter().zip(expected) {
            let interval = coefficient.interval();
            let found = [interval.estimate, interval.low, interval.high, coefficient.degrees_of_freedom];
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8), "{found:?} {expected:?}");
        }
    }
}

#[test]
fn clustered_intervals_cover_when_small_groups_cut_across_the_clusters() {
    let pairs: Vec<u32> = (0..80).map(|row| row / 2).collect();
    let covers = |study: &u64| {
        let draws = |label| (0..80).map(move |row| Seed::new(*study).child(label).index(row).uniform());
        let clusters: Vec<u32> = draws("cluster").map(|u| (12.0 * u) as u32).collect();
        let x: Vec<f64> = draws("x").zip(&pairs).map(|(u, &pair)| u + f64::from(pair)).collect();
        let y: Vec<f64> = draws("y").zip(&x).zip(&pairs).map(|((u, x), &pair)| u + x - f64::from(pair)).collect();
        ClusteredFit::within(&Groups::new(&[&pairs]), &[&x], &y, &clusters).unwrap().coefficients[0]
            .interval()
            .contains(1.0)
    };
    let covered = (0..500).filter(covers).count();
    println!("{covered} of 500 covered");
    assert!((460..=490).contains(&covered));
}

#[test]
fn clusters_that_cannot_show_their_error_are_refused() {
    let fit = |x: &[f64], clusters| ClusteredFit::through_origin(&[x], &[1.0, 3.0, 2.0, 5.0], clusters).unwrap_err();
    assert_eq!(fit(&[1.0; 4], &[0, 0, 1, 1]), StatsError::TooFewClusters(2));
    assert_eq!(fit(&[1.0, 2.0, 0.0, 0.0], &[0, 0, 1, 2]), StatsError::OneCluster);
}
