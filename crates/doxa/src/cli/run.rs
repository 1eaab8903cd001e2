//! `doxa run`.

use std::path::PathBuf;

use super::RunFlags;
use crate::{Error, Result, Study, folder};

/// Run a study file, or recompute a result folder offline
#[derive(clap::Args)]
pub struct Args {
    /// A study file, or a result folder whose numbers to recompute from the answers that it holds
    #[arg(value_name = "STUDY.toml|DIR")]
    study: PathBuf,

    #[command(flatten)]
    flags: RunFlags,
}

impl Args {
    pub fn run(mut self) -> Result<()> {
        if !self.study.is_dir() {
            return self.flags.carry_out(Study::load(&self.study)?, true);
        }
        let file = self.study.join(folder::STUDY);
        if !file.is_file() {
            return Err(Error::invalid(format!(
                "{} is not a result folder; name a study file, or the folder that holds {}",
                self.study.display(),
                folder::STUDY
            )));
        }
        let mut study = Study::load_recorded(file)?;
        study.name = "recomputed".into();
        if study.needs_model() {
            self.flags.calls.replay = Some(self.study);
        }
        self.flags.carry_out(study, true)
    }
}
