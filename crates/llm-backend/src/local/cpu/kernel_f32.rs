//! f32 products through the `gemm` crate, widening a few lines of bf16 weights at a time.
#![expect(unsafe_code, reason = "gemm's interface takes raw pointers")]

use candle_core::DType;

use super::math::vectorised;
use super::matrix::{Line, Matrix, PANEL, widen};
use super::product::{Kernel, Sums};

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

    fn multiply(self, rows: &[f32], matrix: &Matrix, panel: usize, sums: &mut [Sums], scratch: &mut Vec<Sums>) {
        assert_eq!(rows.len(), sums.len() * matrix.inputs);
        let mut done = 0;
        for lines in matrix.panel(panel).chunks(LINES_AT_ONCE) {
            let (weights, depth) = if matrix.dtype == DType::BF16 {
                widen_lines(lines, scratch);
                (scratch.as_ptr().cast::<f32>(), 2 * lines.len())
            } else {
                (lines.as_ptr().cast::<f32>(), lines.len())
            };
            // SAFETY: `sums` and `weights` are row-major with `PANEL` columns, and have `sums.len()` and `depth` rows.
            // A panel spans `matrix.inputs` inputs, so `done + depth` stays within each of the rows asserted above.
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
    }
}

fn widen_lines(lines: &[Line], into: &mut Vec<Sums>) {
    into.resize(2 * LINES_AT_ONCE, Sums([0.0; PANEL]));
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
