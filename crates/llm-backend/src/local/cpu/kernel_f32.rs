//! f32 products through the `gemm` crate, widening a few lines of bf16 weights at a time.
#![expect(unsafe_code, reason = "gemm's interface takes raw pointers")]

use candle_core::DType;

use super::math::vectorised;
use super::matrix::{Line, Matrix, PANEL, widen};
use super::product::{Buffers, Kernel, Sums, rows_of};

/// The lines that are multiplied at a time, which stay in the second-level cache once widened.
const LINES_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
pub(in crate::local) struct F32Kernel;

impl Kernel for F32Kernel {
    type Operand = f32;

    #[inline(always)]
    fn operand(value: f32) -> f32 {
        value
    }

    fn multiply(
        self,
        rows: &[f32],
        matrix: &Matrix,
        panel: usize,
        buffers: &mut Buffers,
        mut finished: impl FnMut(usize, &mut [Sums]),
    ) {
        let sums = rows_of(&mut buffers.sums, rows.len() / matrix.inputs);
        let mut done = 0;
        for lines in matrix.panel(panel).chunks(LINES_AT_ONCE) {
            let (weights, depth) = if matrix.dtype == DType::BF16 {
                let widened = rows_of(&mut buffers.widened, 2 * lines.len());
                widen_lines(lines, widened);
                (widened.as_ptr().cast::<f32>(), 2 * lines.len())
            } else {
                (lines.as_ptr().cast::<f32>(), lines.len())
            };
            // SAFETY: `sums` and `weights` are row-major with `PANEL` columns, and have `sums.len()` and `depth` rows.
            // A panel spans `matrix.inputs` inputs, so `done + depth` stays within each of `rows`.
            unsafe {
                let (output, input) = (sums.as_mut_ptr().cast::<f32>(), rows.as_ptr().add(done));
                let (width, stride) = (PANEL as isize, matrix.inputs as isize);
                #[rustfmt::skip]
                gemm::gemm(
                    sums.len(), PANEL, depth,
                    output, 1, width, done > 0,
                    input, 1, stride,
                    weights, 1, width,
                    1.0, 1.0, false, false, false, gemm::Parallelism::None,
                );
            }
            done += depth;
        }
        finished(0, sums);
    }
}

fn widen_lines(lines: &[Line], into: &mut [Sums]) {
    vectorised(
        #[inline(always)]
        || {
            for (line, [even, odd]) in lines.iter().zip(into.as_chunks_mut().0) {
                for (column, &word) in line.iter().enumerate() {
                    [even.0[column], odd.0[column]] = widen(word);
                }
            }
        },
    );
}
