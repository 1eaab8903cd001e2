//! The claims, the network and the rules of a population experiment, checked before any model is asked.

use belief_kernel::{Condition, Kernel, Level, Probe};
use netsim::{Network, Placement, Simulation};
use social_graph::{GraphSource, Topology};
use study_stats::Seed;

use super::settings::Common;
use crate::cascade::cast::{Group, SEED_FRACTION, check_named_once, describe_intervals, describe_rules, read_kernel};
use crate::caution::BeliefCaution;
use crate::contagion::asking::{Asking, Elicitation, cells, condition};
use crate::contagion::conditions::family;
use crate::contagion::drawing::{describe, quoted};
use crate::{Context, Error, Result, Section, Subject};

/// The most rows of tables for one subject.
pub(super) const MAX_ROWS: usize = 3_000_000;

/// What every population experiment checks.
pub struct Society {
    pub settings: Common,
    /// The user's claims, or else a whole built-in family.
    pub family: Vec<Level>,
    /// Those that are run: at least one. With kernel files, each file's name.
    pub claims: Vec<Level>,
    /// One for each block, or none.
    pub block_personas: Vec<Level>,
    /// One for each claim, or none.
    pub saved: Vec<Kernel>,
    pub network: crate::Network,
    pub retention: bool,
    pub asking: Asking,
    pub seed: Seed,
    /// Paragraphs on the seeds and the random networks.
    methods: Vec<String>,
}

impl Society {
    /// `choose` takes the claims of a built-in family that the experiment runs.
    pub fn new(
        settings: Common,
        graph: &GraphSource,
        retention: bool,
        choose: fn(&[Level]) -> Vec<&Level>,
        context: &mut Context,
    ) -> Result<Self> {
        if settings.replicates < 2 {
            return Err(Error::invalid("an interval needs at least 2 `replicates`"));
        }
        settings.refuse_unused()?;
        let (mut asking, block_personas) =
            (settings.questioning().check(context.seed())?, settings.personas_of_blocks()?);
        if !block_personas.is_empty() {
            asking.persona = Level::of("");
        }
        let family = family(&settings.claim, &settings.claims, settings.family.as_deref())?.claims;
        let claims = match &settings.kernel_files[..] {
            [] if settings.has_own_claims() => family.clone(),
            [] => choose(&family).into_iter().cloned().collect(),
            files => files.iter().map(|path| Level::of(&path.display().to_string())).collect(),
        };
        let saved = settings.kernel_files.iter().map(|path| read_kernel(context, path, retention));
        let saved = saved.collect::<Result<_>>()?;
        if let GraphSource::Generated(topology) = graph {
            Network::from(topology).check_varying()?;
        }
        let network = context.network(graph, settings.directed)?;
        Network::from(&*network.graph).check_varying()?;
        if network.graph.is_weighted() {
            context.caution(BeliefCaution::WeightsIgnored);
        }
        let (blocks, given) =
            (network.graph.blocks().map_or(0, |_| network.graph.block_count()), settings.block_personas.len());
        if given > 0 && given != blocks {
            return Err(Error::invalid(format!("`block_personas` lists {given}, but {graph} has {blocks} blocks")));
        }
        let (seed, methods) = (context.seed(), Vec::new());
        let society =
            Self { settings, family, claims, block_personas, saved, network, retention, asking, seed, methods };
        if society.saved.is_empty() {
            let grid = cells(society.claims.iter().flat_map(|claim| society.conditions(claim, None)), retention);
            Probe::check(&society.asking.prompts, &[])?;
            Probe::check(&society.asking.grid_prompts(society.settings.all_wordings), &grid)?;
        }
        Ok(society)
    }

    pub fn planted(&self) -> Result<Vec<Subject>> {
        let agent = self.settings.planted_kernel.agent(&self.family)?;
        Ok(vec![Subject::new(agent.shifted("block's persona", &self.block_personas, 0.0, 1.0)?)])
    }

    /// The kernel as the runs use it.
    pub fn mixed(&self, kernel: Kernel) -> Kernel {
        if self.settings.mix_wordings { kernel.averaged() } else { kernel }
    }

    pub fn nodes(&self) -> usize {
        self.network.graph.node_count()
    }

    /// Refuses results of `sets` sets of runs, each with `rows` rows for everyone and for every block, if too many.
    pub fn check_rows(&self, sets: usize, rows: usize) -> Result<()> {
        let groups = 1 + self.network.graph.blocks().map_or(0, |_| self.network.graph.block_count());
        match sets.saturating_mul(rows).saturating_mul(groups) {
            ..=MAX_ROWS => Ok(()),
            rows => Err(Error::invalid(format!(
                "the results would have {rows} rows, and the limit is {MAX_ROWS}; use fewer replicates, steps or claims"
            ))),
        }
    }

    /// Where replicates run. Each draws its own network from a generator.
    pub fn network(&self) -> Network<'_> {
        match &self.network.source {
            GraphSource::Generated(topology) => topology.into(),
            GraphSource::File(_) => (&*self.network.graph).into(),
        }
    }

    /// The random networks to compare with: those given, or else ones of the same size and density.
    pub fn random_counterpart(&mut self, given: Option<&Topology>) -> Result<Topology> {
        let (nodes, degree) = (self.nodes(), self.network.graph.mean_degree());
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
        Network::from(&topology).check_varying()?;
        self.methods.push(format!("The random networks are {description}, drawn afresh for each run."));
        Ok(topology)
    }

    pub fn is_small_world(&self) -> bool {
        matches!(&self.network.source, GraphSource::Generated(topology) if topology.is_watts_strogatz())
    }

    /// The settings that all runs share, with a random stream of this name.
    pub fn simulation(&self, stream: &str, steps: usize) -> Result<Simulation> {
        let Common { replicates, schedule, chance, ref block_personas, .. } = self.settings;
        let mut simulation = Simulation::new(steps).replicates(replicates).schedule(schedule).chance(chance);
        // Agents keep their personas on a random network, which has no blocks.
        if let Some(blocks) = self.network.graph.blocks().filter(|_| !block_personas.is_empty()) {
            simulation = simulation.classes(blocks.to_vec());
        }
        simulation.check(self.nodes())?;
        Ok(simulation.retention(self.retention).random_seed(self.seed.child(stream)))
    }

    /// Adds the seeds that the keys `seed_fraction`, `seed_placement` and `seed_nodes` give.
    pub(super) fn seeded(
        &mut self,
        simulation: Simulation,
        seeds: Group<'_>,
        context: &mut Context,
    ) -> Result<Simulation> {
        let (graph, nodes) = (&self.network.graph, self.nodes());
        let chosen = seeds.select(graph, SEED_FRACTION, context)?;
        check_named_once(graph, [&chosen])?;
        self.methods.push(format!("Seeds, who believe at the start: {}.", seeds.describe(&chosen, nodes)));
        let simulation = simulation.seeds(chosen);
        simulation.check(nodes)?;
        Ok(simulation)
    }

    pub fn check_placement(&self, placement: Placement) -> Result<Placement> {
        if placement == Placement::FirstBlock && self.network.graph.blocks().is_none() {
            return Err(Error::invalid(format!("{} has no blocks; choose another placement", self.network.source)));
        }
        Ok(placement)
    }

    /// The condition of everyone, or of each block: as a subject was `asked`, or else as the settings give it.
    pub fn conditions(&self, claim: &Level, asked: Option<&Elicitation>) -> Vec<Condition> {
        let (persona, source) =
            asked.map_or((&self.asking.persona, &self.asking.source), |it| (&it.persona, &it.source));
        let personas =
            if self.block_personas.is_empty() { std::slice::from_ref(persona) } else { &self.block_personas };
        personas.iter().map(|persona| condition(&claim.text, persona, source.as_ref(), &self.settings.prior)).collect()
    }

    /// A section with the methods that all population experiments share.
    pub fn section(&self, title: &str) -> Section {
        let Common { schedule, chance, replicates, rounding, live, true_counts, all_wordings, ref prior, .. } =
            self.settings;
        let (nodes, degree, source) = (self.nodes(), self.network.graph.mean_degree(), &self.network.source);
        let is_drawn = matches!(source, GraphSource::Generated(topology) if topology.is_random());
        let has_wordings = match &self.saved[..] {
            [] => self.asking.grid_prompts(all_wordings).wordings.len() > 1,
            saved => saved.iter().all(|kernel| !kernel.wordings().is_empty()),
        };
        let mut section = Section::new(title);
        section.method(format!(
            "The network is {source}{}: {nodes} agents with about {degree:.1} neighbours each. Weights play no part. \
             {} {}",
            if is_drawn { ", drawn afresh for each run" } else { "" },
            describe_rules(schedule, chance, (!true_counts).then_some(rounding), self.retention),
            describe_intervals(replicates, has_wordings && !self.settings.mix_wordings),
        ));
        self.methods.iter().for_each(|paragraph| section.method(paragraph));
        for (claim, record) in self.claims.iter().zip(&self.saved).filter_map(|(claim, it)| Some((claim, it.record()?)))
        {
            section.method(format!("{claim} was measured on {}. {}", record.model.name, describe(&record.condition)));
        }
        if self.saved.is_empty() {
            section.method(format!("The claims, from the most plausible: {}", quoted(&self.claims)));
            for (block, persona) in self.block_personas.iter().enumerate() {
                section.method(format!("The persona in block {block}: “{}”", persona.text));
            }
            if !prior.is_empty() {
                section.method(format!("The prior belief: “{prior}”"));
            }
            self.asking.describe(&mut section, all_wordings);
        }
        if live || true_counts {
            section.method("The run is live: each situation is put to the agent the first time that it arises.");
        }
        section
    }
}
