//! What several population experiments write and say.

use belief_kernel::Level;
use netsim::Ignition;
use serde::Serializer;
use study_report::columns;

use super::agents::Basis;
use crate::contagion::drawing::{Canvas, canvases};
use crate::{Axis, Cell, Measured, Section, TidyTable, row, table};

/// The most blocks that a figure or a list of key numbers shows. The tables have them all.
const SHOWN_BLOCKS: usize = 6;

/// A table of summaries and one of runs, for everyone and for each block. `keys` tell one set of runs from another.
pub(super) fn outcome_tables(kind: &str, keys: &str, outcomes: Vec<(Vec<Cell>, &Ignition)>) -> Vec<TidyTable> {
    let table = |name: String, caption, own| TidyTable::new(name, caption, columns(&format!("{keys} group {own}")));
    let mut summaries =
        table(kind.into(), "The share of runs that ignite, and the mean final share", "ignition± final± bimodal");
    let mut runs = table(format!("{kind}-runs"), "Each run's final share of believers", "replicate final_fraction");
    for (keys, outcome) in outcomes {
        for (group, outcome) in groups(outcome, &outcome.blocks) {
            summaries.push(row![keys, group, outcome.probability, outcome.mean_final, outcome.is_bimodal()]);
            for (replicate, fraction) in outcome.final_fractions.iter().enumerate() {
                runs.push(row![keys, group, replicate, fraction]);
            }
        }
    }
    vec![summaries, runs]
}

pub(super) fn kernels_table<T>(kind: &str, subjects: &[Measured<T>], basis: fn(&T) -> &Basis) -> TidyTable {
    table!(format!("{kind}-kernels"), "The chance of each decision that the agents were given",
        for who in subjects, for it in &basis(who).chances => {
            "model": who.label, "claim": it.claim, "block": it.block, "decision": it.asked.decision.to_string(),
            "believers": it.asked.believers, "peers": it.asked.peers,
            "p±": it.chance.interval(), "readout": it.chance.readout().to_string(),
    })
}

/// The subjects that have results. The section says so of one that has none.
pub(super) fn reported<'a, T>(
    section: &mut Section,
    subjects: &'a [Measured<T>],
    is_empty: fn(&T) -> bool,
) -> Vec<(Canvas<'a>, &'a T)> {
    let (empty, others): (Vec<_>, _) = canvases(subjects).partition(|(_, found)| is_empty(found));
    for (canvas, _) in empty {
        section.headline(canvas.label, "The model gave no usable answers, so nothing was simulated.");
    }
    others
}

/// The result for everyone, and then each block's.
pub(super) fn groups<'a, T>(everyone: &'a T, blocks: &'a [T]) -> impl Iterator<Item = (String, &'a T)> {
    let blocks = blocks.iter().enumerate().map(|(block, result)| (format!("block {block}"), result));
    std::iter::once(("everyone".to_owned(), everyone)).chain(blocks)
}

/// The first few blocks' results.
pub(super) fn shown_blocks<T>(blocks: &[T]) -> impl Iterator<Item = (String, &T)> {
    blocks.iter().take(SHOWN_BLOCKS).enumerate().map(|(block, result)| (format!("block {block}"), result))
}

pub(super) fn claims_axis<'a>(claims: impl IntoIterator<Item = &'a Level>) -> Axis {
    Axis::new("Claim, from the most plausible").categories(claims.into_iter().map(|claim| &claim.name))
}

/// In JSON, a claim is its name.
pub(super) fn by_name<S: Serializer>(claim: &Level, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&claim.name)
}
