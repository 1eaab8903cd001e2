//! What every contagion experiment says and draws about its curves.

use belief_kernel::{Caveat, Curve, Decision, MeasuredKernel};
use study_stats::Estimate;

use crate::{Axis, Section};

pub(super) fn points(curve: &Curve) -> impl Iterator<Item = (f64, Estimate)> {
    (0u32..).map(f64::from).zip(curve.chances().iter().map(|chance| chance.interval()))
}

pub(super) fn peers_axis(peers: usize) -> Axis {
    Axis::new(format!("Peers who believe, of {peers}"))
}

pub(super) fn share_axis(label: &str) -> Axis {
    Axis::new(label).range(0.0, 1.0)
}

/// The name of a file about one subject, which has no suffix where there is no other.
pub(super) fn file_name(stem: &str, label: &str, subjects: usize) -> String {
    if subjects == 1 { stem.to_owned() } else { format!("{stem}-{label}") }
}

/// Retention is often flat near one, which is a result. Only what puts its readings in doubt is a warning.
pub(super) fn warnings(measurement: &MeasuredKernel) -> impl Iterator<Item = Caveat> {
    measurement.caveats().into_iter().filter(|caveat| measurement.decision() == Decision::Adopt || is_doubt(caveat))
}

fn is_doubt(caveat: &Caveat) -> bool {
    matches!(caveat, Caveat::NotAnswering { .. } | Caveat::Failed { .. } | Caveat::Bounded { .. })
}

/// Warns once for each kind of caveat in a grid, with the number of kernels that have it.
pub(super) fn caution_about(section: &mut Section, label: &str, measurements: &[MeasuredKernel]) {
    let mut kinds: Vec<(&str, bool, usize)> = Vec::new();
    for caveat in measurements.iter().flat_map(warnings) {
        let phrase = match caveat {
            Caveat::NotAnswering { .. } => "the model mostly gives neither answer, so it is not answering the question",
            Caveat::Failed { .. } => "some prompts failed, and their sweeps are left out",
            Caveat::Flat { .. } => "the curve is flat, so peers barely matter and a threshold means little",
            Caveat::Unresolved => "the intervals are too wide to tell whether peers matter",
            Caveat::Falling { .. } => "believing peers make belief less likely",
            Caveat::WordingOutweighsPeers { .. } => "wording matters more than peers",
            Caveat::OrderOutweighsPeers { .. } => "the order of the two answers matters more than peers",
            Caveat::Bounded { .. } => "some probabilities are only bounds, as the server listed one answer",
            Caveat::Sampled => "the probabilities were counted in sampled replies",
        };
        match kinds.iter_mut().find(|(known, ..)| *known == phrase) {
            Some((.., count)) => *count += 1,
            None => kinds.push((phrase, is_doubt(&caveat), 1)),
        }
    }
    let adoptions = measurements.iter().filter(|it| it.decision() == Decision::Adopt).count();
    for (phrase, is_doubt, count) in kinds {
        let skips_retention = !is_doubt && adoptions < measurements.len();
        let (total, noun) =
            if skips_retention { (adoptions, "adoption kernel") } else { (measurements.len(), "kernel") };
        let which = if total == 1 { format!("the {noun}") } else { format!("{count} of {total} {noun}s") };
        section.caution(label, format!("In {which} behind this, {phrase}."));
    }
}

/// Whether the quantity is above `limit`, if its interval tells.
pub(super) fn is_above(value: Estimate, limit: f64) -> Option<bool> {
    (value.low > limit || value.high <= limit).then_some(value.low > limit)
}

/// Whether the quantity is at most `limit`, if its interval tells.
pub(super) fn is_at_most(value: Estimate, limit: f64) -> Option<bool> {
    is_above(value, limit).map(|above| !above)
}

/// Whether the model mostly gives one of the two answers, in most of these measurements.
pub(super) fn is_answering<'a>(measurements: impl IntoIterator<Item = &'a MeasuredKernel>) -> bool {
    let is_silent =
        |it: &&MeasuredKernel| it.caveats().iter().any(|caveat| matches!(caveat, Caveat::NotAnswering { .. }));
    let (silent, answering): (Vec<_>, Vec<_>) = measurements.into_iter().partition(is_silent);
    silent.len() <= answering.len()
}

/// Says so in place of a headline, and withdraws every verdict on the paper's findings.
pub(super) fn not_answering(section: &mut Section, label: &str) {
    section.headline(label, "This model is not answering the question, so these results say little about it.");
    section.withhold_verdicts(label);
}
