use std::path::PathBuf;

use belief_kernel::{Kernel, Readout, simulate};
use coupling_gain::Persona;
use netsim::{MAX_RECORDED, Network, PerClass, Role, Simulation};
use social_graph::{Graph, GraphSource};
use study_stats::Repeats;

use super::cast::{
    Group, SEED_FRACTION, check_cutoff, check_named_once, check_turns, describe_intervals, describe_rules,
    is_not_answering, read_kernel, share_wordings,
};
use super::kernels::of_models;
use super::members::{Members, count_groups};
use super::outcome::CascadeRuns;
use super::settings::Cascade;
use crate::Sample;
use crate::caution::BeliefCaution;
use crate::{
    Caution, Context, Error, Experiment, Outcome, OutcomeOf, Result, Section, Subject, TidyTable, refuse_if, table,
};

/// Up to this many points, trajectories are kept unasked, so that the figure can show single runs.
const CHEAP_TRAJECTORIES: usize = 1_000_000;

/// A cascade's inputs and settings, checked.
pub struct CascadePlan {
    files: Vec<PathBuf>,
    kernels: Vec<Kernel>,
    members: Option<Members>,
    network: crate::Network,
    simulation: Simulation,
    /// The numbers of seeds and of zealots, each with its description.
    cast: [(usize, String); 2],
}

impl Cascade {
    fn members(&self, graph: &Graph, context: &mut Context) -> Result<Option<Members>> {
        let nobody = Persona { name: String::new(), description: String::new(), recalls_initial: false };
        let keys = (self.roster.as_deref(), self.group_by.as_deref(), self.seed_group.as_ref());
        // Here a `model` is a kernel file, and not one of the study's models.
        let labels = context.labels.take();
        let members = Members::read(keys, graph, &nobody, context);
        context.labels = labels;
        let Some(members) = members? else { return Ok(None) };
        if members.groups.as_ref().is_none_or(|groups| groups.by != "persona") {
            members.roster.refuse("persona", "a kernel file already has its persona; name the files in `model`")?;
        }
        Ok(Some(members))
    }

    fn read(&self, files: &[PathBuf], context: &mut Context) -> Result<Vec<Kernel>> {
        let kernels = files.iter().map(|path| read_kernel(context, path, self.retention));
        let mut kernels = kernels.collect::<Result<Vec<_>>>()?;
        refuse_if(kernels.is_empty(), "name a kernel file in `kernel`; `doxa kernel` writes one")?;
        share_wordings(&mut kernels)?.into_iter().for_each(|caution| context.caution(caution));
        Ok(kernels)
    }

    /// Refuses large tables that would not fit together. A node's name counts as one more row for every 20 bytes.
    fn check_rows(&self, graph: &Graph, members: Option<&Members>) -> Result<()> {
        let names = || (0..graph.node_count()).map(|node| 1 + graph.label(node).len() / 20).sum();
        let of_run = count_groups(graph, members)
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
        // Only a roster can change which files these are, so otherwise a bad one is refused at once.
        let early = self.roster.is_none().then(|| self.read(&self.kernel, context)).transpose()?;
        if self.redraw && matches!(self.graph, GraphSource::File(_)) {
            return Err(Error::invalid("`redraw` needs a generator, and a file is one network; leave it out"));
        }
        if let (true, GraphSource::Generated(topology)) = (self.redraw, &self.graph) {
            Network::from(topology).check_varying()?;
        }
        check_cutoff(self.cutoff)?;
        let mut simulation = Simulation::new(self.steps)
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
        let (members, mut files) = (self.members(graph, context)?, self.kernel.clone());
        match &members {
            Some(members) if members.roster.has("model") => {
                let (of_models, classes) = of_models(&members.roster, &files)?;
                (files, simulation) = (of_models, simulation.classes(classes));
            }
            _ => {
                let (given, blocks) = (files.len(), graph.block_count());
                let problem = format!("there are kernels for {given} classes or blocks, but the network has {blocks}");
                refuse_if(given > 1 && given != blocks, problem)?;
            }
        }
        let kernels = early.map_or_else(|| self.read(&files, context), Ok)?;
        let simulation = members.iter().fold(simulation, |simulation, members| members.enrol(simulation));
        let has_zealots = self.zealot_fraction.is_some() || !self.zealot_nodes.is_empty();
        let seeds = Group::new("seed", self.seed_fraction, self.seed_placement, &self.seed_nodes)?;
        let zealots = Group::new("zealot", self.zealot_fraction, self.zealot_placement, &self.zealot_nodes)?;
        let default_seeds = if has_zealots { 0.0 } else { SEED_FRACTION };
        let first = seeds.select(graph, members.as_ref(), default_seeds, context)?;
        let second = zealots.select(graph, members.as_ref(), 0.0, context)?;
        check_named_once(graph, [&first, &second])?;
        let simulation = simulation.seeds(first.clone()).zealots(second.clone());
        simulation.check(nodes)?;
        self.check_rows(graph, members.as_ref())?;
        check_turns(context, self.replicates, kernels.iter().map(|kernel| kernel.wordings().len()));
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
        Ok(CascadePlan { files, kernels, members, network, simulation, cast })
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
        let count = |role| plan.members.as_ref().map_or(0, |members| members.count(role));
        let counts = [cast[0].0 + count(Role::Believer), cast[1].0 + count(Role::Zealot), count(Role::Sceptic)];
        Ok(Outcome::of(CascadeRuns::new(runs, ignition.as_ref(), counts)))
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
        plan.members.iter().for_each(|members| section.method(members.describe()));
        for (path, record) in plan.files.iter().zip(&plan.kernels).filter_map(|(path, it)| Some((path, it.record()?))) {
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
