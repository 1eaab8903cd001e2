//! A quantity that was measured repeatedly, and its means and paired differences over several conditions.

use std::collections::BTreeMap;

use crate::{Estimate, Seed, mean, mean_interval};

/// One value for each repeat, such as a run. A missing one is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Repeats {
    /// The values, in an order that pairs them with those of another condition under the same seed.
    pub values: Vec<f64>,
    /// How many variants, such as wordings, the repeats took in turn. With 1, they are independent.
    pub variants: usize,
}

impl Repeats {
    /// Repeats that took `variants` in turn.
    pub fn new(values: impl IntoIterator<Item: Into<Option<f64>>>, variants: usize) -> Self {
        Self {
            values: values.into_iter().map(|value| value.into().unwrap_or(f64::NAN)).collect(),
            variants: variants.max(1),
        }
    }

    /// One repeat of each variant.
    pub fn of_variants(values: impl IntoIterator<Item: Into<Option<f64>>>) -> Self {
        let Self { values, .. } = Self::new(values, 1);
        Self { variants: values.len().max(1), values }
    }

    /// The difference in each repeat that both have. Unlike variants cannot be paired.
    pub fn minus(&self, other: &Self) -> Option<Self> {
        let differences = self.values.iter().zip(&other.values).map(|(ours, theirs)| ours - theirs);
        (self.variants == other.variants).then(|| Self::new(differences, self.variants))
    }

    /// The mean over conditions, each with the seed that it ran under, and its t interval.
    ///
    /// What conditions share is averaged before it counts as one observation: a variant under any seed or, without
    /// variants, a repeat under one seed. With a single observation, or unlike variants, the ends are NaN.
    pub fn pooled<'a>(conditions: impl IntoIterator<Item = (Seed, &'a Self)>) -> Option<Estimate> {
        let (mut observations, mut variants) = (BTreeMap::<_, Vec<f64>>::new(), Vec::new());
        for (seed, repeats) in conditions {
            variants.push(repeats.variants);
            for (at, &value) in repeats.values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
                let shared =
                    if repeats.variants > 1 { (None, at % repeats.variants) } else { (Some(seed.value()), at) };
                observations.entry(shared).or_default().push(value);
            }
        }
        let centre = mean(&observations.values().flatten().copied().collect::<Vec<_>>())?;
        let interval = mean_interval(&observations.values().filter_map(|values| mean(values)).collect::<Vec<_>>());
        let interval = interval.ok().filter(|_| variants.iter().all(|count| *count == variants[0]));
        Some(Estimate::plus_or_minus(centre, interval.map_or(f64::NAN, |it| it.half_width())))
    }
}
