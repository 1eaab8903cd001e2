//! What several population experiments write and say.

use belief_kernel::Level;
use netsim::Ignition;
use serde::Serializer;
use study_report::columns;

use super::agents::Basis;
use crate::contagion::drawing::{Canvas, canvases};
use crate::contagion::elicitation::calibration_table;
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

/// The chances that the agents were given: on average, in each wording, and in a calibration.
pub(super) fn basis_tables<T>(kind: &str, subjects: &[Measured<T>], basis: impl Fn(&T) -> &Basis) -> Vec<TidyTable> {
    let means = table!(format!("{kind}-kernels"), "The chance of each decision, on average over wordings",
        for who in subjects, for it in basis(who).chances.iter().filter(|it| it.wording.is_none()) => {
            "model": who.label, "claim": it.claim, "block": it.block, "decision": it.asked.decision.to_string(),
            "believers": it.asked.believers, "peers": it.asked.peers,
            "p±": it.chance.interval(), "readout": it.chance.readout().to_string(),
    });
    let each = table!(format!("{kind}-wordings"), "The same in each wording, which the runs take in turn",
        for who in subjects, for it in basis(who).chances.iter().filter(|it| it.wording.is_some()) => {
            "model": who.label, "claim": it.claim, "wording": it.wording, "block": it.block,
            "decision": it.asked.decision.to_string(), "believers": it.asked.believers, "peers": it.asked.peers,
            "p±": it.chance.interval(), "readout": it.chance.readout().to_string(),
    });
    let ladders = calibration_table(kind, subjects, |found| basis(found).elicitation.as_ref());
    [means].into_iter().chain(Some(each).filter(|table| !table.rows.is_empty())).chain(ladders).collect()
}

/// The subjects that have results, each with how it was asked. The section says so of one that has none.
pub(super) fn reported<'a, T>(
    section: &mut Section,
    subjects: &'a [Measured<T>],
    basis: fn(&T) -> &Basis,
) -> Vec<(Canvas<'a>, &'a T)> {
    for (canvas, basis) in canvases(subjects).map(|(canvas, found)| (canvas, basis(found))) {
        basis.elicitation.iter().for_each(|asked| asked.describe(section, canvas.label));
        if basis.is_empty {
            section.headline(canvas.label, "The model gave no usable answers, so nothing was simulated.");
        }
    }
    canvases(subjects).filter(|(_, found)| !basis(found).is_empty).collect()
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
