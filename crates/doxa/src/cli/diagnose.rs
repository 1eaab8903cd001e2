use std::path::PathBuf;

use super::coupling::AgentFlags;
use super::flags::RunFlags;
use crate::dynamics::LogDiagnosis;
use crate::validity::ModelDiagnosis;
use crate::{Result, Study};

/// Test whether a consensus is social averaging or the model's own prior
#[derive(clap::Args)]
#[command(mut_group("LogDiagnosis", |log| without_network(&log).requires("runs").conflicts_with_all(AgentFlags::IDS)))]
#[command(mut_group("LogDiagnosis", |log| log.conflicts_with_all(["replicates", "rounds", "planted"])))]
pub(super) struct Args {
    /// Any tool's log, with the columns run,round,agent,opinion and the starts in round 0 [default: run a model]
    #[arg(value_name = "RUNS.csv", conflicts_with_all = AgentFlags::IDS)]
    runs: Option<PathBuf>,

    /// Societies from each of five starting means [default: 5]
    #[arg(long, value_name = "N", conflicts_with = "runs")]
    replicates: Option<usize>,

    /// Rounds in each society [default: 4]
    #[arg(long, value_name = "T", conflicts_with = "runs")]
    rounds: Option<usize>,

    /// A table that gives each node of --graph, or of a complete network, its persona, model and commitment
    #[arg(long, value_name = "R.csv", conflicts_with = "runs")]
    roster: Option<PathBuf>,

    /// A column of the roster, for each of whose values to give results
    #[arg(long, value_name = "COLUMN", requires = "roster")]
    group_by: Option<String>,

    /// Show each member this many earlier rounds [default: 0]
    #[arg(long, value_name = "N", conflicts_with = "runs")]
    memory: Option<usize>,

    /// Test planted agents, whose responses are known, and ask no model
    #[arg(long, conflicts_with = "runs")]
    planted: bool,

    #[command(flatten)]
    agent: AgentFlags,

    #[command(flatten, next_help_heading = "With a log (--graph and --directed: also with a model)")]
    log: LogDiagnosis,

    #[command(flatten)]
    flags: RunFlags,
}

/// The flags of a log but those of its network, which a model's societies take too.
fn without_network(log: &clap::ArgGroup) -> clap::ArgGroup {
    let others = log.get_args().filter(|flag| !["graph", "directed"].contains(&flag.as_str()));
    clap::ArgGroup::new(log.get_id().clone()).multiple(true).args(others.cloned())
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(runs) = self.runs {
            return self.flags.run(Study::of(LogDiagnosis { runs, ..self.log }));
        }
        let (LogDiagnosis { graph, directed, .. }, roster, group_by) = (self.log, self.roster, self.group_by);
        let memory = self.memory.unwrap_or_default();
        let mut diagnosis = ModelDiagnosis { graph, directed, roster, group_by, memory, ..ModelDiagnosis::default() };
        self.agent.apply(&mut diagnosis.topic, &mut diagnosis.persona, &mut diagnosis.agents)?;
        let design = &mut diagnosis.design;
        design.replicates = self.replicates.unwrap_or(design.replicates);
        design.rounds = self.rounds.unwrap_or(design.rounds);
        self.flags.run(Study::of(diagnosis).planted(self.planted))
    }
}
