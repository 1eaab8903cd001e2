use std::path::PathBuf;

use belief_kernel::Prompts;
use llm_backend::{Readout, Temperature};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::flags::RunFlags;
use crate::contagion::Kernels;
use crate::{Result, Study};

/// Measure how a model adopts and retains a belief as more of its peers hold it
#[derive(clap::Args)]
pub(super) struct Args {
    /// The statement to judge [default: tomorrow's temperature in Boston]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    claim: Option<String>,

    /// Who the agent is: a text, a name (credulous, trusting, peer-sensitive, skeptical, hardened), or calibrated for
    /// whichever of those responds most to peers [default: peer-sensitive]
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

    /// What an answer's chance is the chance of: the whole reply, or its first-token
    #[arg(long, value_name = "HOW", default_value = "reply", value_parser = readout)]
    readout: Readout,

    /// The temperature that replies are taken to be sampled at
    #[arg(long, value_name = "T", default_value = "1", value_parser = temperature, allow_negative_numbers = true)]
    temperature: Temperature,

    /// A TOML file with your own wordings
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,

    /// Measure a planted logistic agent, and no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    run: RunFlags,
}

fn readout(name: &str) -> Result<Readout, Error> {
    Readout::deserialize(StrDeserializer::new(name))
}

fn temperature(number: &str) -> Result<Temperature, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Temperature::new(number.parse()?)?)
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
            persona: self.persona.as_deref().map_or(defaults.persona, Into::into),
            source: self.source.as_deref().map(Into::into),
            readout: self.readout,
            temperature: self.temperature,
            prior: self.prior.unwrap_or(defaults.prior),
            prompts,
            ..defaults
        };
        self.run.run(Study::of(kernels).planted(self.planted))
    }
}
