//! Experiments on opinions that need no model: classical dynamics, and the validity test on recorded runs.

mod classical;
mod diagnosis;
pub(crate) mod verdict;

pub use classical::{Classical, ClassicalRule};
pub use diagnosis::LogDiagnosis;

/// The most points drawn in one series. Tables keep them all.
const MAX_POINTS: usize = 1000;

/// Evenly spaced items, few enough to draw.
fn thinned<I: ExactSizeIterator>(items: I) -> impl Iterator<Item = I::Item> {
    let stride = items.len().div_ceil(MAX_POINTS).max(1);
    items.step_by(stride)
}

/// The decimals that show a thousandth of `range`.
fn decimals(range: f64) -> usize {
    if range > 0.0 { (3.0 - range.log10().round()).clamp(0.0, 12.0) as usize } else { 1 }
}
