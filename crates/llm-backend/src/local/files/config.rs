//! `config.json`, checked against what the decoder implements.

use std::f32::consts::TAU;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::local::error::{LocalError, Result};

/// Keys that record how a model was trained, saved or sampled, and do not affect its logits.
const INERT_KEYS: &[&str] = &[
    "attention_dropout",
    "bos_token_id",
    "dtype",
    "gradient_checkpointing",
    "initializer_range",
    "is_llama_config",
    "max_length",
    "pad_token_id",
    "pretraining_tp",
    "tokenizer_class",
    "torch_dtype",
    "transformers.js_config",
    "transformers_version",
    "unsloth_fixed",
    "unsloth_version",
    "use_cache",
    "use_flash_attention_2",
];

/// Above any real model's sizes, and low enough that their products cannot overflow.
const LARGEST_SIZE: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Llama,
    Mistral,
    Qwen2,
    Qwen3,
    SmolLm3,
}

/// The shape of a decoder.
#[derive(Clone, Debug)]
pub(in crate::local) struct Config {
    pub vocabulary: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub context: usize,
    pub norm_epsilon: f32,
    pub tied_embeddings: bool,
    pub qkv_bias: bool,
    pub output_bias: bool,
    pub mlp_bias: bool,
    pub qk_norm: bool,
    /// For each layer, how many positions a token sees, itself included, if not all.
    pub windows: Vec<Option<usize>>,
    /// For each layer, whether it turns queries and keys to their positions.
    pub rotary: Vec<bool>,
    /// The rotary angle that each pair of a head's values turns by per position.
    pub frequencies: Vec<f32>,
    pub eos_token_id: Value,
}

impl Config {
    pub fn new(json: Map<String, Value>) -> Result<Self> {
        let mut keys = Keys(json);
        let family = family(&mut keys)?;
        if let Some(activation) = keys.optional::<String>("hidden_act")?.filter(|name| name != "silu") {
            return Err(LocalError::NotImplemented(format!("hidden_act = {activation}")));
        }
        let hidden = keys.size("hidden_size", None)?;
        let heads = keys.size("num_attention_heads", None)?;
        let kv_heads = keys.size("num_key_value_heads", Some(heads))?;
        let head_size = keys.size("head_dim", Some(if family == Family::Qwen3 { 128 } else { hidden / heads }))?;
        let intermediate = keys.size("intermediate_size", None)?;
        if heads % kv_heads != 0 {
            return Err(LocalError::Inconsistent("num_key_value_heads does not divide num_attention_heads".into()));
        }
        if head_size % 8 != 0 || hidden % 2 != 0 || intermediate % 2 != 0 {
            let sizes = "a head_dim that is not a multiple of 8, or an odd hidden_size or intermediate_size";
            return Err(LocalError::NotImplemented(sizes.into()));
        }
        let attention_bias =
            matches!(family, Family::Llama | Family::Qwen3 | Family::SmolLm3) && keys.flag("attention_bias")?;
        let windows = windows(&mut keys, family)?;
        let config = Self {
            vocabulary: keys.size("vocab_size", None)?,
            hidden,
            intermediate,
            heads,
            kv_heads,
            head_size,
            context: keys.size("max_position_embeddings", None)?,
            norm_epsilon: keys.positive("rms_norm_eps", Some(1e-6))?,
            tied_embeddings: keys.optional("tie_word_embeddings")?.unwrap_or(family == Family::SmolLm3),
            qkv_bias: attention_bias || family == Family::Qwen2,
            output_bias: attention_bias,
            mlp_bias: matches!(family, Family::Llama | Family::SmolLm3) && keys.flag("mlp_bias")?,
            qk_norm: family == Family::Qwen3,
            rotary: rotary(&mut keys, family, windows.len())?,
            windows,
            frequencies: frequencies(&mut keys, family, head_size)?,
            eos_token_id: keys.optional("eos_token_id")?.unwrap_or_default(),
        };
        keys.refuse_the_rest()?;
        Ok(config)
    }

    /// The f32 values that one token keeps in one layer of the attention cache.
    pub fn cached_width(&self) -> usize {
        2 * self.kv_heads * self.head_size
    }
}

fn family(keys: &mut Keys) -> Result<Family> {
    let model_type: String = keys.required("model_type")?;
    let (family, class) = match model_type.as_str() {
        "llama" => (Family::Llama, "LlamaForCausalLM"),
        "mistral" => (Family::Mistral, "MistralForCausalLM"),
        "qwen2" => (Family::Qwen2, "Qwen2ForCausalLM"),
        "qwen3" => (Family::Qwen3, "Qwen3ForCausalLM"),
        "smollm3" => (Family::SmolLm3, "SmolLM3ForCausalLM"),
        _ => {
            let known = "only llama, mistral, qwen2, qwen3 and smollm3";
            return Err(LocalError::NotImplemented(format!("the {model_type} architecture ({known})")));
        }
    };
    match keys.optional::<Vec<String>>("architectures")?.unwrap_or_default().iter().find(|name| *name != class) {
        Some(other) => Err(LocalError::NotImplemented(format!("the {other} architecture"))),
        None => Ok(family),
    }
}

fn windows(keys: &mut Keys, family: Family) -> Result<Vec<Option<usize>>> {
    let layers = keys.size("num_hidden_layers", None)?;
    if family == Family::Llama {
        return Ok(vec![None; layers]);
    }
    if family == Family::SmolLm3 && keys.flag("use_sliding_window")? {
        return Err(LocalError::NotImplemented("use_sliding_window in SmolLM3".into()));
    }
    // Null means no window, and an absent key means the families' default.
    let is_null = keys.0.get("sliding_window").is_some_and(Value::is_null);
    let window = Some(keys.size("sliding_window", Some(4096))?).filter(|_| !is_null);
    if family == Family::Mistral {
        return Ok(vec![window; layers]);
    }
    let window = if keys.flag("use_sliding_window")? { window } else { None };
    let full_layers: usize = keys.optional("max_window_layers")?.unwrap_or(28);
    let Some(types) = keys.optional::<Vec<String>>("layer_types")? else {
        return Ok((0..layers).map(|layer| window.filter(|_| layer >= full_layers)).collect());
    };
    if types.len() != layers {
        return Err(LocalError::Inconsistent("layer_types does not have num_hidden_layers entries".into()));
    }
    let window_of = |kind: &String| match kind.as_str() {
        "full_attention" => Ok(None),
        "sliding_attention" => Ok(window),
        _ => Err(LocalError::NotImplemented(format!("layer_types = {kind}"))),
    };
    types.iter().map(window_of).collect()
}

fn rotary(keys: &mut Keys, family: Family, layers: usize) -> Result<Vec<bool>> {
    if family != Family::SmolLm3 {
        return Ok(vec![true; layers]);
    }
    let interval = keys.size("no_rope_layer_interval", Some(4))?;
    // Despite the key's name, 1 marks a layer that has rotary positions.
    match keys.optional::<Vec<u8>>("no_rope_layers")? {
        None => Ok((1..=layers).map(|layer| layer % interval != 0).collect()),
        Some(marks) if marks.len() >= layers => Ok(marks[..layers].iter().map(|&mark| mark != 0).collect()),
        Some(_) => Err(LocalError::Inconsistent("no_rope_layers has fewer than num_hidden_layers entries".into())),
    }
}

/// Works in f32, as the models were trained.
fn frequencies(keys: &mut Keys, family: Family, head_size: usize) -> Result<Vec<f32>> {
    let default_theta = keys.positive("rope_theta", Some(if family == Family::SmolLm3 { 2e6 } else { 1e4 }))?;
    let (scaling, parameters) = (keys.optional("rope_scaling")?, keys.optional("rope_parameters")?);
    let mut rope = Keys(scaling.or(parameters).unwrap_or_default());
    let theta = rope.positive("rope_theta", Some(default_theta))?;
    let plain = (0..head_size / 2).map(|pair| 1.0 / theta.powf(2.0 * pair as f32 / head_size as f32));
    let frequencies = match rope.optional::<String>("rope_type")?.or(rope.optional("type")?).as_deref() {
        None | Some("default") => plain.collect(),
        Some("llama3") => {
            let factor = rope.positive("factor", None)?;
            let (low, high) = (rope.positive("low_freq_factor", None)?, rope.positive("high_freq_factor", None)?);
            let original = rope.positive("original_max_position_embeddings", None)?;
            let scaled = |frequency: f32| {
                let turns = original * frequency / TAU;
                let kept = if turns >= high { 1.0 } else { ((turns - low) / (high - low)).max(0.0) };
                (1.0 - kept) * frequency / factor + kept * frequency
            };
            plain.map(scaled).collect()
        }
        Some(other) => return Err(LocalError::NotImplemented(format!("rope scaling of type {other}"))),
    };
    rope.refuse_the_rest()?;
    Ok(frequencies)
}

/// The settings that have not been read yet.
struct Keys(Map<String, Value>);

impl Keys {
    fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        serde_json::from_value(self.0.remove(key).unwrap_or_default()).map_err(|error| invalid(key, error))
    }

    fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.optional(key)?.ok_or_else(|| invalid(key, "it is missing"))
    }

    fn flag(&mut self, key: &str) -> Result<bool> {
        Ok(self.optional(key)?.unwrap_or(false))
    }

    fn size(&mut self, key: &str, default: Option<usize>) -> Result<usize> {
        let size = self.optional(key)?.or(default).filter(|size| (1..=LARGEST_SIZE).contains(size));
        size.ok_or_else(|| invalid(key, format!("it must be a whole number from 1 to {LARGEST_SIZE}")))
    }

    fn positive(&mut self, key: &str, default: Option<f32>) -> Result<f32> {
        let value = self.optional(key)?.or(default).filter(|value| value.is_finite() && *value > 0.0);
        value.ok_or_else(|| invalid(key, "it must be a positive number"))
    }

    fn refuse_the_rest(self) -> Result<()> {
        let is_off = |value: &Value| matches!(value, Value::Null | Value::Bool(false));
        let is_inert = |key: &str| key.starts_with('_') || INERT_KEYS.contains(&key);
        match self.0.iter().find(|(key, value)| !is_off(value) && !is_inert(key)) {
            Some((key, _)) => Err(LocalError::NotImplemented(format!("the setting {key} in config.json"))),
            None => Ok(()),
        }
    }
}

fn invalid(key: &str, reason: impl std::fmt::Display) -> LocalError {
    LocalError::Inconsistent(format!("{key} in config.json: {reason}"))
}
