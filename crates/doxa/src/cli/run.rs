use std::path::PathBuf;

use super::{RunFlags, say};
use crate::run::STUDY;
use crate::{Error, Kinds, Result, differences};

/// Run a study file, or recompute a result folder offline
#[derive(clap::Args)]
pub(super) struct Args {
    /// A study file, or a result folder whose numbers to recompute from the answers that it holds
    #[arg(value_name = "STUDY.toml|DIR")]
    study: PathBuf,

    /// Rehearse the study on planted agents, and ask no model
    #[arg(long)]
    planted: bool,

    #[command(flatten)]
    flags: RunFlags,
}

impl Args {
    pub fn run(self, kinds: &Kinds) -> Result<()> {
        if self.study.is_dir() {
            return self.recompute(kinds);
        }
        let study = kinds.load(&self.study)?;
        self.flags.carry_out(if self.planted { study.planted(true) } else { study }, true, false).map(drop)
    }

    fn recompute(mut self, kinds: &Kinds) -> Result<()> {
        let (file, original) = (self.study.join(STUDY), self.study.display());
        let study = kinds.load_folder(&self.study)?;
        if self.planted || self.flags.output.seed.is_some() || !self.flags.models.is_empty() {
            return Err(Error::invalid(format!(
                "a result folder is recomputed with its own seed and models; to change them, run {}",
                file.display()
            )));
        }
        if study.needs_model() {
            self.flags.calls.replay = Some(self.study.clone());
        }
        let Some(recomputed) = self.flags.carry_out(study, true, false)? else { return Ok(()) };
        let different = differences(&self.study, &recomputed)?.join(", ");
        if !different.is_empty() {
            return Err(Error::invalid(format!(
                "these recomputed files differ from those in {original}: {different}. That folder was edited, or a \
                 later release has corrected its numbers, as the changelog then says"
            )));
        }
        say(format_args!("Every recomputed table is identical to the one in {original}."));
        Ok(())
    }
}
