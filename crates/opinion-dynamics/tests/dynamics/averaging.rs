use std::f64::consts::TAU;

use opinion_dynamics::{
    Anchoring, Channel, DynamicsError, MAX_ROUNDS, Model, Setting, perron_vector, spread, stationary_weights,
};
use proptest::prelude::*;
use social_graph::{Direction, Graph};

use crate::support::{assert_close, cases, directed, dot, network, opinions, tangle};

#[test]
fn fj_on_a_complete_network_scales_deviations_by_the_closed_form() {
    let (complete, starts) = (network("complete:n=6"), [20.0, 32.0, 44.0, 56.0, 68.0, 80.0]);
    for (gamma, kept) in [(0.15, 0.83), (0.43, 0.53)] {
        let factor = (1.0 - gamma) / (1.0 + gamma / 5.0);
        let limit = Model::fj(gamma).unwrap().limit(&complete, &starts).unwrap();
        assert_close(&limit, &starts.map(|start| 50.0 + factor * (start - 50.0)), 1e-12);
        assert_close(&[spread(&limit) / 60.0], &[kept], 0.006);
    }
}

#[test]
fn a_rings_modes_scale_by_the_closed_form() {
    let (ring, gamma) = (network("ring:n=12"), 0.4);
    let factor = |mode: f64| 1.0 - gamma + gamma * (TAU * mode / 12.0).cos();
    for mode in (0..=6).map(f64::from) {
        let wave: Vec<f64> = (0..12).map(|node| (TAU * mode * f64::from(node) / 12.0).cos()).collect();
        let expected: Vec<f64> = wave.iter().map(|x| x * factor(mode).powi(3)).collect();
        assert_close(&Model::degroot(gamma).unwrap().after(&ring, &wave, 3).unwrap(), &expected, 1e-12);
    }
    let rate = |anchoring| {
        Setting { network: &ring, channel: Channel::Numbers, anchoring, hostility: None }.convergence_rate(gamma)
    };
    assert_close(&[rate(Anchoring::Current).unwrap(), rate(Anchoring::Initial).unwrap()], &[factor(1.0), gamma], 1e-12);
}

#[test]
fn a_source_influences_its_target_in_proportion_to_the_weight() {
    let ties = Graph::from_weighted_edges(4, Direction::Directed, [(0, 2, 3.0), (1, 2, 1.0)]).unwrap();
    let starts = [0.0, 100.0, 65.0, 7.0];
    assert_close(&Model::fj(0.5).unwrap().limit(&ties, &starts).unwrap(), &[0.0, 100.0, 45.0, 7.0], 1e-12);
    assert_close(&Model::degroot(0.5).unwrap().limit(&ties, &starts).unwrap(), &[0.0, 100.0, 25.0, 7.0], 1e-12);
    assert!(matches!(perron_vector(&ties), Err(DynamicsError::NoConsensus { groups: 3 })));
    // A member who hears nobody holds still, even against a prior.
    let pulled = Model::averaging(0.0, Anchoring::Current, 0.5, 50.0).unwrap();
    assert_close(&pulled.limit(&ties, &starts).unwrap(), &[0.0, 100.0, 50.0, 7.0], 1e-12);
}

#[test]
fn degroot_agrees_on_the_perron_weighted_mean() {
    // Member 0 hears 1 and 2, and influence returns through 0 → 1 → 2.
    let cycle = directed(3, &[(1, 0), (2, 0), (0, 1), (1, 2)]);
    assert_close(&perron_vector(&cycle).unwrap(), &[0.4, 0.4, 0.2], 1e-12);
    assert_close(&Model::degroot(1.0).unwrap().limit(&cycle, &[10.0, 20.0, 90.0]).unwrap(), &[30.0; 3], 1e-12);
    let star = Graph::from_edges(5, Direction::Undirected, (1..5).map(|leaf| (0, leaf))).unwrap();
    assert_close(&perron_vector(&star).unwrap(), &[0.5, 0.125, 0.125, 0.125, 0.125], 1e-12);
}

#[test]
fn networks_without_a_limit_say_so() {
    let copying = Model::degroot(1.0).unwrap();
    let period = |network: &Graph, starts: &[f64]| match copying.limit(network, starts) {
        Err(DynamicsError::Oscillates { period }) => Some(period),
        other => other.map(|_| None).unwrap(),
    };
    assert_eq!(period(&network("ring:n=6"), &opinions(6, 1)), Some(2));
    assert_eq!(period(&network("ring:n=1000"), &opinions(1000, 1)), Some(2));
    assert_eq!(period(&directed(4, &[(0, 1), (1, 2), (2, 0), (2, 3)]), &opinions(4, 1)), Some(3));
    assert_eq!(period(&network("ring:n=7"), &opinions(7, 1)), None);
    // These starts do not excite the alternating mode.
    assert_eq!(period(&network("ring:n=4"), &[0.0, 0.0, 10.0, 10.0]), None);
    // Each half of this cycle of four has the same mean, but the quarters differ.
    assert_eq!(period(&directed(4, &[(0, 1), (1, 2), (2, 3), (3, 0)]), &[0.0, 0.0, 10.0, 10.0]), Some(4));
}

#[test]
fn sparse_solvers_agree_with_iteration() {
    for (is_directed, degree) in [(false, 1.5), (false, 6.0), (true, 1.5), (true, 6.0)] {
        let (ties, starts) = (tangle(230, degree, is_directed, 0.0, 3), opinions(230, 3));
        let each: Vec<f64> = opinions(230, 4).iter().map(|x| [0.0, 0.3, 0.7, 1.0][(x / 25.0) as usize]).collect();
        let models = [Model::fj(0.43), Model::fj(0.95), Model::averaging(0.5, Anchoring::Current, 0.1, 71.0)];
        let slower = (degree > 2.0).then(|| [Model::fj(each.clone()), Model::degroot(each), Model::degroot(0.8)]);
        for model in models.into_iter().chain(slower.into_iter().flatten()).map(Result::unwrap) {
            assert_close(&model.limit(&ties, &starts).unwrap(), &model.after(&ties, &starts, 600).unwrap(), 1e-6);
        }
    }
}

#[test]
fn slowly_mixing_networks_reach_their_closed_forms() {
    let n = 600;
    let mut gammas = vec![1.0; n];
    (gammas[0], gammas[n - 1]) = (0.0, 0.0);
    let path = Graph::from_edges(n, Direction::Undirected, (1..n).map(|node| (node - 1, node))).unwrap();
    let starts = opinions(n, 5);
    let line: Vec<f64> = (0..n).map(|i| starts[0] + (starts[n - 1] - starts[0]) * i as f64 / (n - 1) as f64).collect();
    assert_close(&Model::fj(gammas).unwrap().limit(&path, &starts).unwrap(), &line, 1e-4);

    let chain = directed(n, &(1..n).map(|node| (node, node - 1)).collect::<Vec<_>>());
    assert_close(&Model::degroot(0.5).unwrap().limit(&chain, &starts).unwrap(), &vec![starts[n - 1]; n], 1e-9);
}

#[test]
fn a_large_limit_solves_its_equations_whatever_the_thread_count() {
    let (ties, starts) = (network("ba:n=10000,m=2"), opinions(10_000, 6));
    for gamma in [0.43, 0.95] {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Model::fj(gamma).unwrap().limit(&ties, &starts).unwrap())
        };
        let limit = on(1);
        assert_eq!(limit, on(3));
        let heard = |i| ties.neighbours(i).iter().map(|&j| limit[j as usize]).sum::<f64>() / ties.degree(i) as f64;
        let image: Vec<f64> = starts.iter().zip(0..).map(|(start, i)| start + gamma * (heard(i) - start)).collect();
        assert_close(&image, &limit, 1e-8 * (1.0 - gamma));
    }
}

#[test]
fn bounded_confidence_splits_into_clusters() {
    let (complete, starts) = (network("complete:n=5"), [0.0, 10.0, 20.0, 80.0, 90.0]);
    let limit = |radius| Model::bounded(1.0, radius).unwrap().limit(&complete, &starts).unwrap();
    assert_close(&limit(10.0), &[10.0, 10.0, 10.0, 85.0, 85.0], 1e-9);
    assert_close(&limit(100.0), &[40.0; 5], 1e-9);
    assert_eq!(limit(9.0), starts);
    let decimals = Model::bounded(1.0, 0.2).unwrap().after(&network("complete:n=2"), &[0.7, 0.9], 1).unwrap();
    assert_close(&decimals, &[0.8, 0.8], 1e-12);
}

#[test]
fn bad_parameters_are_refused_by_name() {
    let (ring, fj) = (network("ring:n=3"), Model::fj(0.5).unwrap());
    let hostile = Graph::from_weighted_edges(2, Direction::Undirected, [(0, 1, -1.0)]).unwrap();
    let refusals = [
        (Model::fj(f64::NAN).err(), "gamma must be from 0 to 1"),
        (Model::fj(vec![0.5, 1.5]).err(), "gamma must be from 0 to 1"),
        (Model::averaging(0.7, Anchoring::Initial, 0.4, 50.0).err(), "at most 1"),
        (Model::averaging(0.7, Anchoring::Initial, -0.1, 50.0).err(), "eta"),
        (Model::bounded(0.5, -1.0).err(), "radius"),
        (fj.limit(&ring, &[1.0, 2.0]).err(), "2 opinions for a network of 3"),
        (fj.limit(&ring, &[1.0, 2.0, f64::NAN]).err(), "an opinion"),
        (fj.after(&ring, &[1.0; 3], MAX_ROUNDS + 1).err(), "rounds"),
        (fj.limit(&hostile, &[1.0, 2.0]).err(), "negative weights"),
        (Model::fj(vec![0.5]).unwrap().limit(&ring, &[1.0; 3]).err(), "1 gammas"),
    ];
    for (error, expected) in refusals {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(expected)), "{expected}: {error:?}");
    }
}

proptest! {
    #![proptest_config(cases(60))]

    #[test]
    fn every_limit_is_where_iteration_ends(
        nodes in 1usize..9, is_directed: bool, seed: u64, gamma in 0.3..0.9, eta in 0.02..0.1, rule in 0..6,
    ) {
        let (ties, starts) = (tangle(nodes, 2.5, is_directed, 0.0, seed), opinions(nodes, seed));
        let each: Vec<f64> = (0..nodes).map(|node| [gamma, 0.0, 0.9, 0.5][node % 4]).collect();
        let model = match rule {
            0 => Model::fj(each),
            1 => Model::degroot(each),
            2 => Model::degroot(gamma),
            3 => Model::averaging(each, Anchoring::Initial, eta, 71.0),
            4 => Model::averaging(gamma, Anchoring::Current, eta, 71.0),
            _ => Model::bounded(gamma, 30.0),
        }?;
        assert_close(&model.limit(&ties, &starts)?, &model.after(&ties, &starts, 3000)?, 1e-6);
    }

    #[test]
    fn averaging_keeps_the_stationary_mean(nodes in 1usize..12, is_directed: bool, seed: u64, gamma in 0.0..=1.0) {
        let (ties, starts) = (tangle(nodes, 2.0, is_directed, 0.0, seed), opinions(nodes, seed));
        let weights = stationary_weights(&ties)?;
        assert_close(&[weights.iter().sum()], &[1.0], 1e-12);
        for model in [Model::fj(gamma)?, Model::degroot(gamma)?] {
            assert_close(&[dot(&weights, &model.after(&ties, &starts, 5)?)], &[dot(&weights, &starts)], 1e-9);
        }
    }
}
