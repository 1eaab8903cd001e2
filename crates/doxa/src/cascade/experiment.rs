use std::path::PathBuf;

use belief_kernel::{Kernel, Readout, simulate};
use netsim::{DEFAULT_CUTOFF, MAX_RECORDED, Network, PerClass, Placement, Randomness, Rounding, Schedule, Simulation};
use serde::{Deserialize, Serialize};
use social_graph::{Graph, GraphSource};
use study_stats::Repeats;

use super::cast::{
    Group, SEED_FRACTION, check_cutoff, check_named_once, describe_intervals, describe_rules, is_not_answering,
    one_or_more, read_kernel,
};
use super::outcome::CascadeRuns;
use crate::Sample;
use crate::caution::BeliefCaution;
use crate::{
    Caution, Context, Error, Experiment, Outcome, OutcomeOf, Result, Section, Subject, TidyTable, refuse_if, table,
};

/// Up to this many points, trajectories are kept unasked, so that the figure can show single runs.
const CHEAP_TRAJECTORIES: usize = 1_000_000;

/// Cascades of a belief through a network, driven by a kernel file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Cascade {
    /// An edge list or GraphML file, or a generator such as `ws:n=30,degree=6,p=0.1`
    #[cfg_attr(feature = "cli", arg(long, value_name = "G"))]
    pub graph: GraphSource,
    /// Read each row source,target as the source influencing the target
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub directed: bool,
    /// Draw a new network from the generator for each run
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub redraw: bool,
    /// A kernel file, as `doxa kernel` writes; several give each block its own
    #[serde(deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "K.csv", required = true))]
    pub kernel: Vec<PathBuf>,
    /// For a share of neighbours halfway between two rows: half-even, half-up or half-down
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE", default_value_t))]
    pub rounding: Rounding,
    /// Let believers abandon the belief, keeping it with the chance `p_retain`
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long))]
    pub retention: bool,
    /// How many times each agent decides; the result depends on it
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    pub steps: usize,
    /// The number of independent runs
    #[serde(default = "default_replicates")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", default_value_t = default_replicates()))]
    pub replicates: usize,
    /// The share of agents who believe at the start; unless given it is 0.1, or 0 with zealots
    #[cfg_attr(feature = "cli", arg(long, value_name = "F"))]
    pub seed_fraction: Option<f64>,
    /// Where they are: random (unless given), clustered, highest-degree or first-block
    #[cfg_attr(feature = "cli", arg(long, value_name = "WHERE"))]
    pub seed_placement: Option<Placement>,
    /// The seeds by name, in place of a fraction
    #[serde(default, deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NODE", num_args = 1..))]
    pub seed_nodes: Vec<String>,
    /// The share of agents who believe throughout
    #[cfg_attr(feature = "cli", arg(long, value_name = "F"))]
    pub zealot_fraction: Option<f64>,
    /// Where they are, as for the seeds
    #[cfg_attr(feature = "cli", arg(long, value_name = "WHERE"))]
    pub zealot_placement: Option<Placement>,
    /// The zealots by name, in place of a fraction
    #[serde(default, deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NODE", num_args = 1..))]
    pub zealot_nodes: Vec<String>,
    /// The order in which agents decide: synchronous or random-sequential
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "ORDER", default_value_t))]
    pub schedule: Schedule,
    /// repeated-trials (a new draw each step) or persistent-thresholds (one draw for each agent)
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODEL", default_value_t))]
    pub chance: Randomness,
    /// The final fraction from which a run counts as ignited
    #[serde(default = "default_cutoff")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", default_value_t = DEFAULT_CUTOFF))]
    pub cutoff: f64,
    /// Write every run's believing share at every step
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, requires = "out"))]
    pub trajectories: bool,
    /// Write the step at which each agent first believed, in every run
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, requires = "out"))]
    pub adoption_times: bool,
}

fn default_replicates() -> usize {
    100
}

fn default_cutoff() -> f64 {
    DEFAULT_CUTOFF
}

/// A cascade's inputs and settings, checked.
pub struct CascadePlan {
    kernels: Vec<Kernel>,
    network: crate::Network,
    simulation: Simulation,
    /// The numbers of seeds and of zealots, each with its description.
    cast: [(usize, String); 2],
}

impl Cascade {
    /// Refuses large tables that would not fit together. A node's name counts as one more row for every 20 bytes.
    fn check_rows(&self, graph: &Graph) -> Result<()> {
        let names = || (0..graph.node_count()).map(|node| 1 + graph.label(node).len() / 20).sum();
        let of_run = graph.blocks().map_or(0, |_| graph.block_count())
            + if self.trajectories { self.steps + 1 } else { 0 }
            + if self.adoption_times { names() } else { 0 };
        match of_run.saturating_mul(self.replicates) {
            ..=MAX_RECORDED => Ok(()),
            rows => Err(Error::invalid(format!(
                "{rows} rows of trajectories, adoption times and blocks are past the limit of {MAX_RECORDED}; use \
                 fewer replicates"
            ))),
        }
    }
}

impl Experiment for Cascade {
    const KIND: &'static str = "cascade";
    type Plan = CascadePlan;
    type Found = ();
    type Overall = CascadeRuns;

    fn needs_model(&self) -> bool {
        false
    }

    fn check(&self, context: &mut Context) -> Result<CascadePlan> {
        let kernels = self.kernel.iter().map(|path| read_kernel(context, path, self.retention));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        refuse_if(kernels.is_empty(), "name a kernel file in `kernel`; `doxa kernel` writes one")?;
        if self.redraw && matches!(self.graph, GraphSource::File(_)) {
            return Err(Error::invalid("`redraw` needs a generator, and a file is one network; leave it out"));
        }
        if let (true, GraphSource::Generated(topology)) = (self.redraw, &self.graph) {
            Network::from(topology).check_varying()?;
        }
        check_cutoff(self.cutoff)?;
        let simulation = Simulation::new(self.steps)
            .replicates(self.replicates)
            .random_seed(context.seed().child("cascade"))
            .retention(self.retention)
            .schedule(self.schedule)
            .chance(self.chance)
            .record_trajectories(self.trajectories || self.steps.saturating_mul(self.replicates) <= CHEAP_TRAJECTORIES)
            .record_adoption_times(self.adoption_times);
        // What does not depend on the network is refused before a large one is made.
        simulation.check(if let GraphSource::Generated(topology) = &self.graph { topology.node_count() } else { 1 })?;

        let network = context.network(&self.graph, self.directed)?;
        let (graph, nodes) = (&network.graph, network.graph.node_count());
        let has_zealots = self.zealot_fraction.is_some() || !self.zealot_nodes.is_empty();
        let seeds = Group::new("seed", self.seed_fraction, self.seed_placement, &self.seed_nodes)?;
        let zealots = Group::new("zealot", self.zealot_fraction, self.zealot_placement, &self.zealot_nodes)?;
        let default_seeds = if has_zealots { 0.0 } else { SEED_FRACTION };
        let [first, second] = [seeds.select(graph, default_seeds, context)?, zealots.select(graph, 0.0, context)?];
        check_named_once(graph, [&first, &second])?;
        let simulation = simulation.seeds(first.clone()).zealots(second.clone());
        simulation.check(nodes)?;
        let (given, blocks) = (kernels.len(), graph.block_count());
        let problem = format!("there are kernels for {given} classes or blocks, but the network has {blocks}");
        refuse_if(given != 1 && given != blocks, problem)?;
        self.check_rows(graph)?;
        if kernels.iter().any(is_not_answering) {
            context.caution(Caution::NotAnswering);
        }
        if graph.is_weighted() {
            context.caution(BeliefCaution::WeightsIgnored);
        }
        if kernels.iter().any(|kernel| kernel.readout() != Readout::Exact) {
            context.caution(BeliefCaution::Widened);
        }
        let cast = [(seeds, first), (zealots, second)]
            .map(|(group, chosen)| (chosen.count(nodes), group.describe(&chosen, nodes)));
        Ok(CascadePlan { kernels, network, simulation, cast })
    }

    async fn measure(&self, plan: &CascadePlan, _: &[Subject]) -> Result<OutcomeOf<Self>> {
        let CascadePlan { kernels, simulation, cast, .. } = plan;
        let network = match &self.graph {
            GraphSource::Generated(topology) if self.redraw => Network::from(topology),
            _ => Network::from(&*plan.network.graph),
        };
        let recording = simulation.clone().record_networks(true);
        let runs = match &kernels.iter().map(|kernel| kernel.rule(self.rounding)).collect::<Vec<_>>()[..] {
            [only] => recording.run(network, only)?,
            several => recording.run(network, &PerClass(several.to_vec()))?,
        };
        let ignition = match self.replicates {
            1 => None,
            _ if kernels.iter().all(|kernel| kernel.readout() == Readout::Exact) => Some(runs.ignition(self.cutoff)?),
            _ => Some(simulate(kernels, self.rounding, |rule| simulation.ignition(network, rule, self.cutoff))?),
        };
        Ok(Outcome::of(CascadeRuns::new(runs, ignition.as_ref(), [cast[0].0, cast[1].0])))
    }

    fn tables(Outcome { overall, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let finals = table!("cascade", "Each run's believing share at the end",
            for (at, it) in overall.final_fraction.iter().enumerate() => { "replicate": at, "final_fraction": it });
        let means = table!("mean_trajectory", "The mean believing share at each step",
            for (at, it) in overall.mean_trajectory.iter().enumerate() => { "step": at, "mean_fraction": it });
        vec![finals, means]
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        let repeats = Repeats::new(outcome.overall.final_fraction.iter().copied(), outcome.overall.runs.variants());
        vec![Sample { subject: None, measure: "final share".into(), repeats }]
    }

    fn present(&self, plan: &CascadePlan, Outcome { overall, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = Section::new("How far does the belief spread?");
        let (shared, [(_, seeds), (_, zealots)]) =
            (if self.redraw { "Each run has its own draw of" } else { "All runs share one network," }, &plan.cast);
        section.method(format!(
            "{shared} {}. Seeds, who believe at the start: {seeds}. Zealots, who believe throughout and count as \
             believers: {zealots}. {} {}",
            self.graph,
            describe_rules(self.schedule, self.chance, Some(self.rounding), self.retention),
            describe_intervals(self.replicates, plan.kernels.iter().all(|kernel| !kernel.wordings().is_empty())),
        ));
        for (path, record) in self.kernel.iter().zip(&plan.kernels).filter_map(|(path, it)| Some((path, it.record()?)))
        {
            section.method(format!("The kernel in {} is that of {}.", path.display(), record.model.name));
            section.about(format!("“{}”", record.condition.claim));
        }
        overall.report(&mut section, self.cutoff);
        if plan.kernels.iter().any(is_not_answering) {
            section.headlines.clear();
            section.headline(None, Caution::NotAnswering.to_string());
        }
        overall.records(&mut section, &plan.network.graph, self.trajectories).expect("rows are written to memory");
        section
    }
}
