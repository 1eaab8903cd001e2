//! What holds for any network, and for any text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use social_graph::{Direction, Graph, GraphBuilder, Topology};

use crate::support::*;

fn direction(directed: bool) -> Direction {
    if directed { Direction::Directed } else { Direction::Undirected }
}

/// Networks whose names hold everything that a file format has to escape.
fn any_graph() -> impl Strategy<Value = Graph> {
    let names = prop::collection::vec("[a-c12é#%,;'\"=<&{ \t\n]{1,5}|source|node1", 1..12);
    let edges = prop::collection::btree_map((0..12usize, 0..12usize), prop_oneof![Just(1.0), -2.0..2.0], 0..25);
    (names, edges, any::<bool>()).prop_map(|(names, edges, directed)| {
        let mut builder = GraphBuilder::new(direction(directed));
        let nodes: Vec<_> = names.iter().map(|name| builder.add_node(name)).collect();
        let mut joined = std::collections::HashSet::new();
        for ((a, b), weight) in edges.into_iter().filter(|((a, b), _)| *a.max(b) < names.len()) {
            if joined.insert((nodes[a].min(nodes[b]), nodes[a].max(nodes[b]))) {
                builder.add_edge(&names[a], &names[b], weight).unwrap();
            }
        }
        builder.build().unwrap()
    })
}

/// Text made of these pieces, which gets further into a parser than random characters do.
fn text_of(pieces: &'static str) -> impl Strategy<Value = String> {
    let pieces: Vec<_> = pieces.split('|').collect();
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|chosen| chosen.concat())
}

const LIST: &str =
    "1|2|1e+05|0.5|é|NA|node1|source|target|weight|,|,|;|\t| |\n|\n|\r|\"|#|%|{|}|'weight':|sep=|\u{feff}";
const XML: &str = "<graph>|<graph edgedefault='directed'>|</graph>|<node id='a'>|<node id='é'/>|</node>|\
    <edge source='a' target='b'>|</edge>|<key id='k' attr.name='weight'>|<key id='k' attr.name='block'/>|</key>|\
    <key id='k' attr.name='name'/>|<data key='k'>2</data>|<default>x</default>|<data>|&amp;|&|<|\n|</graphml>";

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn an_edge_list_keeps_names_weights_and_lone_nodes(graph in any_graph()) {
        let mut saved = Vec::new();
        graph.write_edge_list(&mut saved).unwrap();
        let loaded = Graph::parse("saved", std::str::from_utf8(&saved).unwrap(), direction(graph.is_directed()));
        prop_assert_eq!(outline(&loaded.unwrap()), outline(&graph));
    }

    #[test]
    fn graphml_keeps_everything(graph in any_graph()) {
        let blocks = (0..graph.node_count() as u32).rev().map(|node| node / 2).collect();
        let (graph, mut saved) = (graph.with_blocks(blocks).unwrap(), Vec::new());
        graph.write_graphml(&mut saved).unwrap();
        prop_assert_eq!(read(std::str::from_utf8(&saved).unwrap()), graph);
    }

    #[test]
    fn petgraph_keeps_everything(graph in any_graph()) {
        let back = if graph.is_directed() {
            Graph::from_petgraph_with(&graph.to_petgraph::<petgraph::Directed>(), String::clone, f64::clone)
        } else {
            Graph::from_petgraph_with(&graph.to_petgraph::<petgraph::Undirected>(), String::clone, f64::clone)
        };
        prop_assert_eq!(back.unwrap(), graph);
    }

    #[test]
    fn rewiring_keeps_every_degree(graph in any_graph(), seed: u64) {
        let rewired = graph.rewired(seed.into());
        prop_assert_eq!(degrees(&rewired), degrees(&graph));
        prop_assert_eq!(degrees(&rewired.reversed()), degrees(&graph.reversed()));
    }

    #[test]
    fn any_text_is_a_sound_network_or_an_error_that_names_the_file(list in text_of(LIST), xml in text_of(XML), other: String) {
        for text in [format!("source,target\n{list}"), list, format!("<graphml>{xml}</graphml>"), other] {
            match Graph::parse("net", &text, Direction::Undirected) {
                Ok(graph) => {
                    prop_assert!((0..graph.node_count()).all(|node| graph.find(&graph.label(node)) == Some(node)));
                    prop_assert!(graph.edges().all(|edge| graph.neighbours(edge.source).contains(&(edge.target as u32))));
                }
                Err(error) => prop_assert!(error.to_string().starts_with("net")),
            }
        }
    }

    #[test]
    fn any_description_is_drawn_or_refused(
        family in "ws:n=#,degree=#,p=#|ring:n=#,degree=#|er:n=#,degree=#|ba:n=#,m=#|sbm:n=#,blocks=#,p_in=#,p_out=1",
        values in prop::collection::vec("[0-8]|1|0.5|-1|1e19|nan|", 3),
    ) {
        let description = values.iter().fold(family, |text, value| text.replacen('#', value, 1));
        if let Ok(topology) = description.parse::<Topology>() {
            prop_assert_eq!(topology.generate(1.into()).node_count(), topology.node_count());
        }
    }
}
