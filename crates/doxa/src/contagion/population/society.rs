//! The claims, the network and the rules of a population experiment, checked before any model is asked.

use belief_kernel::{Condition, Level, Planted};
use netsim::{Network, Placement, Randomness, Schedule, Simulation};
use social_graph::{Direction, Graph, GraphSource, Topology};
use study_stats::Seed;

use super::settings::Common;
use crate::cascade::{Group, check_named_once};
use crate::contagion::conditions::{condition, family, own_claims};
use crate::contagion::subjects::shifted;
use crate::{Context, Error, Result, Section};

const SEED_FRACTION: f64 = 0.1;

/// Which claims of a built-in family an experiment takes.
pub(super) type Choose = fn(&[Level]) -> Vec<&Level>;

pub(super) struct Society {
    pub settings: Common,
    /// At least one. With kernel files, each file's name.
    pub claims: Vec<Level>,
    pub planted: Planted,
    /// The imported network, or one draw from the generator.
    pub graph: Graph,
    source: GraphSource,
    seed: Seed,
}

impl Society {
    pub fn new(
        settings: Common,
        source: &GraphSource,
        choose: Choose,
        context: &Context,
        section: &mut Section,
    ) -> Result<Self> {
        if settings.replicates < 2 {
            return Err(Error::invalid("an interval needs at least 2 `replicates`"));
        }
        let own = own_claims(&settings.claim, &settings.claims)?;
        let all = family(&settings.family, &own)?.claims;
        let personas = settings.block_personas.iter().map(|persona| condition("", persona, "", "").persona);
        let personas: Vec<_> = personas.map(|text| Level { name: text.clone(), text }).collect();
        let planted = shifted(settings.planted_kernel.agent(&all)?, &personas, 0.0, 1.0)?;
        let claims = match (settings.kernel_files.is_empty(), own.is_empty()) {
            (true, true) => choose(&all).into_iter().cloned().collect(),
            (true, false) => all,
            (false, _) => file_claims(&settings, &own)?,
        };

        let direction = if settings.directed { Direction::Directed } else { Direction::Undirected };
        let graph = crate::network::load(context, source, direction, section)?;
        let blocks = graph.blocks().map_or(0, |_| graph.block_count());
        if !personas.is_empty() && personas.len() != blocks {
            let given = personas.len();
            return Err(Error::invalid(format!("`block_personas` lists {given}, but {source} has {blocks} blocks")));
        }
        let society = Self { settings, claims, planted, graph, source: source.clone(), seed: context.seed() };
        section.method(society.describe());
        Ok(society)
    }

    /// Where replicates run. Each draws its own network from a generator.
    pub fn network(&self) -> Network<'_> {
        match &self.source {
            GraphSource::Generated(topology) => topology.into(),
            GraphSource::File(_) => (&self.graph).into(),
        }
    }

    /// The random networks to compare with: those given, or else ones of the same size and density.
    pub fn random_counterpart(&self, given: Option<&Topology>, section: &mut Section) -> Result<Topology> {
        let (nodes, degree) = (self.graph.node_count(), self.graph.mean_degree());
        let (topology, description) = match given {
            Some(topology) if topology.node_count() == nodes => (topology.clone(), topology.to_string()),
            Some(topology) => {
                return Err(Error::invalid(format!("`random_graph` needs {nodes} agents, unlike {topology}")));
            }
            None if self.is_small_world() => (
                Topology::watts_strogatz(nodes, degree.round() as usize, 1.0)?,
                "the same lattice with every edge rewired".into(),
            ),
            None => (
                Topology::erdos_renyi(nodes, degree / (nodes as f64 - 1.0).max(1.0))?,
                "Erdős-Rényi networks of the same size and density".into(),
            ),
        };
        section.method(format!("The random networks are {description}, drawn afresh for each run."));
        Ok(topology)
    }

    /// Whether the network is of the paper's kind, so that its results bear comparing.
    pub fn is_small_world(&self) -> bool {
        matches!(&self.source, GraphSource::Generated(topology) if topology.is_watts_strogatz())
    }

    /// The settings that all runs share, with a random stream of this name.
    pub fn simulation(&self, stream: &str, steps: usize) -> Result<Simulation> {
        let Common { replicates, schedule, chance, ref block_personas, .. } = self.settings;
        let mut simulation = Simulation::new(steps).replicates(replicates).schedule(schedule).chance(chance);
        // Agents keep their personas on a random network, which has no blocks.
        if let Some(blocks) = self.graph.blocks().filter(|_| !block_personas.is_empty()) {
            simulation = simulation.classes(blocks.to_vec());
        }
        simulation.check(self.graph.node_count())?;
        Ok(simulation.random_seed(self.seed.child(stream)))
    }

    /// Adds the seeds that the keys `seed_fraction`, `seed_placement` and `seed_nodes` give.
    pub fn seeded(
        &self,
        simulation: Simulation,
        fraction: Option<f64>,
        placement: Option<Placement>,
        names: &[String],
        section: &mut Section,
    ) -> Result<Simulation> {
        let seeds = Group::new("seed", fraction, placement, names)?.select(&self.graph, SEED_FRACTION, section)?;
        check_named_once(&self.graph, std::slice::from_ref(&seeds))?;
        let nodes = self.graph.node_count();
        section.method(if names.is_empty() {
            let (count, placement) = (seeds.count(nodes), placement.unwrap_or_default());
            format!("At the start, {count} of the {nodes} agents believe. Their placement is {placement}.")
        } else {
            format!("At the start, only these agents believe: {}.", names.join(", "))
        });
        let simulation = simulation.seeds(seeds);
        simulation.check(nodes)?;
        Ok(simulation)
    }

    pub fn check_placement(&self, placement: Placement) -> Result<Placement> {
        if placement == Placement::FirstBlock && self.graph.blocks().is_none() {
            return Err(Error::invalid(format!("{} has no blocks; choose another placement", self.source)));
        }
        Ok(placement)
    }

    /// The condition of everyone, or of each block.
    pub fn conditions(&self, claim: &Level) -> Vec<Condition> {
        let Common { persona, block_personas, source, prior, .. } = &self.settings;
        let personas = if block_personas.is_empty() { std::slice::from_ref(persona) } else { block_personas };
        personas.iter().map(|persona| condition(&claim.text, persona, source, prior)).collect()
    }

    fn describe(&self) -> String {
        let Common { schedule, chance, replicates, .. } = self.settings;
        let (nodes, degree, source) = (self.graph.node_count(), self.graph.mean_degree(), &self.source);
        let drawn = match source {
            GraphSource::Generated(topology) if topology.is_random() => ", drawn afresh for each run",
            _ => "",
        };
        let schedule = match schedule {
            Schedule::Synchronous => "all at once",
            Schedule::RandomSequential => "one at a time, in random order",
        };
        let chance = match chance {
            Randomness::RepeatedTrials => {
                "Each decision is a fresh trial, so any chance above zero succeeds given time."
            }
            Randomness::PersistentThresholds => "Each agent keeps one random threshold for the whole run.",
        };
        format!(
            "The network is {source}{drawn}: {nodes} agents with about {degree:.1} neighbours each. Weights play no \
             part. In each step the agents decide {schedule}. {chance} Intervals have 95% confidence over \
             {replicates} runs. They do not cover other wordings of the question."
        )
    }
}

pub(super) fn check_cutoff(cutoff: f64) -> Result<f64> {
    let refusal = || Error::invalid(format!("`cutoff` must be from 0 to 1, but is {cutoff}"));
    Some(cutoff).filter(|cutoff| (0.0..=1.0).contains(cutoff)).ok_or_else(refusal)
}

fn file_claims(settings: &Common, own: &[Level]) -> Result<Vec<Level>> {
    let needs_a_model = [
        ("claims", !own.is_empty()),
        ("live", settings.live),
        ("true_counts", settings.true_counts),
        ("block_personas", !settings.block_personas.is_empty()),
        ("persona", settings.persona != Common::default().persona),
        ("source", !settings.source.is_empty()),
        ("prior", !settings.prior.is_empty()),
    ];
    if let Some((key, _)) = needs_a_model.into_iter().find(|(_, given)| *given) {
        return Err(Error::invalid(format!("`kernel_files` are already measured; leave out either them or `{key}`")));
    }
    let names = settings.kernel_files.iter().map(|path| path.display().to_string());
    Ok(names.map(|name| Level { text: name.clone(), name }).collect())
}
