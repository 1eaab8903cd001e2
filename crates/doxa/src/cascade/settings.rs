use std::path::PathBuf;

use netsim::{DEFAULT_CUTOFF, Placement, Randomness, Rounding, Schedule};
use serde::{Deserialize, Serialize};
use social_graph::GraphSource;

use super::cast::one_or_more;
use super::members::SeedGroup;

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
    /// A kernel file, as `doxa kernel` writes; several give each block, or each `model` of a roster, its own
    #[serde(default, deserialize_with = "one_or_more")]
    #[cfg_attr(feature = "cli", arg(long, value_name = "K.csv", required_unless_present = "roster"))]
    pub kernel: Vec<PathBuf>,
    /// A table with a row for each node: its start, whether it is committed, its kernel file as `model`, and attributes
    #[cfg_attr(feature = "cli", arg(long, value_name = "PEOPLE.csv"))]
    pub roster: Option<PathBuf>,
    /// Give results for each value of this column of the roster
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub group_by: Option<String>,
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
    /// Draw the seeds from one group of the roster: a value of the column that groups results, or COLUMN=VALUE
    #[cfg_attr(feature = "cli", arg(long, value_name = "GROUP"))]
    pub seed_group: Option<SeedGroup>,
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
