//! What every cascade has: seeds and zealots as users name them, kernel files, and rules.

use std::collections::HashSet;
use std::path::Path;

use belief_kernel::{Caveat, Kernel, KernelError};
use netsim::{Placement, Randomness, Rounding, Schedule, Selection};
use serde::{Deserialize, Deserializer};
use social_graph::Graph;

use super::members::Members;
use crate::caution::BeliefCaution;
use crate::{Context, Error, Result, refuse_if};

/// The share of agents who believe at the start, unless the settings say otherwise.
pub(crate) const SEED_FRACTION: f64 = 0.1;

pub(crate) fn check_cutoff(cutoff: f64) -> Result<()> {
    refuse_if(!(0.0..=1.0).contains(&cutoff), format!("`cutoff` must be from 0 to 1, but is {cutoff}"))
}

/// A saved kernel, with its retention curve only if that is used.
pub(crate) fn read_kernel(context: &mut Context, path: &Path, retention: bool) -> Result<Kernel> {
    let table = Kernel::read(&context.input(path)?)?;
    // A table has only the mean curves. The JSON that was saved with it has their wordings and cautions too.
    let same = |file: &_| Kernel::read(file).ok().filter(|whole| whole.to_csv() == table.to_csv());
    let kernel = context.inputs.beside(path, "json", same).unwrap_or(table);
    let problem = format!("{} has no p_retain, which agents need to abandon a belief", path.display());
    refuse_if(retention && kernel.retain().is_none(), problem)?;
    let kernel = if retention { kernel } else { kernel.without_retention() };
    for (decision, caveat) in kernel.caveats().iter().cloned() {
        context.caution(BeliefCaution::SavedKernel { file: path.display().to_string(), decision, caveat });
    }
    Ok(kernel)
}

/// Leaves the kernels of one population with the wordings that all have, and cautions if that drops any.
pub(crate) fn share_wordings(kernels: &mut [Kernel]) -> Result<Option<BeliefCaution>, KernelError> {
    let wordings = Kernel::share_wordings(kernels)?;
    let kept = kernels.iter().map(|kernel| kernel.wordings().len()).max().unwrap_or(0);
    Ok((!wordings.is_empty()).then_some(BeliefCaution::WordingsLeftOut { wordings, kept }))
}

/// Cautions if there are too few runs for every wording to have one.
pub(crate) fn check_turns(context: &mut Context, replicates: usize, wordings: impl IntoIterator<Item = usize>) {
    if let Some(wordings) = wordings.into_iter().max().filter(|&most| most > replicates) {
        context.caution(BeliefCaution::TooFewRuns { replicates, wordings });
    }
}

/// Whether a saved kernel is that of a model that was not answering.
pub(crate) fn is_not_answering(kernel: &Kernel) -> bool {
    kernel.caveats().iter().any(|(_, caveat)| matches!(caveat, Caveat::NotAnswering { .. }))
}

/// What the intervals cover, for the methods.
pub(crate) fn describe_intervals(replicates: usize, cover_wordings: bool) -> String {
    let scope = match cover_wordings {
        true => {
            "which take the wordings in turn. Where those differ, they are t intervals over the wordings' own means"
        }
        false => "all on one kernel. They do not cover other wordings of the question",
    };
    format!("Intervals have 95% confidence, from {replicates} runs, {scope}.")
}

/// How agents decide, for the methods. They are told their true counts if there is no `rounding`.
pub(crate) fn describe_rules(
    schedule: Schedule,
    chance: Randomness,
    rounding: Option<Rounding>,
    retention: bool,
) -> String {
    let order = match schedule {
        Schedule::Synchronous => "all at once",
        Schedule::RandomSequential => "one at a time in a fresh random order",
    };
    let seen = rounding.map_or("their true numbers of peers and of believers among them".into(), |rounding| {
        format!("a kernel's row nearest to their share of believing neighbours (ties rounded {rounding})")
    });
    let chance = match chance {
        Randomness::RepeatedTrials => "Every decision is a new trial, so the result depends on the number of steps",
        Randomness::PersistentThresholds => "Each agent keeps one random threshold for the whole run",
    };
    let may = if retention { "may" } else { "never" };
    format!("In each step agents decide {order}, by {seen}. {chance}. Believers {may} abandon the belief.")
}

/// The simulation refuses repeats too, but knows nodes only by number.
pub(crate) fn check_named_once<const N: usize>(graph: &Graph, cast: [&Selection; N]) -> Result<()> {
    let mut seen = HashSet::new();
    for selection in cast {
        if let Selection::Listed(nodes) = selection
            && let Some(&node) = nodes.iter().find(|&&node| !seen.insert(node))
        {
            return Err(Error::invalid(format!("{:?} is named twice as a seed or zealot", graph.label(node))));
        }
    }
    Ok(())
}

/// The settings for the seeds, or for the zealots.
pub(crate) struct Group<'a> {
    role: &'static str,
    fraction: Option<f64>,
    placement: Option<Placement>,
    names: &'a [String],
}

impl<'a> Group<'a> {
    pub fn new(
        role: &'static str,
        fraction: Option<f64>,
        placement: Option<Placement>,
        names: &'a [String],
    ) -> Result<Self> {
        if !names.is_empty() && (fraction.is_some() || placement.is_some()) {
            return Err(Error::invalid(format!("the {role}s are named, so leave out their fraction and placement")));
        }
        Ok(Self { role, fraction, placement, names })
    }

    /// The choice, which leaves alone the members whose starts a roster gives.
    pub fn select(
        &self,
        graph: &Graph,
        members: Option<&Members>,
        default_fraction: f64,
        context: &mut Context,
    ) -> Result<Selection> {
        let Some(members) = members else { return self.choose(graph, default_fraction, context) };
        let default_fraction = match self.role == "seed" && members.has_seed_group() {
            true if !self.names.is_empty() => {
                return Err(Error::invalid("the seeds are named, so leave out either `seed_nodes` or `seed_group`"));
            }
            true => SEED_FRACTION,
            false if members.gives_seeds() => 0.0,
            false => default_fraction,
        };
        let chosen = self.choose(graph, default_fraction, context)?;
        match &chosen {
            Selection::Listed(nodes) => members.check_named(nodes, self.role, graph)?,
            _ => members.check_room(chosen.count(graph.node_count()), self.role, &format!("{}_fraction", self.role))?,
        }
        Ok(chosen)
    }

    fn choose(&self, graph: &Graph, default_fraction: f64, context: &mut Context) -> Result<Selection> {
        let role = self.role;
        if !self.names.is_empty() {
            let such = format!("which has nodes such as {:?}", graph.label(0));
            let unknown = |name| Error::invalid(format!("the {role} {name:?} is not in the network, {such}"));
            let find = |name: &'a String| graph.find(name.trim()).ok_or_else(|| unknown(name));
            return Ok(Selection::Listed(self.names.iter().map(find).collect::<Result<_>>()?));
        }
        let fraction = self.fraction.unwrap_or(default_fraction);
        if self.fraction.is_none() && self.placement.is_some() && fraction == 0.0 {
            return Err(Error::invalid(format!("the {role}s have a placement but no fraction; give one")));
        }
        if self.placement == Some(Placement::FirstBlock) && graph.blocks().is_none() {
            return Err(Error::invalid(format!("the network has no blocks; choose another placement for the {role}s")));
        }
        let selection = Selection::Fraction(fraction, self.placement.unwrap_or_default());
        let nodes = graph.node_count();
        if fraction > 0.0 && selection.count(nodes) == 0 {
            if self.fraction.is_none() {
                return Ok(Selection::Count(1, self.placement.unwrap_or_default()));
            }
            context.caution(BeliefCaution::NobodyChosen { role, fraction, nodes });
        }
        Ok(selection)
    }

    /// Those chosen among `nodes`, for the methods.
    pub fn describe(&self, chosen: &Selection, nodes: usize) -> String {
        let place = match self.placement.unwrap_or_default() {
            _ if chosen.count(nodes) == 0 => return "none".into(),
            _ if !self.names.is_empty() => return self.names.join(", "),
            Placement::Random => "at random",
            Placement::Clustered => "clustered round a random agent",
            Placement::HighestDegree => "those of highest degree",
            Placement::FirstBlock => "in the first block",
        };
        format!("{} of {nodes}, {place}", chosen.count(nodes))
    }
}

/// Reads a name or a list of names. A whole number is a name too.
pub(crate) fn one_or_more<'de, D: Deserializer<'de>, T: From<String>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let name = |value| match value {
        toml::Value::String(name) => Ok(name.into()),
        toml::Value::Integer(number) => Ok(number.to_string().into()),
        other => Err(serde::de::Error::custom(format!("expected a name in quotes, but found {other}"))),
    };
    match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values.into_iter().map(name).collect(),
        value => Ok(vec![name(value)?]),
    }
}
