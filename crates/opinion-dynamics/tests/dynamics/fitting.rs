//! Fitted dynamics against planted agents.

use std::sync::Arc;

use opinion_dynamics::{Anchoring, Channel, Dynamics, DynamicsFit, Planted, Society, Trajectory, simulate};
use social_graph::{Direction, Graph, Topology};
use study_stats::Seed;

/// 25 runs of six members and four rounds, around starting means from 20 to 80.
fn fit(planted: Planted, seed: Seed) -> DynamicsFit {
    let network = Arc::new(match seed.child("network").uniform() {
        ..0.33 => Topology::complete(6).unwrap().generate(seed),
        ..0.66 => Topology::ring(6, 2).unwrap().generate(seed),
        _ => Graph::from_edges(6, Direction::Undirected, (1..6).map(|leaf| (0, leaf))).unwrap(),
    });
    let society = |run: u64| {
        let start =
            |member| 5.0 + 15.0 * (run % 5) as f64 + 30.0 * seed.child("start").index(6 * run + member).uniform();
        Society { network: network.clone(), starts: (0..6).map(start).collect(), seed: seed.index(run) }
    };
    let societies: Vec<_> = (0..25).map(society).collect();
    let runs = pollster::block_on(simulate(&planted.agent().unwrap(), &societies, Channel::Numbers, 4)).unwrap();
    let runs = runs.complete.into_iter().zip(0..).map(|(run, cluster)| Trajectory { opinions: run.opinions, cluster });
    DynamicsFit::of(&network, &runs.collect::<Vec<_>>()).unwrap()
}

fn plant(dynamics: Dynamics, noise: f64, seed: Seed) -> Planted {
    let between = |label, low: f64, high: f64| low + (high - low) * seed.child(label).uniform();
    Planted {
        gamma: between("gamma", 0.15, 0.6),
        eta: if dynamics.has_prior() { between("eta", 0.05, 0.3) } else { 0.0 },
        prior: between("prior", 30.0, 70.0),
        anchoring: if matches!(dynamics, Dynamics::Fj | Dynamics::FjPrior) {
            Anchoring::Initial
        } else {
            Anchoring::Current
        },
        noise,
        ..Planted::default()
    }
}

#[test]
fn without_noise_each_of_the_dynamics_is_recovered_exactly() {
    for (dynamics, study) in Dynamics::ALL.into_iter().cycle().zip(0..12) {
        let planted = plant(dynamics, 0.0, Seed::new(study));
        let found = fit(planted, Seed::new(study));
        let best = found.chosen().unwrap();
        assert_eq!(best.dynamics, dynamics);
        assert!(best.error < 1e-9 && (best.gamma.estimate - planted.gamma).abs() < 1e-9 && found.rivals.is_empty());
        if dynamics.has_prior() {
            let misses = [best.eta.unwrap().estimate - planted.eta, best.prior.unwrap().estimate - planted.prior];
            assert!(misses.iter().all(|miss| miss.abs() < 1e-7), "{misses:?}");
        }
    }
}

#[test]
fn the_right_dynamics_are_picked_from_25_noisy_runs() {
    for noise in [2.0, 5.0, 10.0] {
        let (mut picked, mut covered) = ([0; 4], [0; 3]);
        for (at, dynamics) in Dynamics::ALL.into_iter().enumerate() {
            for study in 0..100 {
                let seed = Seed::new(study).index(at as u64);
                let planted = plant(dynamics, noise, seed);
                let found = fit(planted, seed);
                picked[at] += usize::from(found.best == dynamics);
                let right = &found.fits[at];
                let pairs =
                    [(Some(right.gamma), planted.gamma), (right.eta, planted.eta), (right.prior, planted.prior)];
                for (count, (estimate, truth)) in covered.iter_mut().zip(pairs) {
                    *count += usize::from(estimate.is_some_and(|estimate| estimate.contains(truth)));
                }
            }
        }
        println!(
            "noise {noise}: picked {picked:?} of 100 each; γ, η and prior covered in {covered:?} of 400, 200, 200"
        );
        assert!(picked.iter().all(|&count| count >= 90));
        assert!(covered[0] >= 368 && covered[1] >= 180 && covered[2] >= 180);
    }
}
