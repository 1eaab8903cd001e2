//! A model's files, in a folder or on Hugging Face.

mod checkpoint;
mod config;
mod hub;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(super) use self::checkpoint::{Checkpoint, Stored};
pub(super) use self::config::Config;
use self::hub::Snapshot;
use super::error::{LocalError, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const GENERATION_CONFIG: &str = "generation_config.json";
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(super) const CHAT_TEMPLATE: &str = "chat_template.jinja";
const WEIGHTS: &str = "model.safetensors";
const WEIGHT_INDEX: &str = "model.safetensors.index.json";

/// Where a model's files come from.
pub(super) struct Files {
    name: String,
    pub folder: PathBuf,
    /// Present when `folder` is in the Hugging Face cache.
    snapshot: Option<Snapshot>,
}

impl Files {
    pub fn locate(name: &str) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self { name: name.into(), folder: name.into(), snapshot: None });
        }
        let (snapshot, folder) = Snapshot::resolve(name)?;
        Ok(Self { name: name.into(), folder, snapshot: Some(snapshot) })
    }

    /// A label and a value that change whenever the files do.
    pub fn fingerprint(&self) -> Result<(&'static str, String)> {
        if let Some(snapshot) = &self.snapshot {
            return Ok(("revision", snapshot.commit().into()));
        }
        let mut paths = self.weights()?;
        for file in [CONFIG, GENERATION_CONFIG, TOKENIZER, TOKENIZER_CONFIG, CHAT_TEMPLATE] {
            paths.extend(self.optional(file)?);
        }
        let mut hasher = blake3::Hasher::new();
        for path in paths {
            hasher.update_mmap_rayon(&path).map_err(|error| LocalError::unreadable(&path, error))?;
        }
        Ok(("contents", hasher.finalize().to_string()))
    }

    /// The file, if it needs no download.
    pub fn at_hand(&self, file: &str) -> Option<PathBuf> {
        Some(self.folder.join(file)).filter(|path| path.is_file())
    }

    pub fn optional(&self, file: &str) -> Result<Option<PathBuf>> {
        match (self.at_hand(file), &self.snapshot) {
            (None, Some(snapshot)) => snapshot.fetch(file),
            (path, _) => Ok(path),
        }
    }

    pub fn required(&self, file: &str) -> Result<PathBuf> {
        self.optional(file)?.ok_or_else(|| self.missing(file))
    }

    pub fn missing(&self, file: &str) -> LocalError {
        let (model, file) = (self.name.clone(), file.into());
        match self.snapshot {
            Some(_) if hub::is_offline() => LocalError::Download { model, file, reason: hub::OFFLINE.into() },
            _ => LocalError::MissingFile { model, file },
        }
    }

    /// The weight files. A sharded model's index names them, as its repository may also hold a second copy.
    pub fn weights(&self) -> Result<Vec<PathBuf>> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }

        if self.at_hand(WEIGHT_INDEX).is_none()
            && let Some(whole) = self.optional(WEIGHTS)?
        {
            return Ok(vec![whole]);
        }
        let index: Index = read_json(&self.optional(WEIGHT_INDEX)?.ok_or_else(|| self.missing(WEIGHTS))?)?;
        let shards: BTreeSet<String> = index.weight_map.into_values().collect();
        shards.iter().map(|shard| self.required(shard)).collect()
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|error| LocalError::unreadable(path, error))
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?).map_err(|error| LocalError::unreadable(path, error))
}
