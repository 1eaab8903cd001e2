//! What several population experiments write and say.

use belief_kernel::Level;
use netsim::{Ignition, Loop};
use serde::Serializer;
use study_report::columns;

use super::basis::{Basis, GivenChance};
use crate::contagion::asking::Elicitation;
use crate::contagion::drawing::{Canvas, canvases};
use crate::contagion::elicitation::calibration_table;
use crate::{Axis, Cell, Measured, Section, TidyTable, row};

/// The most blocks that a figure or a list of key numbers shows. The tables have them all.
const SHOWN_BLOCKS: usize = 6;
/// The most classes that the methods list.
const SHOWN_CLASSES: usize = 12;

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
    let has_classes = subjects.iter().any(|who| !basis(who).classes.is_empty());
    let class = if has_classes { "member_model persona" } else { "block" };
    let table = |name: &str, caption, wording| {
        let keys = format!("model claim {wording} {class} decision believers peers p± readout");
        TidyTable::new(format!("{kind}-{name}"), caption, columns(&keys))
    };
    let mut means = table("kernels", "The chance of each decision, on average over wordings", "");
    let mut each = table("wordings", "The same in each wording, which the runs take in turn", "wording");
    let mut asked: Vec<Measured<&Elicitation>> = Vec::new();
    for (label, basis) in subjects.iter().map(|who| (&who.label, basis(who))) {
        for GivenChance { claim, wording, block, asked, chance } in &basis.chances {
            let class =
                basis.classes.get(asked.class).map_or_else(|| row![block], |it| row![it.model, it.persona.name]);
            let (decision, readout) = (asked.decision.to_string(), chance.readout().to_string());
            let cells = row![class, decision, asked.believers, asked.peers, chance.interval(), readout];
            match wording {
                None => means.push(row![label, claim, cells]),
                Some(wording) => each.push(row![label, claim, wording, cells]),
            }
        }
        let models = basis.elicitation.iter().map(|it| (label, it)).chain(&basis.elicitations);
        asked.extend(models.map(|(label, found)| Measured { label: label.clone(), found, cautions: Vec::new() }));
    }
    let ladders = calibration_table(kind, &asked, |asked| Some(*asked));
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
        basis.elicitations.iter().for_each(|(model, asked)| asked.describe(section, model));
        for class in basis.classes.iter().take(SHOWN_CLASSES) {
            let (count, model, persona) = (class.members, &class.model, &class.persona.text);
            section.method(format!("Members who can change, and share a kernel of {model} as “{persona}”: {count}."));
        }
        if let more @ 1.. = basis.classes.len().saturating_sub(SHOWN_CLASSES) {
            section.method(format!("The table of kernels has {more} more pairs of a model and a persona."));
        }
        if basis.is_empty {
            section.headline(canvas.label, "The model gave no usable answers, so nothing was simulated.");
        }
    }
    canvases(subjects).filter(|(_, found)| !basis(found).is_empty).collect()
}

/// A result that may be about a roster's group.
pub(super) trait OfGroup {
    fn group(&self) -> Option<&str>;
}

impl OfGroup for Ignition {
    fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }
}

impl OfGroup for Loop {
    fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }
}

/// The result for everyone, and then each group's or block's.
pub(super) fn groups<'a, T: OfGroup>(everyone: &'a T, blocks: &'a [T]) -> impl Iterator<Item = (String, &'a T)> {
    std::iter::once(("everyone".to_owned(), everyone)).chain(named(blocks))
}

/// The first few groups' or blocks' results.
pub(super) fn shown_blocks<T: OfGroup>(blocks: &[T]) -> impl Iterator<Item = (String, &T)> {
    named(blocks).take(SHOWN_BLOCKS)
}

fn named<T: OfGroup>(blocks: &[T]) -> impl Iterator<Item = (String, &T)> {
    blocks.iter().enumerate().map(|(at, it)| (it.group().map_or_else(|| format!("block {at}"), Into::into), it))
}

pub(super) fn claims_axis<'a>(claims: impl IntoIterator<Item = &'a Level>) -> Axis {
    Axis::new("Claim, from the most plausible").categories(claims.into_iter().map(|claim| &claim.name))
}

/// In JSON, a claim is its name.
pub(super) fn by_name<S: Serializer>(claim: &Level, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&claim.name)
}
