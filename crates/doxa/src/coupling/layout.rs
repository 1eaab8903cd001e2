//! The societies that an experiment runs: their networks, and where their members start.

use std::sync::Arc;

use coupling_gain::Starts;
use opinion_dynamics::{Cohort, MAX_HEARD, Replication};
use serde::{Deserialize, Serialize};
use social_graph::{Graph, GraphSource};

use super::agents::check_names;
use super::interview::Casting;
use crate::named::{FromName, Named, builtin};
use crate::{Context, Error, Result};

/// A network with its starting opinions. In a study file, a generator or a file's path alone stands for one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    /// Its label in tables and figures. If it is empty, `graph` is the label.
    #[serde(default)]
    pub name: String,
    /// A file, or a generator from which each replicate draws its own network.
    pub graph: GraphSource,
    /// Whether a file's row means only that the source influences the target.
    #[serde(default)]
    pub directed: bool,
    /// Where members start. Their positions are shuffled in each replicate.
    #[serde(default = "whole_range")]
    pub starts: Starts,
}

fn whole_range() -> Starts {
    [10, 90].into()
}

impl FromName for Layout {
    fn find(name: &str) -> Result<Self> {
        Ok(Self { name: name.into(), graph: name.parse()?, directed: false, starts: whole_range() })
    }
}

impl Layout {
    /// A generator that a default setting names.
    pub(super) fn generated(name: &str, generator: &str) -> Named<Self> {
        Named(Self { name: name.into(), ..builtin::<Self>(generator).0 })
    }
}

/// The checked settings of an experiment on societies.
#[derive(Clone, Debug)]
pub struct SocietyPlan {
    pub(super) casting: Casting,
    pub(super) cohorts: Vec<Cohort>,
}

/// One cohort for each layout.
pub(super) fn cohorts(layouts: &[Named<Layout>], design: Replication, context: &mut Context) -> Result<Vec<Cohort>> {
    let mut cohorts = Vec::new();
    for Named(Layout { name, graph, directed, starts }) in layouts {
        let name = if name.is_empty() { graph.to_string() } else { name.clone() };
        let networks = networks(graph, *directed, design, context)?;
        cohorts.push(design.cohort(name, networks, |network, seed| starts.deal(network.node_count(), seed)));
        // All the networks run at once.
        if cohorts.iter().map(Cohort::heard).sum::<usize>() > MAX_HEARD {
            return Err(Error::invalid(format!(
                "together these networks would hear more than the limit of {MAX_HEARD} statements a round; \
                 use fewer networks or replicates"
            )));
        }
    }
    check_names("networks", cohorts.iter().map(|cohort| &cohort.name))?;
    Ok(cohorts)
}

/// A network for each replicate. One that is too large is refused before it is drawn.
pub(super) fn networks(
    source: &GraphSource,
    directed: bool,
    design: Replication,
    context: &mut Context,
) -> Result<Vec<Arc<Graph>>> {
    if let GraphSource::Generated(topology) = source {
        design.check(source, topology.node_count(), 0)?;
    }
    let graph = context.network(source, directed)?.graph;
    graph.check_weights()?;
    Ok(design.networks(source, &graph)?)
}
