//! The societies that an experiment runs: their networks, and where their members start.

use std::sync::Arc;

use coupling_gain::{MAX_NEIGHBOURS, Starts};
use opinion_dynamics::{Cohort, MAX_HEARD, Replication};
use serde::{Deserialize, Serialize};
use social_graph::{Graph, GraphSource};

use super::agents::check_names;
use super::interview::Casting;
use super::population::{Enrolment, Population};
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
    /// Where members start. Their positions are shuffled in each replicate. A roster's `start` comes first.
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
    /// The members under each of the experiment's personas.
    pub(super) populations: Vec<Population>,
}

/// One cohort for each layout or, with none, for the complete network on the roster's names.
pub(super) fn cohorts(
    layouts: &[Named<Layout>],
    design: Replication,
    enrolment: Enrolment,
    context: &mut Context,
) -> Result<Vec<Cohort>> {
    let mut cohorts = Vec::new();
    if let Some(roster) = enrolment.roster.filter(|_| layouts.is_empty()) {
        let complete = context.complete_network(roster, MAX_NEIGHBOURS + 1)?;
        let networks = design.networks(&complete.source, &complete.graph)?;
        cohorts.push(cohort("complete".into(), networks, &whole_range(), design, enrolment, context)?);
    }
    for Named(Layout { name, graph, directed, starts }) in layouts {
        let name = if name.is_empty() { graph.to_string() } else { name.clone() };
        let networks = networks(graph, *directed, design, context)?;
        cohorts.push(cohort(name, networks, starts, design, enrolment, context)?);
        // All the networks run at once.
        if cohorts.iter().map(Cohort::heard).sum::<usize>() > MAX_HEARD {
            return Err(Error::invalid(format!(
                "together these networks would hear more than the limit of {MAX_HEARD} statements a round; \
                 use fewer networks or replicates"
            )));
        }
    }
    check_names("networks", cohorts.iter().map(|cohort| &cohort.name))?;
    let total = |of: fn(&Cohort) -> usize| cohorts.iter().map(of).sum();
    enrolment.check_memory(design.rounds, total(Cohort::members), total(Cohort::heard))?;
    Ok(cohorts)
}

/// Members whose rows give no start are dealt `starts`.
fn cohort(
    name: String,
    networks: Vec<Arc<Graph>>,
    starts: &Starts,
    design: Replication,
    enrolment: Enrolment,
    context: &mut Context,
) -> Result<Cohort> {
    let roster = enrolment.roster_on(&networks[0], context)?;
    let given = roster.as_ref().map(|roster| roster.start_numbers(0.0..=100.0)).transpose()?;
    let given = given.unwrap_or_else(|| vec![None; networks[0].node_count()]);
    let open = given.iter().filter(|start| start.is_none()).count();
    if let Some(file) = roster.as_ref().filter(|_| open == 0 && *starts != whole_range()).map(|it| it.file()) {
        return Err(Error::invalid(format!(
            "every row of {file} has its own `start`, so the `starts` of {name} would not be used; remove one of the two"
        )));
    }
    let mut cohort = design.cohort(name, networks, |_, seed| {
        let mut dealt = starts.deal(open, seed).into_iter();
        given.iter().filter_map(|start| start.or_else(|| dealt.next())).collect()
    });
    cohort.memory = enrolment.memory;
    roster.inspect(|roster| cohort.commit(roster.committed()));
    Ok(cohort)
}

/// The network that names and numbers each cohort's members.
pub(super) fn named(cohorts: &[Cohort]) -> impl Iterator<Item = &Graph> {
    cohorts.iter().map(|cohort| &*cohort.societies[0].network)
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
