//! The in-process engine, for Llama, Mistral, Qwen2, Qwen3 and SmolLM3 models.
//!
//! A batch's prompts are merged into a prefix tree, so each distinct token is computed once. On the processor, a
//! prompt's result does not depend on the rest of its batch or on the thread count: to the bit with bf16 instructions,
//! and to 1e-4 without. Work runs on rayon's pool and blocks the calling task, so any executor will do.
//!
//! ```
//! use llm_backend::local::{LocalModel, LocalOptions};
//! use llm_backend::{ChoiceQuery, LogitModel, Message};
//!
//! let model = LocalModel::open("HuggingFaceTB/SmolLM2-135M-Instruct", LocalOptions::default())?;
//! let messages = vec![Message::user("Is ice cold? Answer Yes or No.")];
//! let query = ChoiceQuery { messages, choices: vec!["Yes".into(), "No".into()], seed: 0 };
//! let scores = pollster::block_on(model.score(&[query]))?.remove(0)?;
//! assert!(scores[0].exact_logprob() > scores[1].exact_logprob());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod cpu;
mod decoder;
mod error;
mod files;
mod gpu;
mod model;
mod processor;
mod readout;
mod schedule;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod tree;

use serde::{Deserialize, Serialize};

pub use self::error::LocalError;
pub use self::model::LocalModel;

/// The arithmetic of the matrix products. Everything else is always f32, as are the products on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// bf16 inputs with f32 accumulation where the processor has the instructions, and f32 elsewhere.
    #[default]
    Auto,
    /// f32 throughout.
    F32,
}

/// How a [`LocalModel`] runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalOptions {
    /// The arithmetic of the matrix products.
    pub precision: Precision,
    /// Prompts wait while they would take the attention cache past this size: by default 768 MiB, or 4 GiB on a GPU.
    /// A single prompt that needs more still runs. It does not affect results.
    pub cache_bytes: Option<usize>,
    /// An answer distribution leaves out branches less probable than this, and reports their total. The default is 1e-4.
    pub prune_below: f64,
}

impl Default for LocalOptions {
    fn default() -> Self {
        Self { precision: Precision::Auto, cache_bytes: None, prune_below: 1e-4 }
    }
}
