//! The network that an experiment's settings name.

use social_graph::{Direction, Graph, GraphSource, Repairs};

use crate::{Context, Error, Result, Section};

/// Reads the file or draws the network, and tells the reader how it differs from its input.
pub(crate) fn load(
    context: &Context,
    source: &GraphSource,
    direction: Direction,
    section: &mut Section,
) -> Result<Graph> {
    let graph = match source {
        GraphSource::File(path) => Graph::read(context.input(path), direction)?,
        GraphSource::Generated(topology) if direction == Direction::Directed => {
            return Err(Error::invalid(format!("{topology} makes undirected networks; leave out `directed`")));
        }
        GraphSource::Generated(topology) => topology.generate(context.seed().child("network")),
    };
    if direction == Direction::Directed && !graph.is_directed() {
        return Err(Error::invalid(format!("{source} says that its edges are undirected; leave out `directed`")));
    }
    let Repairs { self_loops, missing_weights, .. } = graph.repairs();
    if self_loops > 0 {
        section.caution(None, format!("Edges from a node to itself were left out: {self_loops} in {source}."));
    }
    if missing_weights > 0 {
        section
            .caution(None, format!("Edges without a weight were given a weight of 1: {missing_weights} in {source}."));
    }
    if let Some(nodes) = graph.lookalikes() {
        let [first, second] = nodes.map(|node| graph.label(node));
        let text = "If they are one, spell them alike, and look for other such names";
        section.caution(None, format!("“{first}” and “{second}” were read as two nodes in {source}. {text}."));
    }
    Ok(graph)
}
