//! Cascades on a network from a kernel file, with no model.

mod cast;
mod present;

use std::path::{Path, PathBuf};

use belief_kernel::{Kernel, Readout, simulate};
use netsim::{DEFAULT_CUTOFF, Network, PerClass, Placement, Randomness, Rounding, Rule, Schedule, Simulation};
use serde::{Deserialize, Serialize};
use social_graph::{Direction, GraphSource};

use crate::{Context, Error, Experiment, Result, Section};
pub(crate) use cast::{Group, check_named_once, one_or_more};

const DEFAULT_SEED_FRACTION: f64 = 0.1;
/// Up to this many points, trajectories are kept unasked, so that the figure can show single runs.
const CHEAP_TRAJECTORIES: usize = 1_000_000;
pub(crate) const DEFAULT_REPLICATES: usize = 100;

/// Cascades of a belief through a network, driven by a kernel file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cascade {
    /// The network: a file or a generator.
    pub graph: GraphSource,
    /// Whether each row of the network's file runs one way.
    #[serde(default)]
    pub directed: bool,
    /// Whether each replicate gets a network of its own from the generator.
    #[serde(default)]
    pub redraw: bool,
    /// One kernel file for everyone, or one for each block of the network.
    #[serde(deserialize_with = "one_or_more")]
    pub kernel: Vec<PathBuf>,
    /// How a share of neighbours that falls halfway between two of the kernel's rows is rounded.
    #[serde(default)]
    pub rounding: Rounding,
    /// Whether believers may abandon the belief.
    #[serde(default)]
    pub retention: bool,
    /// The number of steps. It has no default, because the result depends on it.
    pub steps: usize,
    /// The number of independent runs.
    #[serde(default = "default_replicates")]
    pub replicates: usize,
    /// The share of agents who believe at the start. It is 0.1 if no seeds or zealots are given.
    pub seed_fraction: Option<f64>,
    /// Where the seeds are. They are random unless this is given.
    pub seed_placement: Option<Placement>,
    /// The seeds by name, in place of a fraction.
    #[serde(default, deserialize_with = "one_or_more")]
    pub seed_nodes: Vec<String>,
    /// The share of agents who believe throughout.
    pub zealot_fraction: Option<f64>,
    /// Where the zealots are. They are random unless this is given.
    pub zealot_placement: Option<Placement>,
    /// The zealots by name, in place of a fraction.
    #[serde(default, deserialize_with = "one_or_more")]
    pub zealot_nodes: Vec<String>,
    /// The order in which agents decide.
    #[serde(default)]
    pub schedule: Schedule,
    /// What the kernel's probabilities describe.
    #[serde(default)]
    pub chance: Randomness,
    /// The final fraction from which a run counts as ignited.
    #[serde(default = "default_cutoff")]
    pub cutoff: f64,
    /// Whether to write every replicate's trajectory.
    #[serde(default)]
    pub trajectories: bool,
    /// Whether to write the step at which each agent first believed.
    #[serde(default)]
    pub adoption_times: bool,
}

fn default_replicates() -> usize {
    DEFAULT_REPLICATES
}

fn default_cutoff() -> f64 {
    DEFAULT_CUTOFF
}

impl Experiment for Cascade {
    const KIND: &'static str = "cascade";

    fn needs_model(&self) -> bool {
        false
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("How far does the belief spread?");
        let kernels = self.kernel.iter().map(|path| self.read_kernel(context, path, &mut section));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let rule = self.rule(&kernels)?;
        let simulation = self.simulation(context)?;
        let direction = if self.directed { Direction::Directed } else { Direction::Undirected };
        let graph = crate::network::load(context, &self.graph, direction, &mut section)?;
        let network = match &self.graph {
            GraphSource::Generated(topology) if self.redraw => Network::from(topology),
            _ => Network::from(&graph),
        };
        let no_zealots = self.zealot_fraction.is_none() && self.zealot_nodes.is_empty();
        let default_seeds = if no_zealots { DEFAULT_SEED_FRACTION } else { 0.0 };
        let seeds = Group::new("seed", self.seed_fraction, self.seed_placement, &self.seed_nodes)?;
        let zealots = Group::new("zealot", self.zealot_fraction, self.zealot_placement, &self.zealot_nodes)?;
        let cast = [seeds.select(&graph, default_seeds, &mut section)?, zealots.select(&graph, 0.0, &mut section)?];
        check_named_once(&graph, &cast)?;
        let simulation = simulation.seeds(cast[0].clone()).zealots(cast[1].clone());
        let cascades = simulation.clone().record_networks(true).run(network, &rule)?;
        let ignition = match self.replicates {
            1 => None,
            _ if kernels.iter().all(|kernel| kernel.readout() == Readout::Exact) => {
                Some(cascades.ignition(self.cutoff)?)
            }
            _ => Some(simulate(&kernels, self.rounding, |rule| simulation.ignition(network, rule, self.cutoff))?),
        };
        present::results(&mut section, self, &graph, &cast, &cascades, ignition.as_ref())?;
        Ok(section)
    }
}

impl Cascade {
    /// The settings that do not depend on the network, checked before a large one is loaded.
    fn simulation(&self, context: &Context) -> Result<Simulation> {
        if self.redraw && matches!(self.graph, GraphSource::File(_)) {
            return Err(Error::invalid("`redraw` needs a generator, and a file is one network; leave it out"));
        }
        if !(0.0..=1.0).contains(&self.cutoff) {
            return Err(Error::invalid(format!("the cutoff must be from 0 to 1, but is {}", self.cutoff)));
        }
        let simulation = Simulation::new(self.steps)
            .replicates(self.replicates)
            .random_seed(context.seed().child("cascade"))
            .retention(self.retention)
            .schedule(self.schedule)
            .chance(self.chance)
            .record_trajectories(self.trajectories || self.steps.saturating_mul(self.replicates) <= CHEAP_TRAJECTORIES)
            .record_adoption_times(self.adoption_times);
        simulation.check(if let GraphSource::Generated(topology) = &self.graph { topology.node_count() } else { 1 })?;
        Ok(simulation)
    }

    fn rule(&self, kernels: &[Kernel]) -> Result<Box<dyn Rule>> {
        match kernels {
            [] => Err(Error::invalid("name a kernel file in `kernel`; `doxa kernel` writes one")),
            [only] => Ok(Box::new(only.rule(self.rounding))),
            _ => Ok(Box::new(PerClass(kernels.iter().map(|kernel| kernel.rule(self.rounding)).collect()))),
        }
    }

    fn read_kernel(&self, context: &Context, path: &Path, section: &mut Section) -> Result<Kernel> {
        let (kernel, name) = (Kernel::load(context.input(path))?, path.display());
        if self.retention && kernel.retain().is_none() {
            return Err(Error::invalid(format!("{name} has no p_retain; add that column, or leave out `retention`")));
        }
        if kernel.readout() != Readout::Exact {
            section.caution(None, format!(
                "Some chances in {name} are sampled or only bounded. The runs use its estimates, and the intervals are \
                 widened to cover the least and most spread that it allows."
            ));
        }
        if let Some(record) = kernel.record() {
            section.method(format!("The kernel in {name} is that of {}.", record.model.name));
        }
        Ok(kernel)
    }
}
