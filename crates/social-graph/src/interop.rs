//! To and from petgraph.

use petgraph::EdgeType;
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeRef, GraphProp, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef};

use crate::{Direction, Graph, GraphBuilder, GraphError};

impl Graph {
    /// Copies any petgraph graph, unweighted, with its nodes numbered in petgraph's order.
    ///
    /// ```
    /// let path = petgraph::graph::UnGraph::<(), ()>::from_edges([(0, 1), (1, 2)]);
    /// assert_eq!(social_graph::Graph::from_petgraph(&path)?.neighbours(1), [0, 2]);
    /// # Ok::<(), social_graph::GraphError>(())
    /// ```
    pub fn from_petgraph<G>(graph: G) -> Result<Self, GraphError>
    where
        G: GraphProp + IntoEdgeReferences + IntoNodeReferences + NodeIndexable,
    {
        let mut numbers = 0usize..;
        Self::from_petgraph_with(graph, |_| numbers.next().unwrap_or_default().to_string(), |_| 1.0)
    }

    /// Copies any petgraph graph, taking each node's name and each edge's weight from its data.
    pub fn from_petgraph_with<G>(
        graph: G,
        mut label: impl FnMut(&G::NodeWeight) -> String,
        mut weight: impl FnMut(&G::EdgeWeight) -> f64,
    ) -> Result<Self, GraphError>
    where
        G: GraphProp + IntoEdgeReferences + IntoNodeReferences + NodeIndexable,
    {
        let mut builder =
            GraphBuilder::new(if graph.is_directed() { Direction::Directed } else { Direction::Undirected });
        // A stable graph's indices have holes where nodes were removed.
        let mut node_at = vec![usize::MAX; graph.node_bound()];
        let mut nodes = 0;
        for node in graph.node_references() {
            let label = label(node.weight());
            if builder.add_node(&label) != nodes {
                return Err(GraphError::RepeatedLabel(label));
            }
            node_at[graph.to_index(node.id())] = nodes;
            nodes += 1;
        }
        for edge in graph.edge_references() {
            let [source, target] = [edge.source(), edge.target()].map(|end| node_at[graph.to_index(end)]);
            builder.link(nodes, source, target, weight(edge.weight()))?;
        }
        builder.build()
    }

    /// A petgraph graph with the same node numbers, whose nodes hold their names and whose edges hold their weights.
    ///
    /// Asking for a directed graph from an undirected network gives every edge in both directions.
    pub fn to_petgraph<Ty: EdgeType>(&self) -> petgraph::Graph<String, f64, Ty> {
        let mut graph = petgraph::Graph::with_capacity(self.node_count(), self.edge_count());
        for node in 0..self.node_count() {
            graph.add_node(self.label(node).into_owned());
        }
        for edge in self.edges().chain(self.self_loops()) {
            let (source, target) = (NodeIndex::new(edge.source), NodeIndex::new(edge.target));
            graph.add_edge(source, target, edge.weight);
            if Ty::is_directed() && !self.is_directed() && source != target {
                graph.add_edge(target, source, edge.weight);
            }
        }
        graph
    }
}
