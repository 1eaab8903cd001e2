use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{RunFlags, say};
use crate::run::{RESULTS, STUDY};
use crate::{Error, Kinds, Result};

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
        if !file.is_file() {
            return Err(Error::invalid(format!(
                "{original} is not a result folder; name a study file, or the folder that holds {}",
                STUDY
            )));
        }
        if self.planted || self.flags.output.seed.is_some() || !self.flags.models.is_empty() {
            return Err(Error::invalid(format!(
                "a result folder is recomputed with its own seed and models; to change them, run {}",
                file.display()
            )));
        }
        let mut study = kinds.load_recorded(file)?;
        study.name = "recomputed".into();
        if study.needs_model() {
            self.flags.calls.replay = Some(self.study.clone());
        }
        let Some(recomputed) = self.flags.carry_out(study, true, false)? else { return Ok(()) };
        match &differences(&self.study, &recomputed)?[..] {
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

/// The tables and results in the folder `original` that `recomputed` lacks or has otherwise.
fn differences(original: &Path, recomputed: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(recomputed).map_err(Error::file("read", recomputed))?;
    let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| {
        let [old, new] = [original, recomputed].map(|folder| fs::read(folder.join(name)).unwrap_or_default());
        let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap_or_default();
        if name == RESULTS { !is_within(&json(&old), &json(&new)) } else { name.ends_with(".csv") && old != new }
    });
    names.sort();
    Ok(names)
}

/// Whether `new` has every value of `old`. A later release may add fields.
fn is_within(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| is_within(old, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}
