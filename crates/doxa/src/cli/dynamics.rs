//! `doxa dynamics`.

use super::flags::{IdleFlags, OutputFlags};
use crate::dynamics::Classical;
use crate::{Result, Study};

/// Run classical opinion dynamics on a network, to the limit or for some rounds
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    #[command(flatten)]
    settings: Classical,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    idle: IdleFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        self.output.run(Study::of(self.settings))
    }
}
