//! `doxa run`.

use std::path::PathBuf;

use super::{RunFlags, say};
use crate::{Error, Result, Study, folder};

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
    pub fn run(self) -> Result<()> {
        if self.study.is_dir() {
            return self.recompute();
        }
        let study = Study::load(&self.study)?;
        self.flags.carry_out(if self.planted { study.planted(true) } else { study }, true).map(drop)
    }

    fn recompute(mut self) -> Result<()> {
        let (file, original) = (self.study.join(folder::STUDY), self.study.display());
        if !file.is_file() {
            return Err(Error::invalid(format!(
                "{original} is not a result folder; name a study file, or the folder that holds {}",
                folder::STUDY
            )));
        }
        if self.planted || self.flags.output.seed.is_some() || !self.flags.models.is_empty() {
            return Err(Error::invalid(format!(
                "a result folder is recomputed with its own seed and models; to change them, run {}",
                file.display()
            )));
        }
        let mut study = Study::load_recorded(file)?;
        study.name = "recomputed".into();
        if study.needs_model() {
            self.flags.calls.replay = Some(self.study.clone());
        }
        let Some(recomputed) = self.flags.carry_out(study, true)? else { return Ok(()) };
        match &folder::differences(&self.study, &recomputed)?[..] {
            [] => say(format_args!("Every recomputed table is identical to the one in {original}.")),
            different => say(format_args!(
                "warning: these recomputed files differ from those in {original}: {}. That folder was edited, or was \
                 made by another release or on another platform.",
                different.join(", ")
            )),
        }
        Ok(())
    }
}
