//! `doxa diagnose`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use opinion_dynamics::Anchoring;
use social_graph::GraphSource;
use validity_diag::Scale;

use super::RunFlags;
use super::coupling::AgentFlags;
use crate::dynamics::LogDiagnosis;
use crate::validity::ModelDiagnosis;
use crate::{Result, Study};

/// Test whether a consensus is social averaging or the model's own prior
#[derive(clap::Args)]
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

    #[command(flatten)]
    log: LogFlags,

    #[command(flatten)]
    flags: RunFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "With a log")]
struct LogFlags {
    /// The lowest and highest possible opinion [default: 0,100]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, requires = "runs")]
    scale: Option<Scale>,

    /// The network that every run used; means then take its stationary weights
    #[arg(long, value_name = "G", requires = "runs")]
    graph: Option<GraphSource>,

    /// Read each row source,target,weight as the source influencing the target
    #[arg(long, requires = "graph")]
    directed: bool,

    /// The opinion that agents fall back on, if known; it identifies the prior's pull in one round
    #[arg(long, requires = "runs", value_parser = PossibleValuesParser::new(["initial", "current"]).map(|name| anchoring(&name)))]
    anchoring: Option<Anchoring>,

    /// The agents' weight on their neighbours, which --anchoring initial needs
    #[arg(long, requires = "anchoring")]
    gamma: Option<f64>,

    /// The opinion that an agent gives alone, to check against the bias
    #[arg(long, allow_negative_numbers = true, requires = "runs")]
    prior: Option<f64>,
}

fn anchoring(name: &str) -> Anchoring {
    if name == "initial" { Anchoring::Initial } else { Anchoring::Current }
}

impl LogFlags {
    fn experiment(self, runs: PathBuf) -> LogDiagnosis {
        let Self { scale, graph, directed, anchoring, gamma, prior } = self;
        LogDiagnosis { runs, scale: scale.unwrap_or_default(), graph, directed, anchoring, gamma, prior }
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        if let Some(runs) = self.runs {
            return self.flags.run(Study::of(self.log.experiment(runs)));
        }
        let mut diagnosis = ModelDiagnosis::default();
        self.agent.apply(&mut diagnosis.topic, &mut diagnosis.persona, &mut diagnosis.agents)?;
        let design = &mut diagnosis.design;
        design.replicates = self.replicates.unwrap_or(design.replicates);
        design.rounds = self.rounds.unwrap_or(design.rounds);
        self.flags.run(Study::of(diagnosis).planted(self.planted))
    }
}
