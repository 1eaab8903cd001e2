//! Whether kernels share one shape once each is shifted by its threshold.

use serde::Serialize;

use crate::{Crossing, Curve};

/// The spacing of the offsets at which curves are compared, in peers.
const STEP: f64 = 0.5;

/// The mean of several curves, each shifted by its own threshold, and how closely they follow it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MasterCurve {
    /// The mean probability at each offset from the threshold that two or more curves reach.
    pub points: Vec<(f64, f64)>,
    /// The curves that cross one half exactly once. No other has a threshold to shift by.
    pub curves: usize,
    /// The curves left out.
    pub excluded: usize,
    /// The standard deviation between curves at the same offset, pooled over offsets.
    pub scatter: f64,
    /// The same before shifting.
    pub scatter_unshifted: f64,
    /// The share of the variance between curves that shifting removes: 1 for a perfect collapse, and negative if
    /// shifting drives them apart. It is `None` if they did not differ.
    pub collapse: Option<f64>,
}

impl MasterCurve {
    /// Collapses the curves, or gives `None` unless two of them cross one half exactly once.
    pub fn fit<'a>(curves: impl IntoIterator<Item = &'a Curve>) -> Option<Self> {
        let (mut shifted, mut excluded) = (Vec::new(), 0);
        for curve in curves {
            match curve.threshold().crossing() {
                Crossing::At(threshold) => shifted.push((curve.estimates(), threshold)),
                _ => excluded += 1,
            }
        }
        let (points, variance) = overlay(&shifted)?;
        let unshifted: Vec<_> = shifted.iter().map(|(curve, _)| (curve.clone(), 0.0)).collect();
        let (_, variance_unshifted) = overlay(&unshifted)?;
        Some(Self {
            points,
            curves: shifted.len(),
            excluded,
            scatter: variance.sqrt(),
            scatter_unshifted: variance_unshifted.sqrt(),
            collapse: (variance_unshifted > 1e-18).then(|| 1.0 - variance / variance_unshifted),
        })
    }
}

/// The mean of curves with the given origins, and the pooled variance about it.
fn overlay(curves: &[(Vec<f64>, f64)]) -> Option<(Vec<(f64, f64)>, f64)> {
    let reach = (curves.iter().map(|(curve, _)| curve.len()).max()? as f64 / STEP) as i32;
    let (mut points, mut squares, mut freedom) = (Vec::new(), 0.0, 0);
    for offset in (-reach..=reach).map(|step| f64::from(step) * STEP) {
        let values: Vec<_> = curves.iter().filter_map(|(curve, origin)| interpolate(curve, origin + offset)).collect();
        if let Some(mean) = study_stats::mean(&values).filter(|_| values.len() > 1) {
            points.push((offset, mean));
            squares += values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
            freedom += values.len() - 1;
        }
    }
    (freedom > 0).then(|| (points, squares / freedom as f64))
}

fn interpolate(curve: &[f64], count: f64) -> Option<f64> {
    let last = curve.len() - 1;
    (0.0..=last as f64).contains(&count).then(|| {
        let below = (count as usize).min(last - 1);
        curve[below] + (count - below as f64) * (curve[below + 1] - curve[below])
    })
}
