//! The decoder's steps on the processor, each fused into one pass over its rows.

mod attention;
mod custom_op;
#[cfg(target_arch = "x86_64")]
mod kernel_bf16;
mod kernel_f32;
pub(super) mod math;
mod matrix;
mod memory;
mod product;

use candle_core::{DType, Device, Tensor, WithDType};
use rayon::prelude::*;

use self::attention::{Attention, Cache, Places};
pub(super) use self::custom_op::with_values;
use self::custom_op::{map_values, update_values};
#[cfg(target_arch = "x86_64")]
pub(super) use self::kernel_bf16::Bf16Kernel;
pub(super) use self::kernel_f32::F32Kernel;
use self::matrix::{Matrix, PANEL};
use self::product::{Kernel, add_product, product};
use super::block::{Block, Sight};
use super::decoder::{HeadNorms, Ops, Projection};
use super::error::Result;
use super::files::{Config, Stored};

/// The f32 lanes in the widest vector.
const WIDEST_LANES: usize = 16;

pub(super) struct Cpu<K> {
    kernel: K,
    config: Config,
    cache: Cache,
}

impl<K: Kernel> Cpu<K> {
    pub fn new(kernel: K, config: &Config) -> Self {
        Self { kernel, config: config.clone(), cache: Cache::default() }
    }

    /// Weights are kept in bf16, unless that would round them for a kernel that does not.
    fn weight_type(parts: &[Projection]) -> DType {
        if parts.iter().all(|part| part.weight.dtype == DType::BF16) { DType::BF16 } else { K::Operand::DTYPE }
    }
}

impl<K: Kernel> Ops for Cpu<K> {
    type Vector = Vec<f32>;
    type Matrix = Matrix;
    type Places = Places;
    type Sight = Sight;

    fn device(&self) -> &Device {
        &Device::Cpu
    }

    fn group_rows(&self) -> usize {
        (WIDEST_LANES * self.config.kv_heads / self.config.heads).max(1)
    }

    fn vector(&self, stored: &Stored) -> Result<Vec<f32>> {
        stored.values()
    }

    fn stacked(&self, parts: &[Projection]) -> Result<Matrix> {
        Matrix::stacked(parts, Self::weight_type(parts))
    }

    fn gated(&self, gate: Projection, up: Projection) -> Result<Matrix> {
        let parts = [gate, up];
        Matrix::gated(&parts, Self::weight_type(&parts))
    }

    fn places(&mut self, block: &Block<'_>) -> Result<Places> {
        self.cache.places(&self.config, block)
    }

    fn sight(&self, sight: Sight) -> Result<Sight> {
        Ok(sight)
    }

    fn embed(&self, table: &Matrix, tokens: &[u32]) -> Result<Tensor> {
        let mut rows = vec![0.0; tokens.len() * table.inputs];
        rows.par_chunks_mut(table.inputs).zip(tokens).for_each(|(row, &token)| table.copy_row(token as usize, row));
        Ok(Tensor::from_vec(rows, (tokens.len(), table.inputs), &Device::Cpu)?)
    }

    fn norm(&self, input: &Tensor, weight: &Vec<f32>) -> Result<Tensor> {
        let epsilon = self.config.norm_epsilon;
        map_values(input, weight.len(), |input: &[f32]| {
            let mut output = vec![K::operand(0.0); input.len()];
            let rows = output.par_chunks_mut(weight.len()).zip(input.par_chunks(weight.len()));
            rows.with_min_len(16).for_each(|(output, row)| {
                math::vectorised(
                    #[inline(always)]
                    || {
                        let scale = math::rms_scale(row, epsilon);
                        for ((cell, value), weight) in output.iter_mut().zip(row).zip(weight) {
                            *cell = K::operand(value * scale * weight);
                        }
                    },
                );
            });
            output
        })
    }

    fn project(&self, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        map_values(input, matrix.outputs, |input| product(self.kernel, input, matrix, |sums| *sums))
    }

    fn add_projection(&self, residual: Tensor, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        with_values(input, |input| update_values(&residual, |total| add_product(self.kernel, input, matrix, total)))??;
        Ok(residual)
    }

    fn swiglu(&self, input: &Tensor, matrix: &Matrix) -> Result<Tensor> {
        map_values(input, matrix.outputs, |input| {
            product(
                self.kernel,
                input,
                matrix,
                #[inline(always)]
                |sums| {
                    let (gates, values) = sums.split_at(PANEL / 2);
                    let mut cells = [K::operand(0.0); PANEL / 2];
                    for ((cell, &gate), value) in cells.iter_mut().zip(gates).zip(values) {
                        *cell = K::operand(gate / (1.0 + math::exp(-gate)) * value);
                    }
                    cells
                },
            )
        })
    }

    fn attend(
        &mut self,
        layer: usize,
        qkv: &Tensor,
        norms: Option<&HeadNorms<Vec<f32>>>,
        places: &Places,
        sight: &Sight,
    ) -> Result<Tensor> {
        let Self { config, cache, .. } = self;
        let output = with_values(qkv, |qkv| {
            let attention = Attention { config, layer, qkv, norms, places };
            attention.store(cache);
            attention.attend::<K>(cache, sight)
        })?;
        let width = config.heads * config.head_size;
        let rows = output.len() / width;
        Ok(Tensor::from_vec(output, (rows, width), &Device::Cpu)?)
    }
}
