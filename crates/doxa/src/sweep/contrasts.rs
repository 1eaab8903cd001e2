//! One result's mean in each condition of a sweep, and its paired differences between conditions.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use study_stats::{Estimate, Repeats, Seed};

use super::place::{Label, Place};

/// One result about one subject, over the whole sweep.
#[derive(Serialize)]
pub(super) struct Summary {
    pub model: Option<String>,
    pub measure: String,
    pub means: Vec<Mean>,
    pub contrasts: Vec<Contrast>,
}

/// The result in one condition, over its seeds.
#[derive(Serialize)]
pub(super) struct Mean {
    #[serde(serialize_with = "as_map")]
    pub settings: Vec<Label>,
    pub mean: Estimate,
}

/// What changing one key from its first value does.
#[derive(Serialize)]
pub(super) struct Contrast {
    pub key: String,
    pub from: Value,
    pub to: Value,
    /// The other keys' values, or none for the mean over them all.
    #[serde(serialize_with = "as_map")]
    pub settings: Vec<Label>,
    pub difference: Estimate,
}

pub(super) fn as_map<S: Serializer>(labels: &[Label], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().map(|(key, value)| (key, value)))
}

impl Summary {
    /// `first` is the sweep's first cell, and `cells` are those in which the result could be measured.
    pub fn new(model: Option<String>, measure: String, first: &Place, cells: &[(&Place, &Repeats)]) -> Self {
        let cells: Vec<_> = cells.iter().map(|&(place, repeats)| (place.condition(), (place.seed, repeats))).collect();
        let mean = |(settings, seeds): (_, Vec<_>)| Some(Mean { settings, mean: Repeats::pooled(seeds)? });
        let means = grouped(cells.iter().cloned()).into_iter().filter_map(mean).collect();
        let by_place: HashMap<_, _> =
            cells.iter().map(|(condition, (seed, it))| ((condition.clone(), seed.value()), *it)).collect();
        let mut contrasts = Vec::new();
        for (at, (key, from)) in first.condition().into_iter().enumerate() {
            let paired = |(condition, (seed, repeats)): &(Vec<Label>, (Seed, &Repeats))| {
                let mut others = condition.clone();
                let to = std::mem::replace(&mut others[at].1, from.clone());
                let difference =
                    repeats.minus(by_place.get(&(others.clone(), seed.value())).filter(|_| to != from)?)?;
                others.remove(at);
                Some((to, (others, (*seed, difference))))
            };
            for (to, pairs) in grouped(cells.iter().filter_map(paired)) {
                let all = || pairs.iter().map(|(others, (seed, difference))| (others.clone(), (*seed, difference)));
                let overall = (Vec::new(), all().map(|(_, pair)| pair).collect());
                let within = grouped(all()).into_iter().filter(|(others, _)| !others.is_empty());
                contrasts.extend([overall].into_iter().chain(within).filter_map(|(settings, pairs)| {
                    Some(Contrast {
                        key: key.clone(),
                        from: from.clone(),
                        to: to.clone(),
                        settings,
                        difference: Repeats::pooled(pairs)?,
                    })
                }));
            }
        }
        Self { model, measure, means, contrasts }
    }
}

/// The values of each key, in the order of the keys' first appearance.
pub(super) fn grouped<K: Clone + Eq + std::hash::Hash, V>(items: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for (key, value) in items {
        let at = *positions.entry(key.clone()).or_insert(groups.len());
        if at == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[at].1.push(value);
    }
    groups
}
