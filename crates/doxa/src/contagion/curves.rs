//! What every contagion experiment says and draws about its curves.

use belief_kernel::{Caveat, Curve, Measurement};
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

/// Warns once for each kind of caveat in a grid, with the number of kernels that have it.
pub(super) fn caution_about(section: &mut Section, label: &str, measurements: &[Measurement]) {
    let mut kinds: Vec<(&str, usize)> = Vec::new();
    for caveat in measurements.iter().flat_map(Measurement::caveats) {
        let phrase = match caveat {
            Caveat::NotAnswering { .. } => "the model mostly gives neither answer, so it is not answering the question",
            Caveat::Failed { .. } => "some prompts failed, and their sweeps are left out",
            Caveat::Flat { .. } => "the kernel is flat, so peers barely matter and its threshold means little",
            Caveat::Unresolved => "the intervals are too wide to tell whether peers matter",
            Caveat::Falling { .. } => "believing peers make belief less likely",
            Caveat::WordingOutweighsPeers { .. } => "wording matters more than peers",
            Caveat::OrderOutweighsPeers { .. } => "the order of the two answers matters more than peers",
            Caveat::Bounded { .. } => "some probabilities are only bounds, as the server listed one answer",
            Caveat::Sampled => "the probabilities were counted in sampled replies",
        };
        match kinds.iter_mut().find(|(known, _)| *known == phrase) {
            Some((_, count)) => *count += 1,
            None => kinds.push((phrase, 1)),
        }
    }
    for (phrase, count) in kinds {
        section.caution(label, format!("In {count} of {} kernels, {phrase}.", measurements.len()));
    }
}
