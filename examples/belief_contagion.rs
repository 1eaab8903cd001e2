//! Every experiment of "Coherence-Driven Belief Formation and Population Dynamics of Contagion in LLM Agents", with
//! each published number beside ours.
//!
//! ```text
//! cargo run --release --example belief_contagion                 # the default model
//! cargo run --release --example belief_contagion -- --planted    # stated logistic kernels, in seconds
//! ```
//!
//! The experiments are listed in `belief_contagion.toml`, which is there to be copied and edited.

use std::process::ExitCode;

use clap::Parser;
use doxa::{Study, cli};

/// Run every experiment of the belief-contagion paper. Repeat --model for its replication on a second model.
#[derive(Parser)]
struct Args {
    /// Study stated logistic kernels, and no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    flags: cli::RunFlags,
}

fn main() -> ExitCode {
    let Args { planted, flags } = Args::parse();
    let study = Study::parse(include_str!("belief_contagion.toml"));
    cli::exit(study.and_then(|study| flags.run_with_estimate(study.named("belief-contagion").planted(planted))))
}
