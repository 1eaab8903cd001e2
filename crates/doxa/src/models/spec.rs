//! Which model to ask, from flags or from a study file.

use std::num::NonZeroU32;

#[cfg(feature = "http")]
use llm_backend::http::{BaseUrl, HttpOptions, Prices, Server};
#[cfg(feature = "local")]
use llm_backend::local::Precision;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Result};

// A study file that names a model can still be read and saved where its backend is left out.
#[cfg(not(feature = "local"))]
type Precision = String;
#[cfg(not(feature = "http"))]
type Server = String;

/// The model that is studied when none is named.
pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM3-3B";
const DEFAULT_SAMPLES: NonZeroU32 = NonZeroU32::new(20).unwrap();
const MAX_SAMPLES: u32 = 10_000;

// A study file's `[[model]]` table. clap would show a doc comment here as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct ModelSpec {
    /// A Hugging Face name or a folder, or a server's name for the model. Empty is the default model, or a server's
    /// only one.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub name: String,

    /// What results and a roster's column `model` call it. The default is the last part of its name.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub label: Option<String>,

    /// Arithmetic of a local model: auto (bf16 where the processor has it) or f32 [default: auto]
    #[cfg_attr(feature = "cli", arg(long, value_name = "auto|f32", value_parser = precision))]
    pub precision: Option<Precision>,

    /// Ask an OpenAI-compatible server, such as http://localhost:8080/v1 or https://openrouter.ai/api/v1
    #[cfg_attr(feature = "cli", arg(long, value_name = "URL", help_heading = "Hosted models"))]
    #[allow(rustdoc::bare_urls, reason = "this is the flag's help")]
    pub base_url: Option<String>,

    /// Kind of server: openrouter, openai, vllm, sglang, llama-server, ollama or other [default: detected]
    #[cfg_attr(feature = "cli", arg(long, value_name = "KIND", help_heading = "Hosted models"))]
    pub server: Option<Server>,

    /// Use only this OpenRouter provider
    #[cfg_attr(feature = "cli", arg(long, value_name = "SLUG", help_heading = "Hosted models"))]
    pub provider: Option<String>,

    /// Replies to sample for each prompt with choices that log-probabilities do not settle [default: 20]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Hosted models"))]
    pub choice_samples: Option<NonZeroU32>,

    /// Leave a field out of every request, such as logprobs
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "FIELD", value_delimiter = ',', help_heading = "Hosted models")
    )]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<String>,

    /// Add the fields of a JSON object to every request. A key in it is sent, but never saved
    #[cfg_attr(feature = "cli", arg(long, value_name = "JSON", value_parser = object, help_heading = "Hosted models"))]
    #[serde(serialize_with = "keyless")]
    pub extra_body: Option<Map<String, Value>>,

    /// Extra tokens for each reply of a model whose reasoning cannot be turned off
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Hosted models"))]
    pub reasoning_tokens: Option<u32>,

    /// The server's context length, if it cuts longer prompts silently [default: 4096 on Ollama's /v1]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", help_heading = "Hosted models"))]
    pub context_tokens: Option<NonZeroU32>,

    /// US dollars for a million tokens read, if the server does not report costs
    #[cfg_attr(feature = "cli", arg(long, value_name = "USD", help_heading = "Hosted models"))]
    pub price_in: Option<f64>,

    /// US dollars for a million tokens written
    #[cfg_attr(feature = "cli", arg(long, value_name = "USD", help_heading = "Hosted models"))]
    pub price_out: Option<f64>,
}

#[cfg(feature = "cli")]
fn precision(text: &str) -> serde_json::Result<Precision> {
    serde_json::from_value(text.to_lowercase().into())
}

#[cfg(feature = "cli")]
fn object(text: &str) -> std::result::Result<Map<String, Value>, String> {
    serde_json::from_str(text).map_err(|error| format!(r#"give a JSON object, such as '{{"top_k": 0}}' ({error})"#))
}

fn keyless<S: serde::Serializer>(fields: &Option<Map<String, Value>>, to: S) -> std::result::Result<S::Ok, S::Error> {
    fields.as_ref().map(llm_backend::without_keys).serialize(to)
}

/// Where a checked [`ModelSpec`] runs.
pub(super) enum Place {
    #[cfg(feature = "local")]
    Local(Precision),
    #[cfg(feature = "http")]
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

    /// The same model under `name`, with the keys in its fields hidden.
    pub(super) fn shown_as(&self, name: String) -> Self {
        Self { name, extra_body: self.extra_body.as_ref().map(llm_backend::without_keys), ..self.clone() }
    }

    pub(super) fn samples(&self) -> Result<NonZeroU32> {
        let samples =
            Some(self.choice_samples.unwrap_or(DEFAULT_SAMPLES)).filter(|samples| samples.get() <= MAX_SAMPLES);
        samples.ok_or_else(|| Error::invalid(format!("a model's `choice_samples` is at most {MAX_SAMPLES}")))
    }

    pub(super) fn place(&self) -> Result<Place> {
        let (precision, label) = (self.precision.as_ref().cloned(), self.label.clone());
        match &self.base_url {
            None if *self != (Self { precision, label, ..Self::named(&self.name) }) => {
                Err(Error::invalid("a hosted model's options need the server's address; add --base-url"))
            }
            #[cfg(feature = "local")]
            None => Ok(Place::Local(self.precision.unwrap_or_default())),
            #[cfg(feature = "http")]
            Some(url) => self.hosted(url),
            #[allow(unreachable_patterns, reason = "it is reached where a backend is left out")]
            _ => {
                Err(Error::invalid(format!("{} needs a build of doxa with its features `local` and `http`", self.name)))
            }
        }
    }

    fn stated_precision(&self) -> Option<Value> {
        Some(serde_json::json!(self.precision.as_ref()?)).filter(|precision| precision != "auto")
    }

    #[cfg(feature = "http")]
    fn hosted(&self, url: &str) -> Result<Place> {
        if self.stated_precision().is_some() {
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
        let url: Option<String> = match *place {
            #[cfg(feature = "local")]
            Place::Local(_) => None,
            #[cfg(feature = "http")]
            Place::Hosted(ref url, _) => Some(url.to_string()),
        };
        let mut settings = serde_json::json!({
            "name": self.name,
            "precision": self.stated_precision(),
            "base_url": url,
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
