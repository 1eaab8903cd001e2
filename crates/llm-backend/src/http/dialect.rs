//! How the servers differ.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A kind of OpenAI-compatible server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Server {
    /// OpenRouter.
    Openrouter,
    /// OpenAI.
    Openai,
    /// vLLM.
    Vllm,
    /// SGLang.
    Sglang,
    /// llama.cpp's server.
    LlamaServer,
    /// Ollama.
    Ollama,
    /// Any other, which is sent only the standard fields.
    Other,
}

impl FromStr for Server {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(&name.to_lowercase()))
    }
}

pub(super) struct Dialect {
    pub(super) server: Server,
    pub(super) name: &'static str,
    /// The host of a service, and the variable that holds its key.
    pub(super) service: Option<(&'static str, &'static str)>,
    /// What the server calls the owner of each model that it lists.
    pub(super) owner: Option<&'static str>,
    /// JSON pointers to the fields of a listed model that change when its weights do.
    pub(super) revision_fields: &'static [&'static str],
    pub(super) length_field: &'static str,
    /// The lowest token limit that is accepted.
    pub(super) min_length: u32,
    /// The context past which the server shortens a prompt without saying so.
    pub(super) silent_context: Option<u32>,
    /// JSON for every request, which turns off what would change the prompt or cut the distribution's tail.
    pub(super) fields: &'static str,
    /// JSON that turns off reasoning. It is left out for a model that rejects it.
    pub(super) no_thinking: &'static str,
    /// JSON that has a final assistant message continued, if the server can.
    pub(super) continuation: Option<&'static str>,
    pub(super) tokenizer: Option<TokenizerFields>,
    /// Whether requests go to Ollama's own API.
    pub(super) is_native: bool,
}

/// The fields of `/tokenize` and `/detokenize` that differ between servers.
#[derive(Clone, Copy)]
pub(super) struct TokenizerFields {
    pub(super) text: &'static str,
    pub(super) add_special: &'static str,
    pub(super) decoded: &'static str,
}

const OTHER: Dialect = Dialect {
    server: Server::Other,
    name: "other",
    service: None,
    owner: None,
    revision_fields: &["/root"],
    length_field: "max_tokens",
    min_length: 1,
    silent_context: None,
    fields: r#"{"top_p": 1}"#,
    no_thinking: "{}",
    continuation: None,
    tokenizer: None,
    is_native: false,
};

const TEMPLATE_SWITCH: &str = r#"{"chat_template_kwargs": {"enable_thinking": false}}"#;
const NO_EFFORT: &str = r#"{"reasoning_effort": "none"}"#;
const WHOLE_DISTRIBUTION: &str = r#"{"top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1}"#;
const WHOLE_IN_LLAMA_CPP: &str =
    r#"{"top_p": 1, "top_k": 0, "min_p": 0, "repeat_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0}"#;

/// Ollama through its `/v1`, for an old version or a proxy that offers nothing else.
const OLLAMA: Dialect = Dialect {
    server: Server::Ollama,
    name: "ollama",
    owner: Some("library"),
    revision_fields: &["/created"],
    silent_context: Some(4096),
    fields: r#"{"top_p": 1, "presence_penalty": 0, "frequency_penalty": 0}"#,
    no_thinking: NO_EFFORT,
    ..OTHER
};

pub(super) const NATIVE_OLLAMA: Dialect =
    Dialect { silent_context: None, fields: WHOLE_IN_LLAMA_CPP, continuation: Some("{}"), is_native: true, ..OLLAMA };

pub(super) const DIALECTS: &[Dialect] = &[
    Dialect {
        server: Server::Openrouter,
        name: "openrouter",
        service: Some(("openrouter.ai", "OPENROUTER_API_KEY")),
        min_length: 16,
        fields: r#"{
            "top_p": 1,
            "provider": {"require_parameters": true},
            "plugins": [{"id": "context-compression", "enabled": false}]
        }"#,
        no_thinking: r#"{"reasoning": {"effort": "none"}}"#,
        ..OTHER
    },
    Dialect {
        server: Server::Openai,
        name: "openai",
        service: Some(("api.openai.com", "OPENAI_API_KEY")),
        length_field: "max_completion_tokens",
        min_length: 16,
        fields: "{}",
        no_thinking: NO_EFFORT,
        ..OTHER
    },
    Dialect {
        server: Server::Vllm,
        name: "vllm",
        owner: Some("vllm"),
        tokenizer: Some(TokenizerFields { text: "prompt", add_special: "add_special_tokens", decoded: "prompt" }),
        continuation: Some(r#"{"continue_final_message": true, "add_generation_prompt": false}"#),
        fields: WHOLE_DISTRIBUTION,
        no_thinking: TEMPLATE_SWITCH,
        ..OTHER
    },
    Dialect {
        server: Server::Sglang,
        name: "sglang",
        owner: Some("sglang"),
        tokenizer: Some(TokenizerFields { text: "prompt", add_special: "add_special_tokens", decoded: "text" }),
        continuation: Some(r#"{"continue_final_message": true}"#),
        fields: WHOLE_DISTRIBUTION,
        no_thinking: TEMPLATE_SWITCH,
        ..OTHER
    },
    Dialect {
        server: Server::LlamaServer,
        name: "llama-server",
        owner: Some("llamacpp"),
        tokenizer: Some(TokenizerFields { text: "content", add_special: "add_special", decoded: "content" }),
        revision_fields: &["/meta/n_params", "/meta/size"],
        fields: WHOLE_IN_LLAMA_CPP,
        continuation: Some("{}"),
        no_thinking: TEMPLATE_SWITCH,
        ..OTHER
    },
    OLLAMA,
];

impl Dialect {
    /// The dialect that `matches`, or else the standard one.
    pub(super) fn find(matches: impl Fn(&Self) -> bool) -> &'static Self {
        DIALECTS.iter().find(|dialect| matches(dialect)).unwrap_or(&OTHER)
    }
}

// What servers' errors mean, by their `type`, `code` or `metadata.error_type`.
pub(super) const NO_CREDIT: &[&str] =
    &["insufficient_quota", "credit_balance_exhausted", "project_spend_limit_exceeded"];
pub(super) const REFUSED: &[&str] = &["content_filter", "content_policy_violation", "refusal"];
/// The status that a label stands for, whatever status it comes with.
pub(super) const STATUS_OF_LABEL: &[(&str, u16)] = &[
    ("invalid_api_key", 401),
    ("authentication", 401),
    ("authentication_error", 401),
    ("payment_required", 402),
    ("model_not_found", 404),
    ("context_length_exceeded", 413),
    ("exceed_context_size_error", 413),
    ("rate_limit_exceeded", 429),
    ("slow_down", 429),
];

// What servers' errors mean, by their words.
pub(super) const TOO_LONG: &[&str] = &["context length", "context size", "context window", "too long"];
/// With one of [`FIELD_NAMED`], a field of the request is the trouble, not the prompt.
pub(super) const FIELD_REJECTED: &[&str] = &[
    "unsupported",
    "not support",
    "unrecognized",
    "unknown name",
    "unknown parameter",
    "not permitted",
    "not allowed",
    "not enabled",
    "mandatory",
    "deprecated",
    "cannot both",
];
pub(super) const FIELD_NAMED: &[&str] = &[
    "argument",
    "chat_template",
    "field",
    "kwargs",
    "logprobs",
    "parameter",
    "reasoning",
    "seed",
    "temperature",
    "think",
    "tokens",
    "top_p",
];
pub(super) const UNKNOWN_MODEL: &str = "not a valid model id";
/// OpenAI's error for a token limit that reasoning has used up.
pub(super) const LIMIT_REACHED: &str = "output limit was reached";
/// No provider takes every field, and the router does not say which is the trouble.
pub(super) const NO_PROVIDER: &str = "requested parameters";
pub(super) const FLAGGED: &str = "flagged";
