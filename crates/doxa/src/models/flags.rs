//! The flags that choose models and govern the calls to them.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use llm_backend::http::Limits;

use super::ModelSpec;
use crate::{Error, Result};

const HOSTED: &str = "Hosted models";

// clap would show a doc comment on these structs as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// A Hugging Face name or a folder; with --base-url, the server's name for it. Repeat it to compare models
    /// [default: HuggingFaceTB/SmolLM2-1.7B-Instruct]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Vec<String>,

    #[command(flatten)]
    settings: ModelSpec,
}

impl ModelFlags {
    /// Whether no flag about a model was given.
    pub fn is_empty(&self) -> bool {
        self.model.is_empty() && self.settings == ModelSpec::default()
    }

    /// Whether a flag says which model to ask, rather than only how.
    pub fn names_a_model(&self) -> bool {
        !self.model.is_empty() || self.settings.base_url.is_some()
    }

    /// One for each `--model`, or else the default model.
    pub fn specs(&self) -> Vec<ModelSpec> {
        if self.model.is_empty() {
            return vec![self.settings.clone().resolved()];
        }
        self.model.iter().map(|name| ModelSpec { name: name.clone(), ..self.settings.clone() }).collect()
    }

    /// The models of a study that names `own`. Flags that name others replace them, and `--precision` alone
    /// applies to the local ones.
    pub(crate) fn applied_to(&self, own: &[ModelSpec]) -> Result<Vec<ModelSpec>> {
        if self.names_a_model() || own.is_empty() {
            return Ok(self.specs());
        }
        let precision = self.settings.precision;
        if self.settings != (ModelSpec { precision, ..ModelSpec::default() }) {
            return Err(Error::invalid(
                "this study names its own models; set the option in their [[model]] tables, or add --model",
            ));
        }
        let adjusted = |spec: &ModelSpec| ModelSpec {
            precision: precision.filter(|_| spec.base_url.is_none()).or(spec.precision),
            ..spec.clone()
        };
        Ok(own.iter().map(adjusted).collect())
    }
}

#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Store and budget")]
pub struct CallFlags {
    /// Neither read nor write the response store
    #[arg(long, conflicts_with_all = ["store", "offline"])]
    pub no_cache: bool,

    /// The response store [default: $DOXA_STORE, or doxa/responses.sqlite in the user's cache folder]
    #[arg(long, value_name = "FILE")]
    pub store: Option<PathBuf>,

    /// Replay a finished run from the store, with no model or network
    #[arg(long, conflicts_with_all = ["replay", "dry_run"])]
    pub offline: bool,

    /// Replay the answers in a result folder, with no model, network or store
    #[arg(long, value_name = "DIR", conflicts_with = "dry_run")]
    pub replay: Option<PathBuf>,

    /// Count the calls and tokens that are needed, without making any
    #[arg(long)]
    pub dry_run: bool,

    /// Stop after this many new calls; the same command resumes
    #[arg(long, value_name = "N")]
    pub max_calls: Option<u64>,

    /// Stop before new calls cost more than this; the same command resumes
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<f64>,

    /// Environment variable with the server's key. OpenRouter and OpenAI use OPENROUTER_API_KEY and OPENAI_API_KEY
    #[arg(long, value_name = "NAME", help_heading = HOSTED)]
    pub api_key_env: Option<String>,

    /// Most requests in flight [default: 16]
    #[arg(long, value_name = "N", help_heading = HOSTED)]
    pub concurrency: Option<NonZeroU16>,

    /// Deadline of each request [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = HOSTED)]
    pub timeout: Option<Duration>,

    /// Times that a failed request is sent again [default: 10]
    #[arg(long, value_name = "N", help_heading = HOSTED)]
    pub retries: Option<u16>,
}

impl CallFlags {
    pub(crate) fn limits(&self) -> Limits {
        let default = Limits::default();
        Limits {
            concurrency: self.concurrency.unwrap_or(default.concurrency),
            timeout: self.timeout.unwrap_or(default.timeout),
            retries: self.retries.unwrap_or(default.retries),
            ..default
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
