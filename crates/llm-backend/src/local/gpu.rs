//! The decoder's steps as stock candle operations, which run on CUDA and Metal.
//!
//! Weights stay as stored and are widened for each product, because candle rounds a bf16 product's result to bf16.

use candle_core::{DType, Device, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use candle_nn::rotary_emb::rope_thd;

use super::block::{Block, Sight};
use super::decoder::{HeadNorms, Ops, Projection};
use super::error::Result;
use super::files::{Config, Stored};

const GROUP_ROWS: usize = 32;

pub(super) struct Gpu {
    device: Device,
    config: Config,
    /// For each layer, a row of keys and values for each slot.
    cache: Vec<Tensor>,
}

pub(super) struct Matrix {
    weight: Tensor,
    bias: Option<Tensor>,
}

pub(super) struct Places {
    /// Each row's slot, repeated across the cache's width.
    slots: Tensor,
    cosines: Tensor,
    sines: Tensor,
}

/// The groups of a [`Sight`], padded to one size so that they attend in one batched product.
pub(super) struct PaddedSight {
    rows: usize,
    queries: Tensor,
    keys: Tensor,
    /// Zero where a query sees a key, and minus infinity elsewhere.
    mask: Tensor,
}

impl Gpu {
    pub fn new(device: Device, config: &Config) -> Result<Self> {
        let layer = |_| Tensor::zeros((1, config.cached_width()), DType::F32, &device);
        let cache = config.windows.iter().map(layer).collect::<Result<_, _>>()?;
        Ok(Self { device, config: config.clone(), cache })
    }

    /// Takes `count` heads from `first` on, normalises them by any `norm`, and turns them to any `places`.
    fn rotated(
        &self,
        heads: &Tensor,
        first: usize,
        count: usize,
        norm: Option<&Tensor>,
        places: Option<&Places>,
    ) -> Result<Tensor> {
        let mut heads = heads.narrow(1, first, count)?.contiguous()?;
        if let Some(norm) = norm {
            heads = self.norm(&heads, norm)?;
        }
        let Some(places) = places else { return Ok(heads) };
        Ok(rope_thd(&heads.unsqueeze(0)?, &places.cosines, &places.sines)?.squeeze(0)?)
    }
}

impl Ops for Gpu {
    type Vector = Tensor;
    type Matrix = Matrix;
    type Places = Places;
    type Sight = Option<PaddedSight>;

    fn device(&self) -> &Device {
        &self.device
    }

    fn group_rows(&self) -> usize {
        GROUP_ROWS
    }

    fn vector(&self, stored: &Stored) -> Result<Tensor> {
        Ok(stored.tensor(&self.device)?.to_dtype(DType::F32)?)
    }

    fn stacked(&self, parts: &[Projection]) -> Result<Matrix> {
        let weights = parts.iter().map(|part| part.weight.tensor(&self.device)).collect::<Result<Vec<_>>>()?;
        let biases: Option<Result<Vec<_>>> = parts.iter().map(|part| Some(self.vector(part.bias.as_ref()?))).collect();
        let bias = biases.transpose()?.map(|biases| Tensor::cat(&biases, 0)).transpose()?;
        Ok(Matrix { weight: Tensor::cat(&weights, 0)?, bias })
    }

    fn gated(&self, gate: Projection, up: Projection) -> Result<Matrix> {
        self.stacked(&[gate, up])
    }

    fn places(&mut self, block: &Block<'_>) -> Result<Places> {
        for layer in &mut self.cache {
            let slots = layer.dim(0)?;
            if slots < block.tree.extent() {
                *layer = layer.pad_with_zeros(0, 0, block.tree.extent().next_multiple_of(1024) - slots)?;
            }
        }
        let rows = block.slots.len();
        let (cosines, sines) = block.rotations(&self.config.frequencies);
        let table = |values| Tensor::from_vec(values, (rows, self.config.head_size / 2), &self.device);
        let slots = Tensor::from_slice(&block.slots, (rows, 1), &self.device)?;
        let slots = slots.broadcast_as((rows, self.config.cached_width()))?.contiguous()?;
        Ok(Places { slots, cosines: table(cosines)?, sines: table(sines)? })
    }

    fn sight(&self, sight: Sight) -> Result<Option<PaddedSight>> {
        let Some(width) = sight.iter().map(|group| group.keys.len()).max() else { return Ok(None) };
        let (mut queries, mut keys, mut mask) = (Vec::new(), Vec::new(), Vec::new());
        for group in &sight {
            keys.extend((0..width).map(|at| group.keys.get(at).unwrap_or(&group.keys[0]).slot));
            // Spare rows repeat the last one, and are dropped afterwards.
            for row in (0..GROUP_ROWS).map(|row| row.min(group.rows.len() - 1)) {
                queries.push(group.rows[row]);
                let sees = |at: usize| group.keys.get(at).is_some_and(|key| key.seen_by >> row & 1 == 1);
                mask.extend((0..width).map(|at| if sees(at) { 0.0 } else { f32::NEG_INFINITY }));
            }
        }
        Ok(Some(PaddedSight {
            rows: sight.iter().map(|group| group.rows.len()).sum(),
            queries: Tensor::new(queries, &self.device)?,
            keys: Tensor::new(keys, &self.device)?,
            mask: Tensor::from_vec(mask, (sight.len(), 1, GROUP_ROWS, width), &self.device)?,
        }))
    }

    fn embed(&self, table: &Matrix, tokens: &[u32]) -> Result<Tensor> {
        Ok(table.weight.index_select(&Tensor::new(tokens, &self.device)?, 0)?.to_dtype(DType::F32)?)
    }

    fn norm(&self, input: &Tensor, weight: &Tensor) -> Result<Tensor> {
        Ok(rms_norm(input, weight, self.config.norm_epsilon)?)
    }

    fn project(&self, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        let product = input.matmul(&matrix.weight.to_dtype(DType::F32)?.t()?)?;
        Ok(match &matrix.bias {
            Some(bias) => product.broadcast_add(bias)?,
            None => product,
        })
    }

    fn add_projection(&self, residual: Tensor, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        Ok((residual + self.project(input, matrix)?)?)
    }

    fn swiglu(&self, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        Ok(candle_nn::ops::swiglu(&self.project(input, matrix)?)?)
    }

    fn attend(
        &mut self,
        layer: usize,
        qkv: &Tensor,
        norms: Option<&HeadNorms<Tensor>>,
        places: &Places,
        sight: &Option<PaddedSight>,
    ) -> Result<Tensor> {
        let &Config { heads, kv_heads, head_size, .. } = &self.config;
        let qkv = qkv.reshape(((), heads + 2 * kv_heads, head_size))?;
        let rotary = self.config.rotary[layer].then_some(places);
        let keys = self.rotated(&qkv, heads, kv_heads, norms.map(|norms| &norms.key), rotary)?;
        let entries = Tensor::cat(&[keys, qkv.narrow(1, heads + kv_heads, kv_heads)?.contiguous()?], 1)?;
        self.cache[layer].scatter_set(&places.slots, &entries.flatten_from(1)?, 0)?;
        let Some(sight) = sight else { return Ok(Tensor::zeros((0, heads * head_size), DType::F32, &Device::Cpu)?) };

        let (groups, _, _, width) = sight.mask.dims4()?;
        let queries = self.rotated(&qkv, 0, heads, norms.map(|norms| &norms.query), rotary)?;
        let queries = (queries.index_select(&sight.queries, 0)? / (head_size as f64).sqrt())?;
        let queries = queries.reshape((groups, GROUP_ROWS, heads, head_size))?.transpose(1, 2)?;
        let entries = self.cache[layer].index_select(&sight.keys, 0)?;
        let entries = entries.reshape((groups, width, 2 * kv_heads, head_size))?.transpose(1, 2)?;
        let half = |first| entries.narrow(1, first, kv_heads)?.contiguous();
        // Heads that share a key are stacked as further rows of its product.
        let scores = queries.reshape((groups, kv_heads, (), head_size))?.matmul(&half(0)?.t()?)?;
        let weights =
            softmax_last_dim(&scores.reshape((groups, heads, GROUP_ROWS, width))?.broadcast_add(&sight.mask)?)?;
        let mixed = weights.reshape((groups, kv_heads, (), width))?.matmul(&half(kv_heads)?)?;
        let mixed = mixed.reshape((groups, heads, GROUP_ROWS, head_size))?.transpose(1, 2)?;
        Ok(mixed.reshape(((), heads * head_size))?.narrow(0, 0, sight.rows)?)
    }
}
