//! Every experiment of Yang, "When Is Emergent Consensus Real?", with each published number beside ours.
//!
//! ```text
//! cargo run --release --example coupling_gain                 # the default model
//! cargo run --release --example coupling_gain -- --planted    # agents with stated γ, β and η, in seconds
//! ```
//!
//! `coupling_gain.toml` is the same study as a file, to copy and edit.

use std::process::ExitCode;

use clap::Parser;
use doxa::coupling::{Blocks, Coupling, Factorial, Regimes, TownHalls};
use doxa::{Study, cli};

/// Run every experiment of the coupling-gain paper. Repeat --model for a panel.
#[derive(Parser)]
struct Args {
    /// Use the paper's numbers of replicates
    #[arg(long)]
    full: bool,

    /// Study agents with stated parameters, and no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    flags: cli::RunFlags,
}

fn main() -> ExitCode {
    let Args { full, planted, flags } = Args::parse();
    let factorial = if full { Factorial::full() } else { Factorial::default() };
    let town_halls = if full { TownHalls::full() } else { TownHalls::default() };
    let (coupling, regimes, blocks) = (Coupling::default(), Regimes::default(), Blocks::default());

    cli::say(format_args!(
        "Probes take an exact distribution, or else {} replies a point in each wording ({} in the factorial design).\n\
         Runs of each society: {} over density, {} on two blocks and {} as town halls.",
        coupling.agents.samples, factorial.agents.samples, regimes.replicates, blocks.replicates, town_halls.replicates,
    ));

    let mut study = Study::new("coupling-gain", "When is emergent consensus real?")
        .planted(planted)
        .with(coupling)
        .with(factorial)
        .with(regimes)
        .with(blocks);
    if full {
        study = study.with_named("sixteen-agents", Blocks::robustness());
    }
    cli::exit(flags.run_with_estimate(study.with(town_halls)))
}
