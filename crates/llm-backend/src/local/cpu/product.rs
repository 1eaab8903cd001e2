//! Splits a matrix product over the threads, panel by panel, for any [`Kernel`].
#![expect(unsafe_code, reason = "threads write interleaved columns of one output, which slices cannot express")]

use std::marker::PhantomData;

use candle_core::WithDType;
use rayon::prelude::*;

use super::math::vectorised;
use super::matrix::{Matrix, PANEL};

/// Work is dealt out in multiples of this many rows, which is the height of the kernels' tiles.
pub(super) const TILE_ROWS: usize = 6;

/// Several shares each, so that a thread that falls behind can be helped.
const SHARES_PER_THREAD: usize = 8;

/// One row's sums over one panel.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(in crate::local) struct Sums(pub [f32; PANEL]);

/// A way to multiply rows by a panel, accumulating in f32.
pub(in crate::local) trait Kernel: Copy + Send + Sync {
    /// The type of the rows.
    type Operand: WithDType + Default;

    fn operand(value: f32) -> Self::Operand;

    /// Sets `sums` to the products of as many `rows` with a panel. `scratch` is kept between calls.
    fn multiply(
        self,
        rows: &[Self::Operand],
        matrix: &Matrix,
        panel: usize,
        sums: &mut [Sums],
        scratch: &mut Vec<Sums>,
    );
}

/// Multiplies `input` by `matrix`, and has `finish` turn each row's sums over a panel into up to `WIDTH` outputs.
pub(super) fn product<K: Kernel, T: Send, const WIDTH: usize>(
    kernel: K,
    input: &[K::Operand],
    matrix: &Matrix,
    output: &mut [T],
    finish: impl Fn(&[f32; PANEL], &mut [T]) + Sync,
) {
    let rows = input.len() / matrix.inputs;
    assert!(output.len() == rows * matrix.outputs && matrix.panels() == matrix.outputs.div_ceil(WIDTH));
    let output = Shared(output.as_mut_ptr(), PhantomData);
    // A unit is one tile of rows against one panel. A share is a run of units, panel by panel.
    let tiles = rows.div_ceil(TILE_ROWS);
    let units = matrix.panels() * tiles;
    let shares = (rayon::current_num_threads() * SHARES_PER_THREAD).min(units);
    let buffers = || (vec![Sums([0.0; PANEL]); rows], Vec::new());
    (0..shares).into_par_iter().for_each_init(buffers, |(sums, scratch), share| {
        let (start, end) = (share * units / shares, (share + 1) * units / shares);
        for panel in start / tiles..end.div_ceil(tiles) {
            let first = start.saturating_sub(panel * tiles) * TILE_ROWS;
            let last = ((end - panel * tiles) * TILE_ROWS).min(rows);
            let sums = &mut sums[..last - first];
            kernel.multiply(&input[first * matrix.inputs..last * matrix.inputs], matrix, panel, sums, scratch);
            let width = WIDTH.min(matrix.outputs - panel * WIDTH);
            vectorised(
                #[inline(always)]
                || {
                    for (row, Sums(sums)) in (first..).zip(sums) {
                        if let Some(bias) = &matrix.bias {
                            sums.iter_mut().zip(&bias[panel]).for_each(|(sum, bias)| *sum += bias);
                        }
                        // SAFETY: the row and columns lie inside the output, by the assertion above. Shares hold
                        // disjoint units, so no other thread has this row of this panel.
                        let cells = unsafe { output.cells(row * matrix.outputs + panel * WIDTH, width) };
                        // The first arm has a length that the compiler knows.
                        match cells.first_chunk_mut::<WIDTH>() {
                            Some(whole) => finish(sums, whole),
                            None => finish(sums, cells),
                        }
                    }
                },
            );
        }
    });
}

struct Shared<'a, T>(*mut T, PhantomData<&'a mut [T]>);

// SAFETY: threads reach the values only through `cells`, whose callers keep to disjoint ranges.
unsafe impl<T: Send> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    /// # Safety
    /// The range must lie inside the slice, and nothing else may refer to it meanwhile.
    #[inline(always)]
    unsafe fn cells(&self, start: usize, length: usize) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.0.add(start), length) }
    }
}
