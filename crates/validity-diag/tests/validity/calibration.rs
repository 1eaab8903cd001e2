//! Error rates over 1,000 planted studies of 25 runs for each kind of society. `--nocapture` prints them.

use opinion_dynamics::{Anchoring, Planted};
use study_stats::Seed;
use validity_diag::{Diagnosis, Verdict};

use crate::support::diagnose;

const STUDIES: u64 = 1000;
const ROUNDS: i32 = 4;

/// Studies with γ from 0.15 to 0.7, a prior from 30 to 70, and each anchoring in turn. η is κ(1 − γ).
fn studies(kappa: f64, noise: f64) -> Vec<(Planted, Diagnosis)> {
    let study = |number: u64| {
        let seed = Seed::new(number).child(&format!("{kappa} {noise}"));
        let (gamma, prior) = (0.15 + 0.55 * seed.index(0).uniform(), 30.0 + 40.0 * seed.index(1).uniform());
        let anchoring = if number.is_multiple_of(2) { Anchoring::Initial } else { Anchoring::Current };
        let planted = Planted { gamma, eta: kappa * (1.0 - gamma), prior, noise, anchoring, ..Planted::default() };
        (planted, diagnose(planted, seed.value()))
    };
    (0..STUDIES).map(study).collect()
}

fn true_slope(planted: &Planted) -> f64 {
    match planted.anchoring {
        Anchoring::Initial => 1.0 - planted.eta * (1.0 - planted.gamma.powi(ROUNDS)) / (1.0 - planted.gamma),
        Anchoring::Current => (1.0 - planted.eta).powi(ROUNDS),
    }
}

/// The share of a starting difference between members that is left, on the complete network of six.
fn true_retention(planted: &Planted) -> f64 {
    let (own, heard) = (1.0 - planted.gamma - planted.eta, -planted.gamma / 5.0);
    (0..ROUNDS)
        .fold(1.0, |left, _| heard * left + own * if planted.anchoring == Anchoring::Initial { 1.0 } else { left })
}

fn percent(name: &str, studies: &[(Planted, Diagnosis)], holds: impl Fn(&Planted, &Diagnosis) -> bool) -> f64 {
    let count = studies.iter().filter(|(planted, found)| holds(planted, found)).count();
    let (percent, first) = (100.0 * count as f64 / studies.len() as f64, studies[0].0);
    println!("kappa {:.1}, noise {}: {name} {percent:.1}%", first.eta / (1.0 - first.gamma), first.noise);
    percent
}

/// The percentages of studies that are REAL and ARTIFACT.
fn verdicts(studies: &[(Planted, Diagnosis)]) -> [f64; 2] {
    [Verdict::Real, Verdict::Artifact]
        .map(|verdict| percent(&verdict.to_string(), studies, |_, found| found.verdict == verdict))
}

fn assert_coverage(studies: &[(Planted, Diagnosis)]) {
    let coverages = [
        percent("slope covered", studies, |truth, found| found.slope.contains(true_slope(truth))),
        percent("bias covered", studies, |truth, found| {
            found.bias.contains((1.0 - true_slope(truth)) * (truth.prior - found.initial_mean))
        }),
        percent("contraction covered", studies, |truth, found| {
            found.contraction.unwrap().contains(true_slope(truth) - true_retention(truth))
        }),
        percent("eta covered", studies, |truth, found| {
            found.eta(truth.anchoring, truth.gamma).unwrap().contains(truth.eta)
        }),
    ];
    assert!(coverages.iter().all(|coverage| (92.0..=98.0).contains(coverage)), "{coverages:?}");
}

#[test]
fn averagers_are_real() {
    let studies = studies(0.0, 2.0);
    assert_coverage(&studies);
    let [real, artifact] = verdicts(&studies);
    assert!(real >= 90.0 && artifact < 1.0);
}

#[test]
fn prior_led_societies_are_artifacts() {
    let studies = studies(0.9, 2.0);
    assert_coverage(&studies);
    let [real, artifact] = verdicts(&studies);
    assert!(artifact >= 90.0 && real < 1.0);
}

#[test]
fn very_noisy_averagers_are_not_artifacts() {
    assert!(verdicts(&studies(0.0, 20.0))[1] < 1.0);
}

#[test]
fn very_noisy_prior_led_societies_are_not_real() {
    assert!(verdicts(&studies(0.9, 20.0))[0] < 1.0);
}
