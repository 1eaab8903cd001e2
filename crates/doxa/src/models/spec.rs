//! Which model to ask, from flags or from a study file.

use std::num::NonZeroU32;

use llm_backend::http::{BaseUrl, HttpOptions, Prices, Server};
use llm_backend::local::Precision;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result};

/// The model that is studied when none is named.
pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const DEFAULT_SAMPLES: NonZeroU32 = NonZeroU32::new(20).unwrap();
const MAX_SAMPLES: u32 = 10_000;
const HOSTED: &str = "Hosted models";

// A study file's `[[model]]` table. clap would show a doc comment here as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    /// A Hugging Face name or a folder, or a server's name for the model. Empty is the default model, or a server's
    /// only one.
    #[arg(skip)]
    pub name: String,

    /// Arithmetic of a local model: auto (bf16 where the processor has it) or f32 [default: auto]
    #[arg(long, value_name = "auto|f32", value_parser = precision)]
    pub precision: Option<Precision>,

    /// Ask an OpenAI-compatible server, such as http://localhost:8080/v1 or https://openrouter.ai/api/v1
    #[arg(long, value_name = "URL", help_heading = HOSTED)]
    #[allow(rustdoc::bare_urls, reason = "this is the flag's help")]
    pub base_url: Option<String>,

    /// Kind of server: openrouter, openai, vllm, sglang, llama-server, ollama or other [default: detected]
    #[arg(long, value_name = "KIND", help_heading = HOSTED)]
    pub server: Option<Server>,

    /// Use only this OpenRouter provider
    #[arg(long, value_name = "SLUG", help_heading = HOSTED)]
    pub provider: Option<String>,

    /// Replies to sample for each prompt with choices, if the server shows no log-probabilities [default: 20]
    #[arg(long, value_name = "N", help_heading = HOSTED)]
    pub choice_samples: Option<NonZeroU32>,

    /// Leave a field out of every request, such as temperature
    #[arg(long, value_name = "FIELD", value_delimiter = ',', help_heading = HOSTED)]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<String>,

    /// Add the fields of a JSON object to every request
    #[arg(long, value_name = "JSON", value_parser = object, help_heading = HOSTED)]
    pub extra_body: Option<Map<String, Value>>,

    /// Extra tokens for each reply of a model whose reasoning cannot be turned off
    #[arg(long, value_name = "N", help_heading = HOSTED)]
    pub reasoning_tokens: Option<u32>,

    /// The server's context length, if it cuts longer prompts silently [default: 4096 on Ollama]
    #[arg(long, value_name = "N", help_heading = HOSTED)]
    pub context_tokens: Option<NonZeroU32>,

    /// US dollars for a million tokens read, if the server does not report costs
    #[arg(long, value_name = "USD", help_heading = HOSTED)]
    pub price_in: Option<f64>,

    /// US dollars for a million tokens written
    #[arg(long, value_name = "USD", help_heading = HOSTED)]
    pub price_out: Option<f64>,
}

fn precision(text: &str) -> serde_json::Result<Precision> {
    serde_json::from_value(text.to_lowercase().into())
}

fn object(text: &str) -> std::result::Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!(r#"give a JSON object, such as '{{"top_k": 0}}' ({error})"#))
}

/// Where a checked [`ModelSpec`] runs.
pub(super) enum Place {
    Local(Precision),
    Hosted(BaseUrl, Box<HttpOptions>),
}

impl ModelSpec {
    /// A local model, or with [`Self::base_url`] set afterwards a hosted one.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// The same model with the default's name written out, so that a record of it outlives a change of default.
    #[must_use]
    pub fn resolved(mut self) -> Self {
        if self.name.is_empty() && self.base_url.is_none() {
            self.name = DEFAULT_MODEL.into();
        }
        self
    }

    pub(super) fn samples(&self) -> Result<NonZeroU32> {
        let samples =
            Some(self.choice_samples.unwrap_or(DEFAULT_SAMPLES)).filter(|samples| samples.get() <= MAX_SAMPLES);
        samples.ok_or_else(|| Error::invalid(format!("a model's `choice_samples` is at most {MAX_SAMPLES}")))
    }

    pub(super) fn place(&self) -> Result<Place> {
        let Some(url) = &self.base_url else {
            if *self != (Self { precision: self.precision, ..Self::named(&self.name) }) {
                return Err(Error::invalid("a hosted model's options need the server's address; add --base-url"));
            }
            return Ok(Place::Local(self.precision.unwrap_or_default()));
        };
        if self.precision == Some(Precision::F32) {
            return Err(Error::invalid("a server chooses its own precision; leave out --precision or --base-url"));
        }
        if self.extra_body.iter().flat_map(Map::values).any(has_null) {
            return Err(Error::invalid("a study file cannot record a null in --extra-body; use --omit for that field"));
        }
        let prices = match (self.price_in, self.price_out) {
            (None, None) => None,
            (Some(read), Some(written)) => Some(Prices::new(read, written)?),
            _ => return Err(Error::invalid("give both --price-in and --price-out, or neither")),
        };
        let options = HttpOptions {
            model: Some(self.name.clone()).filter(|name| !name.is_empty()),
            server: self.server,
            provider: self.provider.clone(),
            omit: self.omit.clone(),
            extra_body: self.extra_body.clone().unwrap_or_default(),
            reasoning_tokens: self.reasoning_tokens.unwrap_or(0),
            context_tokens: self.context_tokens,
            prices,
            ..HttpOptions::default()
        };
        Ok(Place::Hosted(url.parse()?, Box::new(options)))
    }

    /// What a replay finds the model by: those of the user's settings that affect its answers. Stores and result
    /// folders hold it, so its form is fixed.
    pub(super) fn handle(&self, place: &Place) -> String {
        let mut settings = serde_json::json!({
            "name": self.name,
            "precision": self.precision.filter(|&precision| precision != Precision::Auto),
            "base_url": if let Place::Hosted(url, _) = place { Some(url.to_string()) } else { None },
            "server": self.server,
            "provider": self.provider,
            "omit": Some(&self.omit).filter(|omit| !omit.is_empty()),
            "extra_body": self.extra_body,
            "reasoning_tokens": self.reasoning_tokens,
        });
        settings.sort_all_objects();
        let settings = settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        Value::from_iter(settings.map(|(key, value)| (key, value.clone()))).to_string()
    }
}

fn has_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_null),
        Value::Object(fields) => fields.values().any(has_null),
        _ => value.is_null(),
    }
}
