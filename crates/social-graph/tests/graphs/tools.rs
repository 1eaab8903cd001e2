//! What other tools wrote and measured, as `record.py` stored it.

use serde::Deserialize;
use social_graph::{Direction, Graph};

use crate::support::*;

#[test]
fn files_from_other_tools_give_the_same_network_or_a_refusal() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/graphs/files")).unwrap();
    let mut checked = 0;
    for path in files.map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let found = Graph::read(&path, Direction::Undirected).map(|graph| outline(&graph)).map_err(|it| it.to_string());
        let expected = match name.split('.').next().unwrap() {
            "numbered" if name.ends_with("ncol") => "0-1:0.5 0-2:-1.25 1-2:2 2-3 3-4:0.001",
            "numbered" => "0-1 0-2 1-2 2-3 3-4",
            "weighted" => "<e>-a&b:0.001 Zoë-ann:0.5 Zoë-room#4:2 a&b-room#4 ann-room#4:-1.25",
            _ => {
                assert!(found.as_ref().is_err_and(|message| message.contains(name)), "{name}: {found:?}");
                continue;
            }
        };
        assert_eq!(found.as_deref(), Ok(expected), "{name}");
        checked += 1;
    }
    assert_eq!(checked, 13);
}

#[test]
fn clustering_and_components_are_those_of_networkx() {
    #[derive(Deserialize)]
    struct Recorded {
        edges: Vec<(usize, usize)>,
        clustering: Vec<f64>,
        components: Vec<usize>,
    }
    // The last is dense enough to have its triangles counted in the other way.
    let recorded: [Recorded; 3] = serde_json::from_str(include_str!("networkx.json")).unwrap();
    for Recorded { edges, clustering, components } in recorded {
        for direction in [Direction::Undirected, Direction::Directed] {
            let graph = Graph::from_edges(clustering.len(), direction, edges.iter().copied()).unwrap();
            assert!(
                graph.local_clustering().iter().zip(&clustering).all(|(ours, theirs)| (ours - theirs).abs() < 1e-12)
            );
            assert_eq!(graph.components().sizes, components);
        }
    }
}
