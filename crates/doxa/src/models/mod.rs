//! From flags or a study's `[[model]]` table to a model.
#![allow(missing_docs)]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use llm_backend::LanguageModel;
use llm_backend::local::{LocalModel, LocalOptions};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    pub name: String,
    pub base_url: Option<String>,
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self { name: "HuggingFaceTB/SmolLM2-1.7B-Instruct".into(), base_url: None }
    }
}

#[derive(Clone, Debug, clap::Args)]
pub struct ModelFlags {
    /// A Hugging Face name or a folder
    #[arg(long)]
    model: Vec<String>,
}

impl ModelFlags {
    pub fn is_empty(&self) -> bool {
        self.model.is_empty()
    }

    pub fn specs(&self) -> Vec<ModelSpec> {
        self.model.iter().map(|name| ModelSpec { name: name.clone(), base_url: None }).collect()
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct CallFlags {
    #[arg(skip)]
    pub replay: Option<PathBuf>,
}

pub struct Models(CallFlags);

impl Models {
    pub fn new(calls: CallFlags) -> Result<Self> {
        Ok(Self(calls))
    }

    pub async fn open(&self, spec: &ModelSpec) -> Result<Arc<dyn LanguageModel>> {
        if self.0.replay.is_some() || spec.base_url.is_some() {
            return Err(Error::invalid("only local models can be opened"));
        }
        Ok(Arc::new(LocalModel::open(&spec.name, LocalOptions::default()).map_err(|e| Error::invalid(e.to_string()))?))
    }

    pub fn write_answers(&self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    pub fn records(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn plan(&self) -> Option<String> {
        None
    }
}

pub fn exit_on_ctrl_c() {}
