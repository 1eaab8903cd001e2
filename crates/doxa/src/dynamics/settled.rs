//! Where classical dynamics end, and how that is shown.

use std::sync::Arc;

use opinion_dynamics::Regime;
use serde::{Deserialize, Serialize, Serializer};
use social_graph::Graph;
use study_report::thinned;
use study_report::words::decimals;

use crate::roster::Groups;
use crate::{Figure, Section, TidyTable, table};

/// The most nodes whose opinions are printed, and drawn round by round.
pub(super) const MAX_SHOWN_NODES: usize = 40;

/// A classical rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum ClassicalRule {
    /// Friedkin-Johnsen: average with the neighbours, anchored to the initial opinion
    #[default]
    Fj,
    /// DeGroot: average with the neighbours, anchored to the current opinion
    Degroot,
    /// As DeGroot, but negative ties and ties between blocks are hostile
    Signed,
    /// Bounded confidence: average only with the neighbours within a radius
    Bounded,
}

/// One value for each node. It serialises as a map from the nodes' names.
#[derive(Clone, Debug)]
pub struct NodeValues {
    /// The network that names the nodes.
    pub network: Arc<Graph>,
    /// The values, in its order.
    pub values: Vec<f64>,
}

impl Serialize for NodeValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.values.iter().enumerate().map(|(node, value)| (self.network.label(node), value)))
    }
}

/// The nodes that have one value of `group_by`.
#[derive(Clone, Debug, Serialize)]
pub struct GroupMeans {
    /// That value.
    pub group: String,
    /// How many they are.
    pub members: usize,
    /// Their mean starting opinion.
    pub start: f64,
    /// Their mean final opinion.
    #[serde(rename = "final")]
    pub end: f64,
}

impl GroupMeans {
    pub(super) fn of(groups: &Groups, starts: &[f64], finals: &[f64]) -> Vec<Self> {
        let one = |(group, nodes): (&Arc<str>, Vec<usize>)| {
            let [start, end] =
                [starts, finals].map(|all| nodes.iter().map(|&node| all[node]).sum::<f64>() / nodes.len() as f64);
            Self { group: group.to_string(), members: nodes.len(), start, end }
        };
        groups.values.iter().zip(groups.members()).map(one).collect()
    }
}

/// What [`Classical`](super::Classical) finds. The spectrum is analysed for small networks with one γ and no prior.
#[derive(Clone, Debug, Serialize)]
pub struct Settled {
    /// The rule.
    pub rule: ClassicalRule,
    /// The rounds that were run, or `None` for the limit.
    pub rounds: Option<usize>,
    /// Each node's final opinion.
    #[serde(rename = "final")]
    pub finals: NodeValues,
    /// The means for each value of `group_by`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupMeans>,
    /// The mean of the final opinions.
    pub mean: f64,
    /// The highest minus the lowest.
    pub spread: f64,
    /// The mean of the starting opinions.
    pub initial_mean: f64,
    /// Their spread.
    pub initial_spread: f64,
    /// Under `signed`, whether the nodes split into two camps with every hostile tie between them.
    pub balanced: Option<bool>,
    /// The long-run regime, for a stated γ.
    pub regime: Option<Regime>,
    /// The factor on the slowest or fastest-growing difference between nodes, each round.
    pub rate: Option<f64>,
    /// Under `degroot`, each node's share in the consensus.
    #[serde(skip)]
    pub influence: Option<Vec<f64>>,
    /// The starting opinions and then, in a small run, those of every round.
    #[serde(skip)]
    pub history: Vec<Vec<f64>>,
}

impl Settled {
    pub(super) fn tables(&self) -> Vec<TidyTable> {
        let NodeValues { network, values } = &self.finals;
        let mut opinions = table!("opinions", "Each node's starting and final opinion", for node in 0..values.len() => {
            "node": *network.label(node), "initial": self.history[0][node], "final": values[node],
        });
        opinions.shown = values.len() <= MAX_SHOWN_NODES;
        let influence = self.influence.as_ref().map(|weights| {
            table!("influence", "Each node's share in the consensus", for node in 0..weights.len() => {
                "node": *network.label(node), "weight": weights[node],
            })
        });
        let mut groups = table!("groups", "Each group's mean starting and final opinion", for it in &self.groups => {
            "group": it.group, "members": it.members, "start": it.start, "final": it.end,
        });
        groups.shown = self.groups.len() <= MAX_SHOWN_NODES;
        influence.into_iter().chain([opinions]).chain((!self.groups.is_empty()).then_some(groups)).collect()
    }

    pub(super) fn present(&self, dynamics: &str) -> Section {
        let Self { mean, spread, initial_mean, initial_spread, history, .. } = self;
        let (mut section, digits) = (Section::new("Where do opinions end up?"), decimals(*initial_spread));
        let when = self.rounds.map_or("In the limit".to_owned(), |rounds| format!("After round {rounds}"));
        let text = format!(
            "{when} of {dynamics} dynamics, the mean opinion has gone from {initial_mean:.digits$} to {mean:.digits$}, \
             and the spread from lowest to highest from {initial_spread:.digits$} to {spread:.digits$}."
        );
        section.finding(None, text);
        if history[0].len() > MAX_SHOWN_NODES {
            section.finding(None, "Each node's opinion is in the JSON (--json) and in the result folder (--out).");
        }
        if let Some(balanced) = self.balanced {
            section.measure(None, "Structurally balanced", if balanced { "yes" } else { "no" });
        }
        if let Some((regime, rate)) = self.regime.zip(self.rate) {
            let which = if rate > 1.0 { "fastest-growing" } else { "slowest" };
            section.measure(None, "Regime", regime);
            section.measure(None, format!("Factor on the {which} difference, each round"), format!("{rate:.4}"));
        }
        section.figure(figure(&self.finals.values, history));
        section
    }
}

fn figure(finals: &[f64], history: &[Vec<f64>]) -> Figure {
    let starts = &history[0];
    if history.len() < 2 {
        return Figure::new("opinions", "Starting and final opinions", "Starting opinion", "Final opinion")
            .caption("Each point is a node, of up to 1,000. The flatter they lie, the nearer the end is to consensus.")
            .diagonal("Unchanged")
            .points("Nodes", thinned(starts.iter().copied().zip(finals.iter().copied())));
    }
    let path = |node: usize| history.iter().enumerate().map(move |(round, opinions)| (round as f64, opinions[node]));
    let figure = Figure::new("opinions", "Opinions round by round", "Round", "Opinion").caption("Each line is a node.");
    (0..starts.len()).fold(figure, |figure, node| figure.trace("Nodes", path(node)))
}
