//! Splits a matrix product over the threads, panel by panel, for any [`Kernel`].
#![expect(unsafe_code, reason = "threads write interleaved columns of one output, which slices cannot express")]

use std::cell::Cell;
use std::marker::PhantomData;

use candle_core::WithDType;
use rayon::prelude::*;

use super::math::vectorised;
use super::matrix::{Matrix, PANEL};

/// Work is dealt out in multiples of this many rows, which is the height of the kernels' tiles.
pub(super) const TILE_ROWS: usize = 6;

/// Several shares each, so that a thread that falls behind can be helped.
const SHARES_PER_THREAD: usize = 16;

thread_local! {
    static BUFFERS: Cell<Buffers> = Cell::default();
}

/// A thread's working space, kept between products so that it stays in the thread's cache.
#[derive(Default)]
pub(in crate::local) struct Buffers {
    pub(super) sums: Vec<Sums>,
    pub(super) widened: Vec<Sums>,
}

/// The first `rows` of a buffer, which grows if it must.
pub(super) fn rows_of(buffer: &mut Vec<Sums>, rows: usize) -> &mut [Sums] {
    buffer.resize(buffer.len().max(rows), Sums([0.0; PANEL]));
    &mut buffer[..rows]
}

/// One row's sums over one panel.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(in crate::local) struct Sums(pub [f32; PANEL]);

/// A way to multiply rows by a panel, accumulating in f32.
pub(in crate::local) trait Kernel: Copy + Send + Sync {
    /// The type of the rows.
    type Operand: WithDType;

    fn operand(value: f32) -> Self::Operand;

    /// Multiplies `rows` by a panel. It hands each row's sums to `finished` once, in runs that it numbers by their
    /// first row.
    fn multiply(
        self,
        rows: &[Self::Operand],
        matrix: &Matrix,
        panel: usize,
        buffers: &mut Buffers,
        finished: impl FnMut(usize, &mut [Sums]),
    );
}

/// Multiplies `input` by `matrix`, with `finish` turning each row's sums over a panel into `WIDTH` outputs.
pub(super) fn product<K: Kernel, T: Copy + Send, const WIDTH: usize>(
    kernel: K,
    input: &[K::Operand],
    matrix: &Matrix,
    finish: impl Fn(&[f32; PANEL]) -> [T; WIDTH] + Sync,
) -> Vec<T> {
    // Zeroing the output first would cost a few per cent, as one thread would do it while the rest wait.
    let length = input.len() / matrix.inputs * matrix.outputs;
    let mut output = Vec::with_capacity(length);
    for_each_cells::<K, _, WIDTH>(
        kernel,
        input,
        matrix,
        &mut output.spare_capacity_mut()[..length],
        #[inline(always)]
        |sums, cells| {
            cells.write_copy_of_slice(&finish(sums)[..cells.len()]);
        },
    );
    // SAFETY: every cell belongs to one row and one panel, and so was written above.
    unsafe { output.set_len(length) };
    output
}

/// Adds the product of `input` and `matrix` to `total`.
pub(super) fn add_product<K: Kernel>(kernel: K, input: &[K::Operand], matrix: &Matrix, total: &mut [f32]) {
    for_each_cells::<K, _, PANEL>(
        kernel,
        input,
        matrix,
        total,
        #[inline(always)]
        |sums, cells| cells.iter_mut().zip(sums).for_each(|(cell, sum)| *cell += sum),
    );
}

/// Shows `visit` each row's sums over each panel, with the cells of `output`, at most `WIDTH`, that they belong to.
fn for_each_cells<K: Kernel, T: Send, const WIDTH: usize>(
    kernel: K,
    input: &[K::Operand],
    matrix: &Matrix,
    output: &mut [T],
    visit: impl Fn(&[f32; PANEL], &mut [T]) + Sync,
) {
    let rows = input.len() / matrix.inputs;
    assert!(output.len() == rows * matrix.outputs && matrix.panels() == matrix.outputs.div_ceil(WIDTH));
    let output = Shared(output.as_mut_ptr(), PhantomData);
    // A unit is one tile of rows against one panel. A share is a run of units, panel by panel.
    let tiles = rows.div_ceil(TILE_ROWS);
    let units = matrix.panels() * tiles;
    let shares = (rayon::current_num_threads() * SHARES_PER_THREAD).min(units);
    (0..shares).into_par_iter().with_max_len(1).for_each(|share| {
        let mut buffers = BUFFERS.take();
        let (start, end) = (share * units / shares, (share + 1) * units / shares);
        for panel in start / tiles..end.div_ceil(tiles) {
            let first = start.saturating_sub(panel * tiles) * TILE_ROWS;
            let last = ((end - panel * tiles) * TILE_ROWS).min(rows);
            let width = WIDTH.min(matrix.outputs - panel * WIDTH);
            let input = &input[first * matrix.inputs..last * matrix.inputs];
            kernel.multiply(input, matrix, panel, &mut buffers, |offset, sums| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, Sums(sums)) in (first + offset..last).zip(sums) {
                            if let Some(bias) = &matrix.bias {
                                sums.iter_mut().zip(&bias[panel]).for_each(|(sum, bias)| *sum += bias);
                            }
                            // SAFETY: the row and columns lie inside the output, by the assertion above. Shares hold
                            // disjoint units, so no other thread has this row of this panel.
                            let cells = unsafe { output.cells(row * matrix.outputs + panel * WIDTH, width) };
                            // The first arm has a length that the compiler knows.
                            match cells.first_chunk_mut::<WIDTH>() {
                                Some(whole) => visit(sums, whole),
                                None => visit(sums, cells),
                            }
                        }
                    },
                );
            });
        }
        BUFFERS.set(buffers);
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
