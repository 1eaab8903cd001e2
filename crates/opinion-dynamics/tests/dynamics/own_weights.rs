//! A member's weight on itself, against textbook answers and plain matrix arithmetic.

use opinion_dynamics::{Anchoring, Laplacian, Model, Signed, balanced_camps, perron_vector, stationary_weights};
use social_graph::{Direction, Graph};

use crate::support::{assert_close, dot, opinions, tangle};

fn parse(rows: &str, direction: Direction) -> Graph {
    Graph::parse("ties.csv", &format!("source,target,weight\n{rows}"), direction).unwrap()
}

/// A tangle in which two members of three have a weight on themselves.
fn with_own_weights(nodes: usize, direction: Direction, negative: f64) -> Graph {
    let others = tangle(nodes, 4.0, direction == Direction::Directed, negative, 3);
    let own = (0..nodes).filter(|node| node % 3 > 0).map(|node| (node, node, 0.3 + (node % 5) as f64));
    let ties = others.edges().map(|edge| (edge.source, edge.target, edge.weight)).chain(own);
    Graph::from_weighted_edges(nodes, direction, ties).unwrap()
}

/// Wx, with each row scaled by its absolute weights. An empty row holds still.
fn product(network: &Graph, x: &[f64]) -> Vec<f64> {
    let entry = |to: usize| {
        let row = || network.weighted_neighbours(to).chain(network.own_weight(to).map(|own| (to, own)));
        let total: f64 = row().map(|(_, weight)| weight.abs()).sum();
        if total > 0.0 { row().map(|(from, weight)| weight * x[from] / total).sum() } else { x[to] }
    };
    (0..x.len()).map(entry).collect()
}

#[test]
fn a_textbook_matrix_gives_the_textbook_answers() {
    let (ties, starts) = (parse("a,a,0.9\nb,a,0.1\na,b,0.5\nb,b,0.5\n", Direction::Directed), [0.0, 60.0]);
    assert_close(&perron_vector(&ties).unwrap(), &[5.0 / 6.0, 1.0 / 6.0], 1e-12);
    let signed = Model::signed(1.0, Signed::default()).unwrap();
    for model in [Model::degroot(1.0).unwrap(), Model::bounded(1.0, 100.0).unwrap(), signed] {
        assert_close(&model.after(&ties, &starts, 1).unwrap(), &[6.0, 30.0], 1e-12);
        assert_close(&model.limit(&ties, &starts).unwrap(), &[10.0, 10.0], 1e-9);
    }
    assert_close(&Model::fj(0.5).unwrap().limit(&ties, &starts).unwrap(), &[3.75, 41.25], 1e-12);
    let spectrum: Vec<_> = Signed::default().spectrum(&ties).unwrap().iter().map(|mode| mode.re).collect();
    assert_close(&spectrum, &[0.0, 0.6], 1e-12);
}

#[test]
fn one_weight_on_oneself_ends_an_oscillation_and_a_hostile_one_ends_balance() {
    let pair = parse("a,b,1\na,a,1\n", Direction::Undirected);
    assert_close(&Model::degroot(1.0).unwrap().limit(&pair, &[0.0, 60.0]).unwrap(), &[20.0; 2], 1e-12);
    let torn = parse("a,b,1\na,a,-1\n", Direction::Undirected);
    let altafini = Model::signed(0.5, Signed { laplacian: Laplacian::Altafini, ..Signed::default() }).unwrap();
    assert_close(&altafini.limit(&torn, &[10.0, 60.0]).unwrap(), &[0.0; 2], 1e-9);
    assert!(balanced_camps(&torn).is_none() && Model::fj(0.5).unwrap().limit(&torn, &[0.0; 2]).is_err());
}

#[test]
fn every_solver_finds_the_limit_of_the_whole_matrix() {
    for (nodes, direction) in [20, 220].into_iter().flat_map(|n| [(n, Direction::Undirected), (n, Direction::Directed)])
    {
        let (network, starts) = (with_own_weights(nodes, direction, 0.0), opinions(nodes, 1));
        let heard = product(&network, &starts);
        assert_close(&Model::degroot(1.0).unwrap().after(&network, &starts, 1).unwrap(), &heard, 1e-10);
        let weights = stationary_weights(&network).unwrap();
        assert_close(&[dot(&weights, &heard)], &[dot(&weights, &starts)], 1e-8);

        let pulled = Model::averaging(0.6, Anchoring::Current, 0.1, 80.0);
        for model in [Model::fj(0.4), Model::fj(0.97), Model::degroot(0.9), pulled].map(Result::unwrap) {
            assert_close(
                &model.limit(&network, &starts).unwrap(),
                &model.after(&network, &starts, 8000).unwrap(),
                1e-6,
            );
        }
        let signed = with_own_weights(nodes, direction, 0.3);
        let altafini = |gamma| Model::signed(gamma, Signed { laplacian: Laplacian::Altafini, ..Signed::default() });
        assert_close(&altafini(1.0).unwrap().after(&signed, &starts, 1).unwrap(), &product(&signed, &starts), 1e-10);
        let slower = altafini(0.9).unwrap();
        assert_close(&slower.limit(&signed, &starts).unwrap(), &slower.after(&signed, &starts, 8000).unwrap(), 1e-6);
    }
}

#[test]
fn weights_in_doubt_give_no_number() {
    let ties = parse("a,b,0.2\nb,c,\n", Direction::Undirected);
    let signed = Model::signed(0.5, Signed::default()).unwrap();
    let errors = [Model::fj(0.5).unwrap(), signed].map(|model| model.limit(&ties, &[0.0; 3]).unwrap_err());
    for error in errors.into_iter().chain(stationary_weights(&ties).err()) {
        assert!(error.to_string().starts_with("ties.csv, line 3"), "{error}");
    }
}
