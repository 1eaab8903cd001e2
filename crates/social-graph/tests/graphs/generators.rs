//! Each family against its known properties.

use social_graph::{GraphSource, Topology};
use study_stats::{mean, sd};

use crate::support::*;

const FAMILIES: [&str; 6] = [
    "ws:n=30,degree=6,p=0.1",
    "ring:n=30,degree=2",
    "complete:n=6",
    "er:n=100,p=0.06",
    "ba:n=100,m=3",
    "sbm:sizes=20+10,p_in=0.4,p_out=0.02",
];

#[test]
fn watts_strogatz_keeps_its_edges_and_loses_its_clustering() {
    for (nodes, degree) in [(30, 6), (31, 2), (100, 10), (7, 6), (8, 6)] {
        for p in [0.0, 0.3, 1.0] {
            let graph = generate(&format!("ws:n={nodes},degree={degree},p={p}"), 1);
            assert_eq!(graph.edge_count(), nodes * degree / 2);
            assert!(degrees(&graph).iter().all(|&found| found >= degree / 2));
        }
    }
    for degree in [2.0, 4.0, 6.0, 40.0] {
        let lattice = generate(&format!("ws:n=130,degree={degree},p=0"), 1);
        assert!((lattice.clustering() - 3.0 * (degree - 2.0) / (4.0 * (degree - 1.0))).abs() < 1e-12);
        assert_eq!(lattice, generate(&format!("ring:n=130,degree={degree}"), 2));
    }
    // A triangle survives if none of its three edges moves (Barrat and Weigt 2000).
    assert!((generate("ws:n=20000,degree=10,p=0.2", 1).clustering() - 2.0 / 3.0 * 0.8f64.powi(3)).abs() < 0.015);
    let random: Vec<_> = (0..500).map(|seed| generate("ws:n=30,degree=6,p=1", seed).clustering()).collect();
    assert!((mean(&random).unwrap() - 0.184).abs() < 0.006 && (sd(&random).unwrap() - 0.030).abs() < 0.004);
}

#[test]
fn block_models_at_zero_and_one_are_cliques_or_multipartite() {
    let cliques = generate("sbm:sizes=4+1+3,p_in=1,p_out=0", 1);
    assert_eq!((cliques.components().sizes, cliques.edge_count()), (vec![4, 1, 3], 9));
    assert_eq!(cliques.blocks().unwrap(), [0, 0, 0, 0, 1, 2, 2, 2]);
    assert_eq!(degrees(&generate("sbm:sizes=4+1+3,p_in=0,p_out=1", 1)), [4, 4, 4, 4, 7, 5, 5, 5]);
    assert_eq!(generate("sbm:n=8,blocks=3,p_in=0,p_out=0", 1).blocks().unwrap(), [0, 0, 0, 1, 1, 1, 2, 2]);
    assert_eq!((generate("er:n=9,p=0", 1).edge_count(), generate("complete:n=1", 1).node_count()), (0, 1));
    assert_eq!(generate("er:n=9,p=1", 1), generate("complete:n=9", 1));
    assert_eq!((generate("complete:n=70", 1).clustering(), generate("complete:n=70", 1).edge_count()), (1.0, 2415));
}

#[test]
fn every_pair_is_joined_with_its_own_probability() {
    let mut counts = [[0.0; 7]; 7];
    for seed in 0..3000 {
        generate("sbm:sizes=4+3,p_in=0.6,p_out=0.1", seed).edges().for_each(|it| counts[it.target][it.source] += 1.0);
    }
    for (high, row) in counts.iter().enumerate() {
        for (low, count) in row[..high].iter().enumerate() {
            let p: f64 = if (low < 4) == (high < 4) { 0.6 } else { 0.1 };
            assert!((count - 3000.0 * p).abs() < 4.5 * (3000.0 * p * (1.0 - p)).sqrt(), "{low}-{high}: {count}");
        }
    }
}

#[test]
fn a_large_sparse_random_network_has_poisson_degrees() {
    // Visiting each of its 2·10¹⁰ pairs would not finish.
    let degrees: Vec<_> = degrees(&generate("er:n=2e5,degree=2", 1)).into_iter().map(|it| it as f64).collect();
    assert!((mean(&degrees).unwrap() - 2.0).abs() < 0.02 && (sd(&degrees).unwrap().powi(2) - 2.0).abs() < 0.04);
}

#[test]
fn preferential_attachment_gives_the_exact_power_law() {
    let graph = generate("ba:n=20_000,m=3", 1);
    assert_eq!((graph.edge_count(), graph.components().sizes.len()), (3 * 19_997, 1));
    for degree in [3, 4, 6, 12] {
        let expected = 20_000.0 * 24.0 / (degree * (degree + 1) * (degree + 2)) as f64;
        let found = degrees(&graph).iter().filter(|&&found| found == degree).count() as f64;
        assert!((found - expected).abs() < 4.5 * expected.sqrt(), "{found} nodes of degree {degree}");
    }
}

#[test]
fn descriptions_print_as_they_parse_and_a_seed_fixes_the_draw() {
    for description in FAMILIES {
        let topology: Topology = description.parse().unwrap();
        assert_eq!(topology.to_string(), description);
        assert_eq!(generate(description, 1), generate(description, 1));
        assert_eq!(generate(description, 1) != generate(description, 2), topology.is_random());
    }
    assert_eq!(generate("WS: p = 0.1, N=30, degree=6,", 1), generate(FAMILIES[0], 1));
    for path in ["edges.csv", r"C:\data\edges.csv", "./ws:n=30", "run 12:30.csv"] {
        assert_eq!(path.parse::<GraphSource>().unwrap(), GraphSource::File(path.into()));
    }
}

#[test]
fn bad_or_oversized_descriptions_are_refused_with_their_cause() {
    let cases = [
        ("watts:n=30", "there is no generator \"watts\""),
        ("ws:n=30,k=6,p=0.1", "\"k\" is not one of the settings n, degree, p"),
        ("ws:n=30,degree=6", "p is missing"),
        ("ws:n=30,degree=5,p=0.1", "even"),
        ("ws:n=6,degree=6,p=0.1", "below n"),
        ("ws:n=30,degree=6,p=NaN", "probability"),
        ("ws:n=30,degree=6,p=0,1", "\"1\" is not one of"),
        ("ring:n=30,n=40", "twice"),
        ("ring:n=-3", "whole number"),
        ("er:n=10,p=0.1,degree=2", "not both"),
        ("ba:n=3,m=3", "m must be"),
        ("sbm:sizes=3+0,p_in=1,p_out=0", "at least one node"),
        ("sbm:n=1e7,blocks=1e7,p_in=1,p_out=0", "10000 blocks"),
        ("complete:n=0", "no nodes"),
        ("complete:n=1e6", "200000000 edges"),
        ("ring:n=1e30", "50000000 nodes"),
        ("er:n=1e7,p=0.5", "too large"),
    ];
    for (description, cause) in cases {
        let message = description.parse::<GraphSource>().unwrap_err().to_string();
        assert!(message.contains(cause), "{description} gave: {message}");
    }
}
