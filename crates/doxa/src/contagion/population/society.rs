//! The claims, the network and the rules of a population experiment, checked before any model is asked.

use belief_kernel::{Condition, Kernel, Level, Probe};
use netsim::{Network, Placement, Simulation};
use social_graph::{GraphSource, Topology};
use study_stats::Seed;

use super::classes::{Class, Classes};
use super::settings::Common;
use crate::cascade::SeedGroup;
use crate::cascade::cast::{
    Group, SEED_FRACTION, check_named_once, check_turns, describe_intervals, describe_rules, read_kernel,
};
use crate::cascade::members::{Members, count_groups};
use crate::caution::BeliefCaution;
use crate::contagion::asking::{Asking, Elicitation, cells, condition};
use crate::contagion::conditions::family;
use crate::contagion::drawing::{describe, quoted};
use crate::contagion::planted::PlantedKernel;
use crate::roster::Troupe;
use crate::{Context, Error, Result, Section, Subject};

/// The most rows of tables for one subject.
pub(super) const MAX_ROWS: usize = 3_000_000;

/// The most peers by which the planted thresholds of a roster's personas differ.
const PLANTED_SPAN: f64 = 2.0;

/// What every population experiment checks.
pub struct Society {
    pub settings: Common,
    /// The user's claims, or else a whole built-in family.
    pub family: Vec<Level>,
    /// Those that are run: at least one. With kernel files, each file's name.
    pub claims: Vec<Level>,
    pub(super) classes: Classes,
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
    pub(super) fn new(
        settings: Common,
        graph: &GraphSource,
        seed_group: Option<&SeedGroup>,
        retention: bool,
        choose: fn(&[Level]) -> Vec<&Level>,
        context: &mut Context,
    ) -> Result<Self> {
        if settings.replicates < 2 {
            return Err(Error::invalid("an interval needs at least 2 `replicates`"));
        }
        settings.refuse_unused()?;
        let mut asking = settings.questioning().check(context.seed())?;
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
        let classes = Classes::new(&settings, seed_group, &network.graph, &mut asking, context)?;
        let (seed, methods) = (context.seed(), Vec::from_iter(classes.members.as_ref().map(Members::describe)));
        let society = Self { settings, family, claims, classes, saved, network, retention, asking, seed, methods };
        let Common { replicates, all_wordings, mix_wordings, .. } = society.settings;
        let asked = society.saved.is_empty().then(|| society.asking.grid_prompts(all_wordings).wordings.len());
        let wordings = society.saved.iter().map(|kernel| kernel.wordings().len()).chain(asked);
        check_turns(context, replicates, wordings.filter(|_| !mix_wordings));
        if society.saved.is_empty() {
            Probe::check(&society.asking.prompts, &[])?;
            for classes in society.classes.by_model() {
                let grid = cells(society.claims.iter().flat_map(|it| society.conditions(it, classes, None)), retention);
                Probe::check(&society.asking.grid_prompts(all_wordings), &grid)?;
            }
        }
        Ok(society)
    }

    /// Each later persona, and each later model of a roster, needs more peers.
    pub fn planted(&self) -> Result<Vec<Subject>> {
        let (kernel, classes) = (&self.settings.planted_kernel, &self.classes.all);
        let mut personas = Vec::from_iter(classes.iter().filter_map(|class| class.persona.clone()));
        let Some(Members { roster, .. }) = self.members() else {
            return Ok(vec![Subject::new(kernel.agent(&self.family)?.shifted(
                "block's persona",
                &personas,
                0.0,
                1.0,
            )?)]);
        };
        let mut seen = std::collections::HashSet::new();
        personas.retain(|persona| !persona.text.is_empty() && seen.insert(persona.text.clone()));
        let studys = usize::from(classes.iter().any(|class| class.persona.is_none()));
        let step = (PLANTED_SPAN / (personas.len() + studys).saturating_sub(1) as f64).min(1.0);
        let agent = |model: usize| {
            let [threshold, retain_threshold] = [kernel.threshold, kernel.retain_threshold].map(|it| it + model as f64);
            let agent = PlantedKernel { threshold, retain_threshold, ..*kernel }.agent(&self.family)?;
            Ok(Subject::new(agent.shifted("persona from the roster", &personas, step * studys as f64, step)?))
        };
        Ok(roster.stand_ins((0..roster.models().len().max(1)).map(agent).collect::<Result<_>>()?))
    }

    pub(super) fn members(&self) -> Option<&Members> {
        self.classes.members.as_ref()
    }

    /// The subjects that make each society.
    pub(super) fn troupes(&self, subjects: &[Subject]) -> Result<Vec<Troupe>> {
        self.members().map_or_else(|| Ok(subjects.iter().map(Troupe::of).collect()), |it| it.roster.troupes(subjects))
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
        let groups = 1 + count_groups(&self.network.graph, self.members());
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
        let Common { replicates, schedule, chance, .. } = self.settings;
        let mut simulation = Simulation::new(steps).replicates(replicates).schedule(schedule).chance(chance);
        // Agents keep their personas on a random network, which has no blocks.
        if !self.classes.of.is_empty() {
            simulation = simulation.classes(self.classes.of.clone());
        }
        let simulation = self.members().into_iter().fold(simulation, |simulation, members| members.enrol(simulation));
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
        let chosen = seeds.select(graph, self.members(), SEED_FRACTION, context)?;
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

    /// A class's own persona, or else the study's: as a subject was `asked`, or as the settings give it.
    pub(super) fn persona<'a>(&'a self, class: &'a Class, asked: Option<&'a Elicitation>) -> &'a Level {
        class.persona.as_ref().unwrap_or(asked.map_or(&self.asking.persona, |asked| &asked.persona))
    }

    /// The condition of each of these classes.
    pub(super) fn conditions(&self, claim: &Level, classes: &[Class], asked: Option<&Elicitation>) -> Vec<Condition> {
        let (source, prior) = (asked.map_or(&self.asking.source, |asked| &asked.source), &self.settings.prior);
        classes.iter().map(|class| condition(&claim.text, self.persona(class, asked), source.as_ref(), prior)).collect()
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
            let of_blocks = self.classes.all.iter().filter(|_| self.members().is_none());
            for (block, persona) in of_blocks.filter_map(|class| class.persona.as_ref()).enumerate() {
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
