//! bf16 products with f32 accumulation, through AVX-512's `vdpbf16ps`.
//!
//! Each sum runs over its inputs in order, so it does not depend on the other rows or on the threads.
#![expect(unsafe_code, reason = "the instructions are found at run time, and bounds checks would halve the speed")]

use std::arch::x86_64::{__m512, __m512bh, _MM_HINT_T1, _mm_prefetch, _mm512_dpbf16_ps, _mm512_set1_epi32};
use std::mem::transmute;

use half::bf16;

use super::matrix::{Line, Matrix, PANEL};
use super::product::{Buffers, Kernel, Sums, TILE_ROWS, rows_of};

/// The lines of a panel that are multiplied at a time. They and the next lot fit in the second-level cache.
const LINES_AT_ONCE: usize = 640;

/// Proof that the processor has the instructions.
#[derive(Clone, Copy)]
pub(in crate::local) struct Bf16Kernel(());

impl Bf16Kernel {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512bf16")).then_some(Self(()))
    }
}

impl Kernel for Bf16Kernel {
    type Operand = bf16;

    /// Rounds half to even without a branch, so that it vectorises.
    #[inline(always)]
    fn operand(value: f32) -> bf16 {
        let bits = value.to_bits();
        bf16::from_bits((bits.wrapping_add(0x7FFF + (bits >> 16 & 1)) >> 16) as u16)
    }

    fn multiply(
        self,
        rows: &[bf16],
        matrix: &Matrix,
        panel: usize,
        buffers: &mut Buffers,
        mut finished: impl FnMut(usize, &mut [Sums]),
    ) {
        let sums = rows_of(&mut buffers.sums, rows.len() / matrix.inputs);
        let panel = matrix.panel(panel);
        let lot = panel.len().div_ceil(panel.len().div_ceil(LINES_AT_ONCE));
        // The tiles share the fetching of the next lot from memory.
        let step = size_of::<Line>().div_ceil(sums.len().div_ceil(TILE_ROWS)).min(64);
        for (index, lines) in panel.chunks(lot).enumerate() {
            for (tile, sums) in sums.chunks_mut(TILE_ROWS).enumerate() {
                let work = Tile {
                    rows: &rows[tile * TILE_ROWS * matrix.inputs + 2 * index * lot..],
                    stride: matrix.inputs,
                    lines,
                    continues: index > 0,
                    upcoming: lines.as_ptr_range().end.cast::<i8>().wrapping_add(tile * step * lines.len()),
                    step,
                };
                // SAFETY: `self` exists only where the processor has the instructions.
                unsafe {
                    match sums.len() {
                        1 => work.run::<1>(sums),
                        2 => work.run::<2>(sums),
                        3 => work.run::<3>(sums),
                        4 => work.run::<4>(sums),
                        5 => work.run::<5>(sums),
                        _ => work.run::<TILE_ROWS>(sums),
                    }
                }
                // Tile by tile, the writes that follow overlap with the next tile's arithmetic.
                if (index + 1) * lot >= panel.len() {
                    finished(tile * TILE_ROWS, sums);
                }
            }
        }
    }
}

struct Tile<'a> {
    rows: &'a [bf16],
    stride: usize,
    lines: &'a [Line],
    /// Whether the sums already hold earlier lines.
    continues: bool,
    /// Prefetched, `step` bytes further for each line. It is never read, so it may lie past the matrix.
    upcoming: *const i8,
    step: usize,
}

impl Tile<'_> {
    /// Six rows by four vectors of sums leave just enough registers for a line and one pair of inputs.
    #[target_feature(enable = "avx512f,avx512bf16")]
    fn run<const ROWS: usize>(&self, sums: &mut [Sums]) {
        assert!(sums.len() == ROWS && self.rows.len() >= (ROWS - 1) * self.stride + 2 * self.lines.len());
        let start = |row: usize| if self.continues { sums[row].0 } else { [0.0; PANEL] };
        let mut totals: [[__m512; 4]; ROWS] = std::array::from_fn(|row| pulp::cast(start(row)));
        let mut upcoming = self.upcoming;
        for (at, line) in self.lines.iter().enumerate() {
            _mm_prefetch::<_MM_HINT_T1>(upcoming);
            upcoming = upcoming.wrapping_add(self.step);
            // SAFETY: both types are 256 bytes, and any bits are valid in either.
            let weights = unsafe { transmute::<Line, [__m512bh; 4]>(*line) };
            for (row, totals) in totals.iter_mut().enumerate() {
                // SAFETY: the assertion above covers this pair of inputs, and any bits are a valid vector.
                let pair: __m512bh = unsafe {
                    let pair = self.rows.as_ptr().add(row * self.stride + 2 * at).cast::<i32>().read_unaligned();
                    transmute(_mm512_set1_epi32(pair))
                };
                for (total, weights) in totals.iter_mut().zip(weights) {
                    *total = _mm512_dpbf16_ps(*total, pair, weights);
                }
            }
        }
        for (sums, totals) in sums.iter_mut().zip(totals) {
            sums.0 = pulp::cast(totals);
        }
    }
}
