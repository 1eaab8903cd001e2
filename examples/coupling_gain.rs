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
use doxa::coupling::{Blocks, CouplingGain, Factorial, Regimes, TownHalls};
use doxa::validity::{Battery, InteriorFacts, ModelDiagnosis, PriorPrediction, Priors};
use doxa::{Study, cli};

/// Run every experiment of the coupling-gain paper. Repeat --model for a panel.
#[derive(Parser)]
struct Args {
    /// Raise every count to the paper's, and add its check on sixteen agents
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
    let (coupling, regimes, blocks, diagnosis): (CouplingGain, Regimes, Blocks, ModelDiagnosis) = Default::default();
    let (factorial, town_halls, battery, facts, prediction) = if full {
        (Factorial::full(), TownHalls::full(), Battery::full(), InteriorFacts::full(), PriorPrediction::full())
    } else {
        Default::default()
    };
    let sixteen = full.then(Blocks::robustness);

    cli::say("Replicates (the paper's in brackets):");
    let counts = [
        ("replies a point and wording, where there is no exact distribution", coupling.agents.samples, 20),
        ("such replies for groups and free text", factorial.agents.samples, 30),
        ("runs on each network, from ring to complete", regimes.replicates, 3),
        ("runs on two blocks of four", blocks.replicates, 3),
        ("runs on two blocks of eight", sixteen.as_ref().map_or(0, |blocks| blocks.replicates), 5),
        ("town halls in each condition", town_halls.replicates, 5),
        ("runs from each start on the six issues of Table 1", battery.design.replicates, 5),
        ("runs from each start on the three facts of Table 2", facts.design.replicates, 3),
        ("runs from each start for the parameter-free check", prediction.design.replicates, 10),
    ];
    for (what, ours, papers) in counts {
        cli::say(format_args!("{ours:>4} {what} ({papers})"));
    }

    let mut study = Study::new("coupling-gain", "When is emergent consensus real?")
        .planted(planted)
        .with(coupling)
        .with(factorial)
        .with(regimes)
        .with(blocks);
    if let Some(blocks) = sixteen {
        study = study.with_named("sixteen-agents", blocks);
    }
    let study = study.with(town_halls).with(diagnosis).with(Priors::default()).with(battery).with(facts);
    cli::exit(flags.run_with_estimate(study.with(prediction)))
}
