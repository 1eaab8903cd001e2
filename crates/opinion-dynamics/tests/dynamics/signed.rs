use opinion_dynamics::{
    Anchoring, Channel, Coupling, DynamicsError, Laplacian, Model, Regime, Setting, Signed, balanced_camps,
};
use proptest::prelude::*;
use social_graph::{Direction, Graph};
use study_stats::Estimate;

use crate::support::{assert_close, cases, directed, network, opinions, prism, tangle};

fn altafini() -> Signed {
    Signed { laplacian: Laplacian::Altafini, ..Signed::default() }
}

fn triangle(signs: [f64; 3]) -> Graph {
    Graph::from_weighted_edges(3, Direction::Undirected, (0..3).map(|node| (node, (node + 1) % 3, signs[node])))
        .unwrap()
}

#[test]
fn only_the_repelling_laplacian_has_a_negative_eigenvalue() {
    let blocks = network("sbm:sizes=3+3,p_in=1,p_out=1");
    let least = |signed| Signed { beta: 0.5, ..signed }.spectrum(&blocks).unwrap()[0].re;
    assert_close(&[least(Signed::default()), least(altafini())], &[-0.6, 0.0], 1e-12);
}

#[test]
fn balance_decides_where_altafinis_dynamics_end() {
    let (balanced, frustrated) = (triangle([1.0, -1.0, -1.0]), triangle([1.0, 1.0, -1.0]));
    assert_eq!(balanced_camps(&balanced), Some(vec![false, false, true]));
    assert_eq!(balanced_camps(&frustrated), None);
    let model = Model::signed(0.5, Signed { neutral: 50.0, ..altafini() }).unwrap();
    assert_close(&model.limit(&balanced, &[60.0, 80.0, 30.0]).unwrap(), &[70.0, 70.0, 30.0], 1e-9);
    assert_close(&model.limit(&frustrated, &[60.0, 80.0, 30.0]).unwrap(), &[50.0; 3], 1e-9);
}

#[test]
fn repulsion_runs_away_unless_it_is_clipped() {
    let (blocks, starts) = (prism(3), [40.0, 42.0, 44.0, 56.0, 58.0, 60.0]);
    let model = |signed| Model::signed(0.3, signed).unwrap();
    assert!(matches!(model(Signed::default()).limit(&blocks, &starts), Err(DynamicsError::Unbounded)));
    assert!(matches!(model(Signed::default()).after(&blocks, &starts, 5000), Err(DynamicsError::Unbounded)));
    assert_eq!(model(Signed::default()).limit(&blocks, &[7.0; 6]).unwrap(), [7.0; 6]);
    let clipped = model(Signed { clip: Some((0.0, 100.0)), ..Signed::default() });
    assert_close(&clipped.limit(&blocks, &starts).unwrap(), &[0.0, 0.0, 0.0, 100.0, 100.0, 100.0], 1e-9);
    assert!(clipped.limit(&blocks, &[140.0; 6]).unwrap_err().to_string().contains("from 0 to 100"));
    let inert = model(Signed { beta: 0.0, ..Signed::default() });
    assert_close(&inert.limit(&blocks, &starts).unwrap(), &[42.0, 42.0, 42.0, 58.0, 58.0, 58.0], 1e-9);
}

#[test]
fn iteration_finds_a_cycle_and_its_period() {
    let clipped = Signed { clip: Some((0.0, 100.0)), ..Signed::default() };
    // Most members here hear nobody, so only a few are ever awake.
    let cycle = directed(40, &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 0), (4, 5)]);
    let outcome = Model::signed(1.0, clipped).unwrap().limit(&cycle, &opinions(40, 1));
    assert!(matches!(outcome, Err(DynamicsError::Oscillates { period: 5 })), "{outcome:?}");
    // An oscillation that dies slowly has a limit.
    let limit = Model::signed(0.9995, clipped).unwrap().limit(&network("complete:n=2"), &[10.0, 70.3]).unwrap();
    assert_close(&limit, &[40.15; 2], 1e-6);
}

#[test]
fn every_regime_is_forecast() {
    let (blocks, ring, apart) = (prism(3), network("ring:n=6"), network("sbm:sizes=3+3,p_in=1,p_out=0"));
    let hostile = |beta| Some(Signed { beta, ..Signed::default() });
    let settings = [
        (&ring, Anchoring::Current, None, 0.4, Regime::Consensus),
        (&ring, Anchoring::Initial, None, 0.4, Regime::Pluralism),
        (&apart, Anchoring::Current, None, 0.4, Regime::Pluralism),
        (&ring, Anchoring::Current, None, 0.0, Regime::Frozen),
        (&ring, Anchoring::Current, None, 1.0, Regime::Oscillating),
        (&blocks, Anchoring::Current, hostile(-1.0), 0.4, Regime::Consensus),
        (&blocks, Anchoring::Current, hostile(0.0), 0.4, Regime::Frozen),
        (&blocks, Anchoring::Current, hostile(0.01), 0.4, Regime::Polarising),
        (&blocks, Anchoring::Current, Some(altafini()), 0.4, Regime::Pluralism),
        // Without a hostile tie, hostility changes nothing.
        (&ring, Anchoring::Current, Some(altafini()), 0.4, Regime::Consensus),
        (&apart, Anchoring::Current, hostile(0.0), 0.4, Regime::Pluralism),
    ];
    for (case, (network, anchoring, hostility, gamma, expected)) in settings.into_iter().enumerate() {
        let setting = Setting { network, channel: Channel::Numbers, anchoring, hostility };
        assert_eq!(setting.regime(gamma).unwrap().0, expected, "case {case}");
    }
}

#[test]
fn a_forecast_knows_which_coupling_it_was_given() {
    let network = &network("complete:n=6");
    let setting = Setting { network, channel: Channel::Text, anchoring: Anchoring::Current, hostility: None };
    let matched = Coupling { gain: Estimate::new(0.2, 0.1, 0.3), channel: Channel::Text, group: true };
    let forecast = setting.forecast(matched).unwrap();
    assert_eq!((forecast.regime, forecast.robust, forecast.mismatch), (Regime::Consensus, true, None));
    assert_close(&[forecast.rate], &[1.0 - 0.2 * 1.2], 1e-12);

    let other = Coupling { gain: Estimate::new(0.02, -0.1, 0.14), channel: Channel::Numbers, group: false };
    let forecast = setting.forecast(other).unwrap();
    assert!(!forecast.robust && forecast.mismatch.unwrap().contains("one neighbour's number"));
}

#[test]
fn a_spectrum_too_large_to_compute_is_refused() {
    assert!(Signed::default().spectrum(&network("ring:n=3001")).unwrap_err().to_string().contains("3000"));
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn altafinis_limit_is_where_iteration_ends(nodes in 2usize..8, is_directed: bool, seed: u64, beta in 0.5..1.5) {
        let (ties, starts) = (tangle(nodes, 3.0, is_directed, 0.3, seed), opinions(nodes, seed));
        let signed = Signed { beta, neutral: 50.0, ..altafini() };
        let model = Model::signed(0.6, signed)?;
        assert_close(&model.limit(&ties, &starts)?, &model.after(&ties, &starts, 4000)?, 1e-5);
        prop_assert!(signed.spectrum(&ties)?[0].re > -1e-7);
    }

    #[test]
    fn waking_only_members_near_a_move_changes_no_limit(is_directed: bool, seed: u64) {
        let (ties, starts) = (tangle(30, 2.0, is_directed, 0.0, seed), opinions(30, seed));
        let model = Model::bounded(1.0, 20.0)?;
        assert_close(&model.limit(&ties, &starts)?, &model.after(&ties, &starts, 1500)?, 1e-4);
    }

    #[test]
    fn camps_are_found_exactly_when_some_split_is_balanced(nodes in 2usize..7, is_directed: bool, seed: u64) {
        let ties = tangle(nodes, 2.5, is_directed, 0.4, seed);
        let fits = |camps: &[bool]| ties.edges().all(|edge| (camps[edge.source] == camps[edge.target]) == (edge.weight > 0.0));
        let exists = (0..1 << nodes).any(|split| fits(&(0..nodes).map(|node| split >> node & 1 == 1).collect::<Vec<_>>()));
        prop_assert_eq!(balanced_camps(&ties).map(|camps| fits(&camps)), exists.then_some(true));
    }
}
