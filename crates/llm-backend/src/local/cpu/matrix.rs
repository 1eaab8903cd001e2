//! Weights packed once into the panels that the kernels stream through.

use candle_core::DType;
use rayon::prelude::*;

use super::memory::Buffer;
use crate::local::decoder::Projection;
use crate::local::error::Result;

/// The outputs in one panel.
pub(super) const PANEL: usize = 64;

/// One four-byte word for each output of a panel: the bf16 weights of two consecutive inputs, or one f32 weight.
pub(super) type Line = [u32; PANEL];

pub(in crate::local) struct Matrix {
    words: Buffer,
    pub(super) dtype: DType,
    pub(super) inputs: usize,
    /// The outputs of a product, after any gating.
    pub(super) outputs: usize,
    /// In the panels' order.
    pub(super) bias: Option<Vec<[f32; PANEL]>>,
}

impl Matrix {
    pub(super) fn stacked(parts: &[Projection], dtype: DType) -> Result<Self> {
        let rows = |(index, part): (usize, &Projection)| (0..part.weight.shape[0]).map(move |row| Some((index, row)));
        let order: Vec<_> = parts.iter().enumerate().flat_map(rows).collect();
        Self::pack(parts, dtype, &order, order.len())
    }

    /// Each panel holds half a panel of gates, then the values that they gate.
    pub(super) fn gated(parts: &[Projection; 2], dtype: DType) -> Result<Self> {
        const HALF: usize = PANEL / 2;
        let outputs = parts[0].weight.shape[0];
        let source = |column: usize| (column / HALF % 2, column / PANEL * HALF + column % HALF);
        let columns = 0..outputs.div_ceil(HALF) * PANEL;
        let order: Vec<_> = columns.map(|column| Some(source(column)).filter(|&(_, row)| row < outputs)).collect();
        Self::pack(parts, dtype, &order, outputs)
    }

    /// `order` gives the part and row behind each column of the panels. Columns without one are zero.
    fn pack(parts: &[Projection], dtype: DType, order: &[Option<(usize, usize)>], outputs: usize) -> Result<Self> {
        let inputs = parts[0].weight.shape[1];
        let depth = inputs * dtype.size_in_bytes() / 4;
        let sources = parts.iter().map(|part| part.weight.bytes_as(dtype)).collect::<Result<Vec<_>>>()?;
        let zeros = vec![[0; 4]; depth];
        let mut words = Buffer::zeroed(order.len().div_ceil(PANEL) * depth * size_of::<Line>())?;
        words.values_mut::<Line>().par_chunks_mut(depth).zip(order.par_chunks(PANEL)).for_each(|(panel, order)| {
            let row = |column: usize| match order.get(column) {
                Some(&Some((part, row))) => &sources[part].as_chunks::<4>().0[row * depth..][..depth],
                _ => zeros.as_slice(),
            };
            // Eight rows at a time stay in the nearest cache even when their addresses collide.
            for first in (0..PANEL).step_by(8) {
                let rows: [&[[u8; 4]]; 8] = std::array::from_fn(|offset| row(first + offset));
                for (at, line) in panel.iter_mut().enumerate() {
                    line[first..first + 8].copy_from_slice(&rows.map(|row| u32::from_le_bytes(row[at])));
                }
            }
        });
        let biases: Option<Result<Vec<_>>> = parts.iter().map(|part| Some(part.bias.as_ref()?.values())).collect();
        let bias = biases.transpose()?.map(|biases| {
            let of = |source: Option<&Option<(usize, usize)>>| {
                source.copied().flatten().map_or(0.0, |(part, row)| biases[part][row])
            };
            order.chunks(PANEL).map(|order| std::array::from_fn(|column| of(order.get(column)))).collect()
        });
        Ok(Self { words, dtype, inputs, outputs, bias })
    }

    /// The lines in one panel.
    pub(super) fn depth(&self) -> usize {
        self.inputs * self.dtype.size_in_bytes() / 4
    }

    pub(super) fn panels(&self) -> usize {
        self.words.values::<Line>().len() / self.depth()
    }

    pub(super) fn panel(&self, index: usize) -> &[Line] {
        &self.words.values()[index * self.depth()..][..self.depth()]
    }

    /// Copies the weights of one output of a stacked matrix, which is how a token's embedding is read.
    pub(super) fn copy_row(&self, output: usize, into: &mut [f32]) {
        let words = self.panel(output / PANEL).iter().map(|line| line[output % PANEL]);
        if self.dtype == DType::BF16 {
            into.as_chunks_mut().0.iter_mut().zip(words).for_each(|(pair, word)| *pair = widen(word));
        } else {
            into.iter_mut().zip(words).for_each(|(value, word)| *value = f32::from_bits(word));
        }
    }
}

/// The two bf16 values in a word.
#[inline(always)]
pub(super) fn widen(word: u32) -> [f32; 2] {
    [f32::from_bits(word << 16), f32::from_bits(word & 0xFFFF_0000)]
}
