//! `doxa cascade`.

use std::path::PathBuf;

use netsim::{DEFAULT_CUTOFF, Placement, Randomness, Rounding, Schedule};
use social_graph::GraphSource;

use super::OutputFlags;
use super::flags::IdleFlags;
use crate::cascade::{Cascade, DEFAULT_REPLICATES};
use crate::{Result, Study};

/// Simulate how a belief spreads through a network, from a kernel file
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// An edge list or GraphML file, or a generator such as ws:n=30,degree=6,p=0.1
    #[arg(long, value_name = "G")]
    graph: GraphSource,

    /// A table of k,p_adopt,p_retain, as `doxa kernel` writes; repeat it to give each block its own
    #[arg(long, value_name = "K.csv", required = true)]
    kernel: Vec<PathBuf>,

    /// The share of agents who believe at the start [default: 0.1, or 0 with zealots]
    #[arg(long, value_name = "F")]
    seed_fraction: Option<f64>,

    /// How many times each agent decides
    #[arg(long, value_name = "T")]
    steps: usize,

    /// The number of independent runs
    #[arg(long, value_name = "R", default_value_t = DEFAULT_REPLICATES)]
    replicates: usize,

    /// Let believers abandon the belief, keeping it with the chance p_retain
    #[arg(long)]
    retention: bool,

    /// Read each row source,target as the source influencing the target
    #[arg(long)]
    directed: bool,

    /// Draw a new network from the generator for each run
    #[arg(long)]
    redraw: bool,

    /// random, clustered, highest-degree or first-block [default: random]
    #[arg(long, value_name = "WHERE")]
    seed_placement: Option<Placement>,

    /// The seeds by name, in place of a fraction
    #[arg(long, value_name = "NODE", num_args = 1..)]
    seed_nodes: Vec<String>,

    /// The share of agents who believe throughout
    #[arg(long, value_name = "F")]
    zealot_fraction: Option<f64>,

    /// As --seed-placement, for the zealots
    #[arg(long, value_name = "WHERE")]
    zealot_placement: Option<Placement>,

    /// The zealots by name, in place of a fraction
    #[arg(long, value_name = "NODE", num_args = 1..)]
    zealot_nodes: Vec<String>,

    /// synchronous or random-sequential
    #[arg(long, value_name = "ORDER", default_value_t)]
    schedule: Schedule,

    /// repeated-trials (a new draw each step) or persistent-thresholds (one draw for each agent)
    #[arg(long, value_name = "MODEL", default_value_t)]
    chance: Randomness,

    /// For a share of neighbours halfway between two rows: half-even, half-up or half-down
    #[arg(long, value_name = "RULE", default_value_t)]
    rounding: Rounding,

    /// The final fraction from which a run counts as ignited
    #[arg(long, value_name = "F", default_value_t = DEFAULT_CUTOFF)]
    cutoff: f64,

    /// Write every run's believing share at every step
    #[arg(long, requires = "out")]
    trajectories: bool,

    /// Write the step at which each agent first believed, in every run
    #[arg(long, requires = "out")]
    adoption_times: bool,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    idle: IdleFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        self.output.run(Study::of(Cascade {
            graph: self.graph,
            directed: self.directed,
            redraw: self.redraw,
            kernel: self.kernel,
            rounding: self.rounding,
            retention: self.retention,
            steps: self.steps,
            replicates: self.replicates,
            seed_fraction: self.seed_fraction,
            seed_placement: self.seed_placement,
            seed_nodes: self.seed_nodes,
            zealot_fraction: self.zealot_fraction,
            zealot_placement: self.zealot_placement,
            zealot_nodes: self.zealot_nodes,
            schedule: self.schedule,
            chance: self.chance,
            cutoff: self.cutoff,
            trajectories: self.trajectories,
            adoption_times: self.adoption_times,
        }))
    }
}
