use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use study_stats::Seed;

use crate::Result;
use crate::models::ModelSpec;

/// The newest format of study file that this release reads, and the one that it writes.
pub(super) const FORMAT: u32 = 2;
/// All of a study file but its experiments.
#[derive(Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Header {
    #[default(FORMAT)]
    pub format: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub seed: Seed,
    pub planted: bool,
    #[serde(rename = "model", skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<ModelSpec>,
    /// Each input as the experiments name it, with its copy in the result folder.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<PathBuf, PathBuf>,
}

impl Header {
    /// The study file that has this header and these `[[experiment]]` tables.
    pub(super) fn to_toml(&self, experiments: &str) -> Result<String> {
        Ok(toml::to_string(self)? + experiments)
    }
}
