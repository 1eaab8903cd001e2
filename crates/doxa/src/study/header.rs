use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use study_stats::Seed;

use crate::models::ModelSpec;
use crate::subject::label_of;
use crate::{Error, Result};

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
    /// What a roster may call the models. A planted study that names none takes any name.
    pub(super) fn labels(&self) -> Result<Option<Vec<String>>> {
        let label = |model: &ModelSpec| model.label.clone().unwrap_or_else(|| label_of(&model.clone().resolved().name));
        let labels: Vec<_> = self.models.iter().map(label).collect();
        for given in self.models.iter().filter_map(|model| model.label.as_ref()) {
            if given.trim().is_empty() || labels.iter().filter(|label| *label == given).count() > 1 {
                return Err(Error::invalid(format!("each model needs a `label` of its own, which {given:?} is not")));
            }
        }
        Ok(if labels.is_empty() { (!self.planted).then(|| vec![label(&ModelSpec::default())]) } else { Some(labels) })
    }

    /// The study file that has this header and these `[[experiment]]` tables.
    pub(super) fn to_toml(&self, experiments: &str) -> Result<String> {
        Ok(toml::to_string(self)? + experiments)
    }
}
