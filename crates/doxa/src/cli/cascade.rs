//! `doxa cascade`.

use super::flags::{IdleFlags, OutputFlags};
use crate::cascade::Cascade;
use crate::{Result, Study};

/// Simulate how a belief spreads through a network, from a kernel file
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    #[command(flatten)]
    cascade: Cascade,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    idle: IdleFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        self.output.run(Study::of(self.cascade))
    }
}
