//! The claims, the network and the rules of a population experiment, checked before any model is asked.

use belief_kernel::{Condition, Kernel, Level, Probe, Prompts};
use netsim::{Network, Placement, Simulation};
use social_graph::{GraphSource, Topology};
use study_stats::Seed;

use super::settings::Common;
use crate::cascade::cast::{Group, SEED_FRACTION, check_named_once, describe_rules, read_kernel};
use crate::contagion::asking::{cells, grid_prompts};
use crate::contagion::conditions::{condition, family, own_claims};
use crate::contagion::drawing::{describe, describe_asking, quoted};
use crate::{Context, Error, Result, Section, Subject, refuse_if};

/// What every population experiment checks.
pub struct Society {
    pub settings: Common,
    /// The user's claims, or else a whole built-in family.
    pub family: Vec<Level>,
    /// Those that are run: at least one. With kernel files, each file's name.
    pub claims: Vec<Level>,
    /// One for each claim, or none.
    pub saved: Vec<Kernel>,
    pub network: crate::Network,
    pub retention: bool,
    pub prompts: Prompts,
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
        refuse_if(settings.replicates < 2, "an interval needs at least 2 `replicates`")?;
        let own = own_claims(&settings.claim, &settings.claims)?;
        let family = family(&settings.family, own.clone())?.claims;
        let claims = match (settings.kernel_files.is_empty(), own.is_empty()) {
            (true, true) => choose(&family).into_iter().cloned().collect(),
            (true, false) => own,
            (false, _) => file_claims(&settings, &own)?,
        };
        let saved = settings.kernel_files.iter().map(|path| read_kernel(context, path, retention));
        let saved = saved.collect::<Result<_>>()?;
        let network = context.network(graph, settings.directed)?;
        let blocks = network.graph.blocks().map_or(0, |_| network.graph.block_count());
        if let given @ 1.. = settings.block_personas.len() {
            refuse_if(given != blocks, format!("`block_personas` lists {given}, but {graph} has {blocks} blocks"))?;
        }
        let (prompts, seed) = (grid_prompts(&settings.prompts, settings.all_wordings), context.seed());
        let society = Self { settings, family, claims, saved, network, retention, prompts, seed, methods: Vec::new() };
        Probe::check(&society.prompts, &cells(society.claims.iter().flat_map(|it| society.conditions(it)), retention))?;
        Ok(society)
    }

    pub fn planted(&self) -> Result<Vec<Subject>> {
        let personas = self.settings.block_personas.iter().map(|it| Level::of(&condition("", it, "", "").persona));
        let agent = self.settings.planted_kernel.agent(&self.family)?;
        Ok(vec![Subject::new(agent.shifted("block's persona", &personas.collect::<Vec<_>>(), 0.0, 1.0)?)])
    }

    pub fn nodes(&self) -> usize {
        self.network.graph.node_count()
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
            Some(topology) => (topology.clone(), topology.to_string()),
            None if self.is_small_world() => (
                Topology::watts_strogatz(nodes, degree.round() as usize, 1.0)?,
                "the same lattice with every edge rewired".into(),
            ),
            None => (
                Topology::erdos_renyi(nodes, degree / (nodes as f64 - 1.0).max(1.0))?,
                "Erdős-Rényi networks of the same size and density".into(),
            ),
        };
        refuse_if(topology.node_count() != nodes, format!("`random_graph` needs {nodes} agents, unlike {topology}"))?;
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
        let problem = format!("{} has no blocks; choose another placement", self.network.source);
        refuse_if(placement == Placement::FirstBlock && self.network.graph.blocks().is_none(), problem)?;
        Ok(placement)
    }

    /// The condition of everyone, or of each block.
    pub fn conditions(&self, claim: &Level) -> Vec<Condition> {
        let Common { persona, block_personas, source, prior, .. } = &self.settings;
        let personas = if block_personas.is_empty() { std::slice::from_ref(persona) } else { block_personas };
        personas.iter().map(|persona| condition(&claim.text, persona, source, prior)).collect()
    }

    /// A section with the methods that all population experiments share.
    pub fn section(&self, title: &str) -> Section {
        let Common { schedule, chance, replicates, rounding, live, true_counts, .. } = self.settings;
        let (nodes, degree, source) = (self.nodes(), self.network.graph.mean_degree(), &self.network.source);
        let is_drawn = matches!(source, GraphSource::Generated(topology) if topology.is_random());
        let mut section = Section::new(title);
        section.method(format!(
            "The network is {source}{}: {nodes} agents with about {degree:.1} neighbours each. Weights play no part. \
             {} Intervals have 95% confidence over {replicates} runs, and do not cover other wordings.",
            if is_drawn { ", drawn afresh for each run" } else { "" },
            describe_rules(schedule, chance, (!true_counts).then_some(rounding), self.retention),
        ));
        self.methods.iter().for_each(|paragraph| section.method(paragraph));
        for (claim, record) in self.claims.iter().zip(&self.saved).filter_map(|(claim, it)| Some((claim, it.record()?)))
        {
            section.method(format!("{claim} was measured on {}. {}", record.model.name, describe(&record.condition)));
        }
        if self.saved.is_empty() {
            section.method(format!("The claims, from the most plausible: {}", quoted(&self.claims)));
            self.conditions(&Level::of("")).iter().for_each(|condition| section.method(describe(condition)));
            section.method(describe_asking(&self.prompts));
        }
        if live || true_counts {
            section.method("The run is live: each situation is put to the agent the first time that it arises.");
        }
        section
    }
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
    Ok(settings.kernel_files.iter().map(|path| Level::of(&path.display().to_string())).collect())
}
