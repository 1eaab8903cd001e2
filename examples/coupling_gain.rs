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
    cli::exit(outline(full).and_then(|study| flags.run_with_estimate(study.planted(planted))))
}

fn outline(full: bool) -> doxa::Result<Study> {
    cli::say("Counts that are lower than the paper's (in brackets) without --full:");
    let count = |ours: &mut usize, papers, what| {
        *ours = if full { papers } else { *ours };
        cli::say(format_args!("{ours:>4} {what} ({papers})"));
    };
    let mut study = Study::new("coupling-gain", "When is emergent consensus real?");

    // Section 5.1: the coupling gain, and whether it depends on who speaks, how, and how many they are.
    let mut factorial = Factorial::default();
    count(&mut factorial.agents.samples, 30, "replies a point for groups and free text, where they are sampled");
    let agents = factorial.agents.clone();
    study = study.with(CouplingGain::default()).with(factorial);

    // Section 5.2 and Appendix E: consensus, pluralism and induced polarisation.
    study = study.with(Regimes::default()).with(Blocks::default());
    if full {
        let graph = "sbm:sizes=8+8,p_in=0.6,p_out=0.15".parse()?;
        study = study.with_named("sixteen-agents", Blocks { graph, replicates: 5, ..Blocks::default() });
    }

    // Section 5.4: the held-out forecast of town halls.
    let mut town_halls = TownHalls { agents, ..TownHalls::default() };
    count(&mut town_halls.replicates, 5, "town halls in each condition");
    study = study.with(town_halls);

    // Section 5.3: the validity test, on the six issues of Table 1 and the three facts of Table 2.
    let mut battery = Battery::default();
    count(&mut battery.design.replicates, 5, "runs from each start on the six issues");
    study = study.with(ModelDiagnosis::default()).with(Priors::default()).with(battery).with(InteriorFacts::default());

    // Appendix B: the parameter-free check.
    let mut prediction = PriorPrediction::default();
    count(&mut prediction.design.replicates, 10, "runs from each start for the parameter-free check");
    Ok(study.with(prediction))
}
