use std::path::PathBuf;

use super::coupling::AgentFlags;
use super::flags::RunFlags;
use crate::dynamics::LogDiagnosis;
use crate::validity::ModelDiagnosis;
use crate::{Result, Study};

/// Test whether a consensus is social averaging or the model's own prior
#[derive(clap::Args)]
#[command(mut_group("LogDiagnosis", |log| log.requires("runs").conflicts_with_all(AgentFlags::IDS)))]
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

    /// Test planted agents, whose responses are known, and ask no model
    #[arg(long, conflicts_with = "runs")]
    planted: bool,

    #[command(flatten)]
    agent: AgentFlags,

    #[command(flatten, next_help_heading = "With a log")]
    log: LogDiagnosis,

    #[command(flatten)]
    flags: RunFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(runs) = self.runs {
            return self.flags.run(Study::of(LogDiagnosis { runs, ..self.log }));
        }
        let mut diagnosis = ModelDiagnosis::default();
        self.agent.apply(&mut diagnosis.topic, &mut diagnosis.persona, &mut diagnosis.agents)?;
        let design = &mut diagnosis.design;
        design.replicates = self.replicates.unwrap_or(design.replicates);
        design.rounds = self.rounds.unwrap_or(design.rounds);
        self.flags.run(Study::of(diagnosis).planted(self.planted))
    }
}
