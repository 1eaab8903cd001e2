//! The one decoder behind the Llama, Mistral, Qwen2, Qwen3 and SmolLM3 families, written over a device's [`Ops`].

use candle_core::{Device, Tensor};

use super::block::{Block, Sight};
use super::error::Result;
use super::files::{Checkpoint, Config, Stored};

/// A weight matrix with one row per output, and its bias.
pub(super) struct Projection {
    pub weight: Stored,
    pub bias: Option<Stored>,
}

/// The weights that normalise each head's query and key.
pub(super) struct HeadNorms<V> {
    pub query: V,
    pub key: V,
}

/// The steps of a decoder on one kind of device. Tensors have one row per token.
///
/// The residual stream, queries, keys, values and logits are f32. A tensor that only feeds a matrix product may be
/// rounded as that product would round it.
pub(super) trait Ops: Send {
    type Vector: Send;
    type Matrix: Send;
    /// A block's rotary angles and cache slots, prepared once for all layers.
    type Places;
    /// A [`Sight`], prepared once for all layers that share it.
    type Sight;

    fn device(&self) -> &Device;
    /// How many tokens attend together.
    fn group_rows(&self) -> usize;

    fn vector(&self, stored: &Stored) -> Result<Self::Vector>;
    /// One matrix whose outputs are those of `parts`, side by side.
    fn stacked(&self, parts: &[Projection]) -> Result<Self::Matrix>;
    /// The matrix for [`Self::swiglu`].
    fn gated(&self, gate: Projection, up: Projection) -> Result<Self::Matrix>;
    fn places(&mut self, block: &Block<'_>) -> Result<Self::Places>;
    fn sight(&self, sight: Sight) -> Result<Self::Sight>;

    fn embed(&self, table: &Self::Matrix, tokens: &[u32]) -> Result<Tensor>;
    fn norm(&self, input: &Tensor, weight: &Self::Vector) -> Result<Tensor>;
    fn project(&self, input: &Tensor, matrix: &Self::Matrix) -> Result<Tensor>;
    fn add_projection(&self, residual: Tensor, input: &Tensor, matrix: &Self::Matrix) -> Result<Tensor>;
    fn swiglu(&self, input: &Tensor, matrix: &Self::Matrix) -> Result<Tensor>;
    /// Caches every row's keys and values, and gives the attention of the rows in `sight`.
    fn attend(
        &mut self,
        layer: usize,
        qkv: &Tensor,
        norms: Option<&HeadNorms<Self::Vector>>,
        places: &Self::Places,
        sight: &Self::Sight,
    ) -> Result<Tensor>;
}

/// A loaded model, whatever its device.
pub(super) trait Network: Send {
    /// Runs a block, and gives the final state of the rows that are read.
    fn forward(&mut self, block: &Block<'_>) -> Result<Option<Tensor>>;

    /// The logits of each final state.
    fn logits(&self, states: &Tensor) -> Result<Tensor>;
}

pub(super) struct Decoder<O: Ops> {
    ops: O,
    embedding: O::Matrix,
    layers: Vec<Layer<O>>,
    final_norm: O::Vector,
    /// Absent when tied to the embedding.
    head: Option<O::Matrix>,
}

struct Layer<O: Ops> {
    window: Option<usize>,
    attention_norm: O::Vector,
    qkv: O::Matrix,
    head_norms: Option<HeadNorms<O::Vector>>,
    output: O::Matrix,
    mlp_norm: O::Vector,
    gate_up: O::Matrix,
    down: O::Matrix,
}

impl<O: Ops> Decoder<O> {
    pub fn load(ops: O, config: &Config, checkpoint: Checkpoint) -> Result<Self> {
        let mut loader = Loader { ops: &ops, config, checkpoint };
        let table = [config.vocabulary, config.hidden];
        let embedding = loader.matrix("model.embed_tokens", table, false)?;
        let head = (!config.tied_embeddings).then(|| loader.matrix("lm_head", table, false)).transpose()?;
        let layers = (0..config.windows.len()).map(|index| loader.layer(index)).collect::<Result<_>>()?;
        let final_norm = loader.vector("model.norm", config.hidden)?;
        loader.checkpoint.finish()?;
        Ok(Self { ops, embedding, layers, final_norm, head })
    }
}

impl<O: Ops> Network for Decoder<O> {
    fn forward(&mut self, block: &Block<'_>) -> Result<Option<Tensor>> {
        let ops = &mut self.ops;
        let places = ops.places(block)?;
        let every_row: Vec<u32> = (0..block.slots.len() as u32).collect();
        let mut state = ops.embed(&self.embedding, &block.tokens())?;
        let mut shared: Option<(Option<usize>, O::Sight)> = None;
        for (index, layer) in self.layers.iter().enumerate() {
            // Past its keys and values, the last layer matters only where an answer is read.
            let is_last = index + 1 == self.layers.len();
            let rows = if is_last { &block.read_rows } else { &every_row };
            let sight = match shared.take() {
                Some((window, sight)) if window == layer.window && !is_last => sight,
                _ => ops.sight(block.sight(rows, ops.group_rows(), layer.window))?,
            };
            let qkv = ops.project(&ops.norm(&state, &layer.attention_norm)?, &layer.qkv)?;
            let attention = ops.attend(index, &qkv, layer.head_norms.as_ref(), &places, &sight)?;
            shared = Some((layer.window, sight));
            if rows.is_empty() {
                return Ok(None);
            }
            if is_last {
                state = state.index_select(&Tensor::new(rows.as_slice(), ops.device())?, 0)?;
            }
            state = ops.add_projection(state, &attention, &layer.output)?;
            let activation = ops.swiglu(&ops.norm(&state, &layer.mlp_norm)?, &layer.gate_up)?;
            state = ops.add_projection(state, &activation, &layer.down)?;
        }
        Ok(Some(state))
    }

    fn logits(&self, states: &Tensor) -> Result<Tensor> {
        self.ops.project(&self.ops.norm(states, &self.final_norm)?, self.head.as_ref().unwrap_or(&self.embedding))
    }
}

struct Loader<'a, O> {
    ops: &'a O,
    config: &'a Config,
    checkpoint: Checkpoint,
}

impl<O: Ops> Loader<'_, O> {
    fn layer(&mut self, index: usize) -> Result<Layer<O>> {
        let &Config { hidden, intermediate, head_size, qkv_bias, output_bias, mlp_bias, .. } = self.config;
        let (queries, keys) = (self.config.heads * head_size, self.config.kv_heads * head_size);
        let name = |part: &str| format!("model.layers.{index}.{part}");
        let qkv = [
            self.projection(&name("self_attn.q_proj"), [queries, hidden], qkv_bias)?,
            self.projection(&name("self_attn.k_proj"), [keys, hidden], qkv_bias)?,
            self.projection(&name("self_attn.v_proj"), [keys, hidden], qkv_bias)?,
        ];
        let gate = self.projection(&name("mlp.gate_proj"), [intermediate, hidden], mlp_bias)?;
        let up = self.projection(&name("mlp.up_proj"), [intermediate, hidden], mlp_bias)?;
        let head_norms = if self.config.qk_norm {
            let query = self.vector(&name("self_attn.q_norm"), head_size)?;
            Some(HeadNorms { query, key: self.vector(&name("self_attn.k_norm"), head_size)? })
        } else {
            None
        };
        Ok(Layer {
            window: self.config.windows[index],
            attention_norm: self.vector(&name("input_layernorm"), hidden)?,
            qkv: self.ops.stacked(&qkv)?,
            head_norms,
            output: self.matrix(&name("self_attn.o_proj"), [hidden, queries], output_bias)?,
            mlp_norm: self.vector(&name("post_attention_layernorm"), hidden)?,
            gate_up: self.ops.gated(gate, up)?,
            down: self.matrix(&name("mlp.down_proj"), [hidden, intermediate], mlp_bias)?,
        })
    }

    fn vector(&mut self, name: &str, size: usize) -> Result<O::Vector> {
        self.ops.vector(&self.checkpoint.take(&format!("{name}.weight"), &[size])?)
    }

    fn matrix(&mut self, name: &str, shape: [usize; 2], has_bias: bool) -> Result<O::Matrix> {
        self.ops.stacked(&[self.projection(name, shape, has_bias)?])
    }

    fn projection(&mut self, name: &str, shape: [usize; 2], has_bias: bool) -> Result<Projection> {
        let weight = self.checkpoint.take(&format!("{name}.weight"), &shape)?;
        let bias = has_bias.then(|| self.checkpoint.take(&format!("{name}.bias"), &shape[..1])).transpose()?;
        Ok(Projection { weight, bias })
    }
}
