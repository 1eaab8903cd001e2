//! The societies that an experiment runs: their networks, and where their members start.

use std::sync::Arc;

use coupling_gain::{MAX_NEIGHBOURS, Starts};
use opinion_dynamics::Society;
use serde::{Deserialize, Serialize};
use social_graph::{Direction, Graph, GraphSource};
use study_stats::Seed;

use super::named::{FromName, Named};
use crate::{Context, Error, Result, Section};

/// The most opinions that the societies on one network give: members × rounds × replicates.
const MAX_TURNS: usize = 1_000_000;
/// The most statements that they hear in one round, all of which are held at once.
const MAX_HEARD: usize = 10_000_000;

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

    fn name(&self) -> &str {
        &self.name
    }
}

impl Layout {
    /// A generator that a default setting names.
    pub(super) fn generated(name: &str, generator: &str) -> Named<Self> {
        Named(Self { name: name.into(), ..super::named::builtin::<Self>(generator).0 })
    }
}

/// How often and how long societies run.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub replicates: usize,
    pub rounds: usize,
}

/// The replicates of one layout. Every model and persona gets the same networks and starts.
pub(super) struct Cohort {
    pub name: String,
    pub societies: Vec<Society>,
}

impl Cohort {
    /// One cohort for each layout.
    pub fn each(layouts: &[Named<Layout>], size: Size, context: &Context, section: &mut Section) -> Result<Vec<Self>> {
        if layouts.is_empty() {
            return Err(Error::invalid("`networks` is empty; name at least one, such as \"complete:n=6\""));
        }
        let mut cohorts: Vec<Self> = Vec::new();
        for Named(layout) in layouts {
            let name = if layout.name.is_empty() { layout.graph.to_string() } else { layout.name.clone() };
            if cohorts.iter().any(|cohort| cohort.name == name) {
                return Err(Error::invalid(format!("two networks are called \"{name}\"; give each its own `name`")));
            }
            let networks = size.networks(&layout.graph, layout.directed, context, section)?;
            let deal = |network: &Graph, seed| layout.starts.deal(network.node_count(), seed);
            cohorts.push(Self::new(name, networks, context, deal));
        }
        Ok(cohorts)
    }

    /// A society on each network, with the starts that `deal` gives it.
    pub fn new(
        name: String,
        networks: Vec<Arc<Graph>>,
        context: &Context,
        deal: impl Fn(&Graph, Seed) -> Vec<f64>,
    ) -> Self {
        let society = |(network, replicate): (Arc<Graph>, u64)| {
            let seed = context.seed().child("societies").child(&name).index(replicate);
            Society { starts: deal(&network, seed.child("starts")), network, seed }
        };
        Self { societies: networks.into_iter().zip(0..).map(society).collect(), name }
    }

    /// The network of the first replicate.
    pub fn network(&self) -> &Graph {
        &self.societies[0].network
    }

    /// How many neighbours a member hears, on average over members and replicates.
    pub fn mean_degree(&self) -> f64 {
        let heard: usize = self.societies.iter().map(|society| heard(&society.network)).sum();
        heard as f64 / (self.societies.len() * self.network().node_count()) as f64
    }

    /// The number of neighbours in a probe that matches what its members meet.
    pub fn matched_group(&self) -> usize {
        (self.mean_degree().round() as usize).clamp(1, MAX_NEIGHBOURS)
    }
}

impl Size {
    /// A network for each replicate: a fresh draw from a random generator, and otherwise the same one.
    pub fn networks(
        self,
        source: &GraphSource,
        directed: bool,
        context: &Context,
        section: &mut Section,
    ) -> Result<Vec<Arc<Graph>>> {
        if let GraphSource::Generated(topology) = source {
            self.check(source, topology.node_count(), 0)?;
        }
        let direction = if directed { Direction::Directed } else { Direction::Undirected };
        let first = Arc::new(crate::network::load(context, source, direction, section)?);
        self.check(source, first.node_count(), heard(&first))?;
        let draw = |replicate: usize| match source {
            GraphSource::Generated(topology) if topology.is_random() => {
                Arc::new(topology.generate(context.seed().child("networks").index(replicate as u64)))
            }
            _ => Arc::clone(&first),
        };
        Ok((0..self.replicates).map(draw).collect())
    }

    fn check(self, source: &GraphSource, members: usize, heard: usize) -> Result<()> {
        let Self { replicates, rounds } = self;
        let problem = if replicates < 2 {
            format!("an interval needs at least 2 `replicates`, not {replicates}")
        } else if rounds == 0 {
            "`rounds` must be at least 1".into()
        } else if members < 2 {
            format!("a society needs at least 2 members, but {source} has {members}")
        } else if members.saturating_mul(rounds).saturating_mul(replicates) > MAX_TURNS {
            format!(
                "{members} members of {source} × {rounds} rounds × {replicates} replicates is more than the limit of \
                 {MAX_TURNS} turns; reduce one of them"
            )
        } else if heard.saturating_mul(replicates) > MAX_HEARD {
            format!(
                "{replicates} replicates of {source} would hear more than the limit of {MAX_HEARD} statements a round; \
                 use a sparser network or fewer replicates"
            )
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

fn heard(network: &Graph) -> usize {
    (0..network.node_count()).map(|member| network.degree(member)).sum()
}
