use std::path::PathBuf;

use belief_kernel::Prompts;

use super::flags::RunFlags;
use crate::contagion::Kernels;
use crate::{Result, Study};

/// Measure how a model adopts and retains a belief as more of its peers hold it
#[derive(clap::Args)]
pub(super) struct Args {
    /// The statement to judge [default: tomorrow's temperature in Boston]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    claim: Option<String>,

    /// Who the agent is: a text, or credulous, trusting, peer-sensitive, skeptical or hardened [default: peer-sensitive]
    #[arg(long, value_name = "TEXT")]
    persona: Option<String>,

    /// Who the peers are: a sentence, or expert, ordinary or unreliable
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,

    /// A belief that the agent already holds
    #[arg(long, value_name = "TEXT")]
    prior: Option<String>,

    /// How many peers the agent has [default: 10]
    #[arg(long, value_name = "N")]
    peers: Option<usize>,

    /// The words for adopting and declining [default: ADOPT DECLINE]
    #[arg(long, num_args = 2, value_names = ["YES", "NO"], action = clap::ArgAction::Set)]
    adopt_answers: Vec<String>,

    /// The words for keeping and dropping the belief [default: MAINTAIN ABANDON]
    #[arg(long, num_args = 2, value_names = ["YES", "NO"], action = clap::ArgAction::Set)]
    retain_answers: Vec<String>,

    /// A TOML file with your own wordings
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,

    /// Measure a planted logistic agent, and no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    run: RunFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let defaults = Kernels::default();
        let prompts = self.prompts.map(Prompts::load).transpose()?.unwrap_or_default();
        let prompts = Prompts {
            peers: self.peers.unwrap_or(prompts.peers),
            adopt_answers: self.adopt_answers.try_into().unwrap_or(prompts.adopt_answers),
            retain_answers: self.retain_answers.try_into().unwrap_or(prompts.retain_answers),
            ..prompts
        };
        let kernels = Kernels {
            claim: self.claim.unwrap_or(defaults.claim),
            persona: self.persona.unwrap_or(defaults.persona),
            source: self.source.unwrap_or(defaults.source),
            prior: self.prior.unwrap_or(defaults.prior),
            prompts,
            ..defaults
        };
        self.run.run(Study::of(kernels).planted(self.planted))
    }
}
