//! The coupling paper's four propositions, on the networks and rules for which they hold.

use opinion_dynamics::{
    Anchoring, Channel, Model, Regime, Setting, Signed, block_growth_factor, gap_retention, perron_vector, spread,
    stationary_weights,
};
use proptest::prelude::*;
use social_graph::{Direction, Graph};

use crate::support::{assert_close, cases, directed, distance, dot, network, opinions, prism, tangle};

/// Where a member at `own` stands after one round among `group` neighbours who all state `heard`.
fn response(model: &Model, own: f64, heard: f64, group: usize) -> f64 {
    let listener = directed(group + 1, &(1..=group).map(|source| (source, 0)).collect::<Vec<_>>());
    model.after(&listener, &[vec![own], vec![heard; group]].concat(), 1).unwrap()[0]
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn one_the_limit_is_a_convex_average_reached_at_rate_gamma(
        nodes in 2usize..12, is_directed: bool, seed: u64, gamma in 0.0..0.9, more in 0.0..0.09,
    ) {
        let (ties, starts) = (tangle(nodes, 3.0, is_directed, 0.0, seed), opinions(nodes, seed));
        let model = Model::fj(gamma)?;
        let limit = model.limit(&ties, &starts)?;
        prop_assert!(spread(&[limit.as_slice(), &starts].concat()) <= spread(&starts) + 1e-9);
        let mut errors = Vec::new();
        model.follow(&ties, &starts, 10, |_, now| errors.push(distance(now, &limit)))?;
        prop_assert!(errors.windows(2).all(|pair| pair[1] <= gamma * pair[0] + 1e-9));
        prop_assert!(spread(&Model::fj(gamma + more)?.limit(&ties, &starts)?) <= spread(&limit) + 1e-9);

        assert_close(&Model::fj(0.0)?.limit(&ties, &starts)?, &starts, 0.0);
        if let Ok(perron) = perron_vector(&ties) {
            assert_close(&Model::fj(1.0 - 1e-8)?.limit(&ties, &starts)?, &vec![dot(&perron, &starts); nodes], 1e-3);
        }
    }

    #[test]
    fn two_the_weighted_mean_moves_a_share_kappa_toward_the_prior(
        nodes in 3usize..10, is_directed: bool, seed: u64,
        gamma in 0.0..0.9, kappa in 0.0..=1.0, prior in 0.0..100.0, rounds in 1..8,
    ) {
        let (ties, starts) = (tangle(nodes, 6.0, is_directed, 0.0, seed), opinions(nodes, seed));
        prop_assume!((0..nodes).all(|node| ties.degree(node) > 0));
        let (weights, eta) = (stationary_weights(&ties)?, kappa * (1.0 - gamma));
        let moved = |slope: f64| [prior + slope * (dot(&weights, &starts) - prior)];
        let [fj, degroot] = [Anchoring::Initial, Anchoring::Current].map(|to| Model::averaging(gamma, to, eta, prior).unwrap());
        assert_close(&[dot(&weights, &fj.limit(&ties, &starts)?)], &moved(1.0 - kappa), 1e-8);
        let after = |model: &Model| [dot(&weights, &model.after(&ties, &starts, rounds as usize).unwrap())];
        assert_close(&after(&fj), &moved(1.0 - kappa * (1.0 - f64::powi(gamma, rounds))), 1e-8);
        assert_close(&after(&degroot), &moved(f64::powi(1.0 - eta, rounds)), 1e-8);
    }

    #[test]
    fn three_the_gap_between_equal_blocks_grows_by_the_mean_field_factor(
        size in 3usize..8, seed: u64, gamma in 0.05..0.9, beta in -1.0..2.0,
    ) {
        prop_assume!(f64::abs(beta) > 1e-3);
        let (blocks, starts, signed) = (prism(size), opinions(2 * size, seed), Signed { beta, ..Signed::default() });
        let finals = Model::signed(gamma, signed)?.after(&blocks, &starts, 3)?;
        let factor = 1.0 + 2.0 * gamma * beta / 3.0;
        let retention = gap_retention(&starts, &finals, blocks.blocks().unwrap()).unwrap();
        assert_close(&[retention, block_growth_factor(gamma, beta, 1.0 / 3.0)], &[factor.powi(3), factor], 1e-8);

        let setting = Setting { network: &blocks, channel: Channel::Numbers, anchoring: Anchoring::Current, hostility: Some(signed) };
        prop_assert_eq!(signed.spectrum(&blocks)?[0].re < -1e-9, beta > 0.0);
        prop_assert_eq!(setting.regime(gamma)?.0, if beta > 0.0 { Regime::Polarising } else { Regime::Consensus });
    }

    #[test]
    fn four_mean_pooling_gives_a_group_the_pull_of_one_neighbour(
        gamma in 0.0..=1.0, own in 0.0..100.0, heard in 0.0..100.0, group in 2usize..10,
    ) {
        for model in [Model::fj(gamma)?, Model::degroot(gamma)?] {
            let both = [1, group].map(|group| response(&model, own, heard, group));
            assert_close(&both, &[own + gamma * (heard - own); 2], 1e-9);
        }
    }
}

#[test]
fn two_fails_for_the_plain_mean_of_a_star() {
    let star = Graph::from_edges(6, Direction::Undirected, (1..6).map(|leaf| (0, leaf))).unwrap();
    let starts = [90.0, 42.0, 42.0, 42.0, 42.0, 42.0];
    assert_close(&Model::degroot(0.5).unwrap().limit(&star, &starts).unwrap(), &[50.0 + 16.0; 6], 1e-9);
}

#[test]
fn three_misses_oscillation() {
    let blocks = network("sbm:sizes=3+3,p_in=1,p_out=1");
    let signed = Signed { beta: -4.0, ..Signed::default() };
    assert!(signed.spectrum(&blocks).unwrap()[0].re > -1e-9);
    let finals = Model::signed(0.5, signed).unwrap().after(&blocks, &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0], 10).unwrap();
    assert_close(&[spread(&finals)], &[1.4_f64.powi(10)], 1e-9);
    let setting =
        Setting { network: &blocks, channel: Channel::Numbers, anchoring: Anchoring::Current, hostility: Some(signed) };
    assert_eq!(setting.regime(0.5).unwrap().0, Regime::Oscillating);
}

#[test]
fn four_does_not_cover_bounded_confidence() {
    let bounded = Model::bounded(1.0, 20.0).unwrap();
    assert_eq!([70.0, 71.0].map(|heard| response(&bounded, 50.0, heard, 1)), [60.0, 50.0]);
}
