//! The flags that choose models.

use crate::models::ModelSpec;
use crate::{Result, refuse_if};

// clap would show a doc comment on these structs as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// A Hugging Face name or a folder; with --base-url, the server's name for it. Repeat it to compare models
    /// [default: HuggingFaceTB/SmolLM3-3B]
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
        let precision = || self.settings.precision.as_ref().cloned();
        let problem = "this study names its own models; set the option in their [[model]] tables, or add --model";
        refuse_if(self.settings != (ModelSpec { precision: precision(), ..ModelSpec::default() }), problem)?;
        let adjusted = |spec: &ModelSpec| ModelSpec {
            precision: precision().filter(|_| spec.base_url.is_none()).or(spec.precision.as_ref().cloned()),
            ..spec.clone()
        };
        Ok(own.iter().map(adjusted).collect())
    }
}
