//! The tables of cascades' outcomes, which several experiments write.

use belief_kernel::Level;
use netsim::Ignition;
use study_stats::Estimate;

use crate::{Cell, Section, TidyTable, row};

/// The most blocks that a figure or a list of key numbers shows. The tables have them all.
pub(super) const SHOWN_BLOCKS: usize = 6;

/// One table of summaries and one of replicates, each for everyone and for every block.
pub(super) struct Outcomes {
    summaries: TidyTable,
    replicates: TidyTable,
}

impl Outcomes {
    /// `keys` are the columns that tell one set of runs from another.
    pub fn new(kind: &str, keys: &[&str]) -> Self {
        let columns =
            |own: &[&str]| keys.iter().chain(&["group"]).chain(own).map(|&name| name.into()).collect::<Vec<String>>();
        let summary = ["ignition", "ignition_low", "ignition_high", "final", "final_low", "final_high", "bimodal"];
        Self {
            summaries: TidyTable::new(
                kind,
                "The share of runs that ignite, and the mean final share",
                columns(&summary),
            ),
            replicates: TidyTable::new(
                format!("{kind}-runs"),
                "Each run's final share of believers",
                columns(&["replicate", "final_fraction"]),
            ),
        }
    }

    pub fn push(&mut self, keys: &[Cell], outcome: &Ignition) {
        for (group, outcome) in groups(outcome, &outcome.blocks) {
            let summary = row![group, outcome.probability, outcome.mean_final, outcome.is_bimodal()];
            self.summaries.push([keys, &summary].concat());
            for (replicate, fraction) in outcome.final_fractions.iter().enumerate() {
                self.replicates.push([keys, &row![group, replicate, fraction]].concat());
            }
        }
    }

    pub fn add_to(self, section: &mut Section) {
        section.table(self.summaries);
        section.table(self.replicates);
    }
}

/// The result for everyone, and then each block's.
pub(super) fn groups<'a, T>(everyone: &'a T, blocks: &'a [T]) -> impl Iterator<Item = (String, &'a T)> {
    let blocks = blocks.iter().enumerate().map(|(block, result)| (format!("block {block}"), result));
    std::iter::once(("everyone".to_owned(), everyone)).chain(blocks)
}

/// A claim within a sentence: its short name, or else its text in quotation marks.
pub(super) fn mention(claim: &Level) -> String {
    if claim.name == claim.text { format!("“{}”", claim.text.trim_end_matches('.')) } else { claim.name.clone() }
}

/// A share as a whole percentage.
pub(super) fn percent(share: Estimate) -> String {
    format!("{:.0}%", 100.0 * share.estimate)
}

/// Values at the positions 0, 1, 2 and so on.
pub(super) fn in_order<T>(values: impl IntoIterator<Item = T>) -> impl Iterator<Item = (f64, T)> {
    (0u32..).map(f64::from).zip(values)
}
