//! Building, rewiring and petgraph.

use petgraph::{Directed, Undirected};
use social_graph::{Direction, Graph, GraphError, MAX_NODES};

use crate::support::*;

#[test]
fn bad_edges_and_blocks_are_refused() {
    let build = |nodes, edge| Graph::from_weighted_edges(nodes, Direction::Undirected, [edge]);
    assert!(matches!(build(2, (0, 2, 1.0)), Err(GraphError::NoSuchNode { node: 2, nodes: 2 })));
    assert!(matches!(build(2, (0, 1, f64::NAN)), Err(GraphError::Weight(_))));
    assert!(matches!(build(MAX_NODES + 1, (0, 1, 1.0)), Err(GraphError::TooLarge)));
    assert!(matches!(Graph::from_edges(0, Direction::Directed, []), Err(GraphError::Empty)));
    let with_blocks = |blocks| generate("ring:n=3", 1).with_blocks(blocks);
    assert!(matches!(with_blocks(vec![0, 1]), Err(GraphError::PerNode { .. })));
    assert!(matches!(with_blocks(vec![0, 2, 2]), Err(GraphError::EmptyBlock(1))));
}

#[test]
fn rewiring_is_uniform_over_networks_with_the_same_degrees() {
    // Of the 70 networks of six nodes with degree 2, ten are a pair of triangles and the rest are rings.
    let ring = generate("ring:n=6", 1);
    let split = (0..2100).filter(|&seed| ring.rewired(seed.into()).components().sizes.len() == 2).count();
    assert!(split.abs_diff(300) < 70, "{split}");
}

#[test]
fn a_petgraph_graph_goes_in_with_its_names_weights_and_direction() {
    let mut theirs = petgraph::Graph::<&str, f32>::new();
    let [a, b, _] = ["a", "b", "lone"].map(|name| theirs.add_node(name));
    theirs.add_edge(a, b, 0.5);
    let convert = |theirs: &petgraph::Graph<&str, f32>| {
        Graph::from_petgraph_with(theirs, |name| name.to_string(), |&weight| weight.into())
    };
    assert_eq!(outline(&convert(&theirs).unwrap()), "a>b:0.5 lone");
    assert_eq!(outline(&Graph::from_petgraph(petgraph::visit::Reversed(&theirs)).unwrap()), "1>0 2");
    let without_first = petgraph::visit::NodeFiltered::from_fn(&theirs, |node| node != a);
    assert_eq!(outline(&Graph::from_petgraph(&without_first).unwrap()), "0 1");
    theirs.add_node("a");
    assert!(matches!(convert(&theirs), Err(GraphError::RepeatedLabel(_))));
}

#[test]
fn other_petgraph_types_go_in_and_either_direction_comes_out() {
    let mut rows = petgraph::csr::Csr::<(), (), Undirected>::with_nodes(3);
    rows.add_edge(0, 2, ());
    let graph = Graph::from_petgraph(&rows).unwrap();
    assert_eq!(outline(&graph), "0-2 1");
    assert_eq!((graph.to_petgraph::<Undirected>().edge_count(), graph.to_petgraph::<Directed>().edge_count()), (1, 2));
}
