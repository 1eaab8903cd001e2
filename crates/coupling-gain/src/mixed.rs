//! The mean of a measure over the classes of a mixed population.

use crate::probe::across_wordings;
use crate::{Gamma, Measurement};

impl Measurement {
    /// The weighted mean of several classes' measurements, wording by wording. One class's is its own.
    ///
    /// A mean holds no observations, and has no value in a wording in which any class has none.
    pub fn mean<'a>(classes: impl IntoIterator<Item = (f64, &'a Self)>) -> Option<Self> {
        let classes = Vec::from_iter(classes);
        let (first, total) = (classes.first()?.1, classes.iter().map(|(weight, _)| weight).sum::<f64>());
        if classes.len() == 1 {
            return Some(first.clone());
        }
        let mean = |wording: usize| {
            classes.iter().map(|(weight, it)| Some((*it.by_wording.get(wording)?)? * weight / total)).sum()
        };
        let by_wording: Vec<Option<f64>> = (0..first.by_wording.len()).map(mean).collect();
        let refusals = opinion_dynamics::Refusals {
            unreadable: classes.iter().map(|(_, it)| it.refusals.unreadable).sum(),
            selective: classes.iter().find_map(|(_, it)| it.refusals.selective),
        };
        Some(Self {
            value: across_wordings(by_wording.iter().copied()),
            by_wording,
            refusals,
            observations: Vec::new(),
        })
    }
}

impl Gamma {
    /// The [weighted mean](Measurement::mean) of several classes' couplings in one sweep.
    pub fn mean<'a>(classes: impl IntoIterator<Item = (f64, &'a Self)>) -> Option<Self> {
        let classes = Vec::from_iter(classes);
        let first = classes.first()?.1;
        if classes.len() == 1 {
            return Some(first.clone());
        }
        let slope = Measurement::mean(classes.iter().map(|(weight, gamma)| (*weight, &gamma.slope)))?;
        Some(Self { slope, r_squared: None, sweep_bootstrap: None, wording_range: None, ..*first })
    }
}
