use social_graph::{Direction, Graph, Topology};

pub fn generate(description: &str, seed: u64) -> Graph {
    description.parse::<Topology>().unwrap().generate(seed.into())
}

#[track_caller]
pub fn read(text: &str) -> Graph {
    Graph::parse("net", text, Direction::Undirected).unwrap_or_else(|error| panic!("{error} in {text:?}"))
}

#[track_caller]
pub fn assert_refused(text: &str, cause: &str) {
    let message =
        Graph::parse("net", text, Direction::Undirected).map(|graph| outline(&graph)).unwrap_err().to_string();
    assert!(message.starts_with("net") && message.contains(cause), "{text:?} gave: {message}");
}

/// The edges and lone nodes by name, whatever the order of the nodes: `a-b b-c:2 d`, or `a>b` if directed.
pub fn outline(graph: &Graph) -> String {
    let describe = |edge: social_graph::Edge| {
        let mut ends = [graph.label(edge.source), graph.label(edge.target)];
        if !graph.is_directed() {
            ends.sort();
        }
        let weight = if edge.weight == 1.0 { String::new() } else { format!(":{}", edge.weight) };
        ends.join(if graph.is_directed() { ">" } else { "-" }) + &weight
    };
    let reversed = graph.reversed();
    let alone = (0..graph.node_count()).filter(|&node| graph.degree(node) + reversed.degree(node) == 0);
    let mut parts: Vec<_> = graph
        .edges()
        .chain(graph.self_loops())
        .map(describe)
        .chain(alone.map(|node| graph.label(node).into()))
        .collect();
    parts.sort();
    parts.join(" ")
}

pub fn degrees(graph: &Graph) -> Vec<usize> {
    (0..graph.node_count()).map(|node| graph.degree(node)).collect()
}
