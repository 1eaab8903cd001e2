//! What every experiment on beliefs says and draws about its kernels.

use belief_kernel::{Condition, Curve, Level};
use study_report::in_order;
use study_stats::Estimate;

use crate::{Axis, Figure};

/// Starts the figures of one subject, whose names have a suffix only where there are others.
#[derive(Clone, Copy)]
pub(crate) struct Canvas<'a> {
    pub label: &'a str,
    pub subjects: usize,
}

impl Canvas<'_> {
    pub fn name(self, stem: &str) -> String {
        if self.subjects == 1 { stem.to_owned() } else { format!("{stem}-{}", self.label) }
    }

    pub fn figure(self, stem: &str, title: &str, x: impl Into<Axis>, y: impl Into<Axis>) -> Figure {
        Figure::new(self.name(stem), format!("{title}: {}", self.label), x, y)
    }
}

/// Each subject's results, with its canvas.
pub(crate) fn canvases<T>(subjects: &[crate::Measured<T>]) -> impl Iterator<Item = (Canvas<'_>, &T)> {
    subjects.iter().map(|who| (Canvas { label: &who.label, subjects: subjects.len() }, &who.found))
}

pub(super) fn points(curve: &Curve) -> impl Iterator<Item = (f64, Estimate)> {
    in_order(curve.chances().iter().map(|chance| chance.interval()))
}

pub(super) fn peers_axis(peers: usize) -> Axis {
    Axis::new(format!("Peers who believe, of {peers}"))
}

/// The claims, as a figure or the methods name them.
pub(super) fn quoted<'a>(claims: impl IntoIterator<Item = &'a Level>) -> String {
    claims.into_iter().map(|claim| format!("“{}”", claim.text)).collect::<Vec<_>>().join(" ")
}

/// A series of claims, for a figure that shows them all.
pub(super) fn from_to<'a>(claims: impl IntoIterator<Item = &'a Level>) -> String {
    match claims.into_iter().collect::<Vec<_>>()[..] {
        [first, .., last] => format!("From “{}” to “{}”", first.text, last.text),
        ref few => quoted(few.iter().copied()),
    }
}

/// A condition, for the methods.
pub(super) fn describe(condition: &Condition) -> String {
    let Condition { claim, persona, source, prior } = condition;
    let parts = [("The claim", claim), ("The persona", persona), ("The peers", source), ("The prior belief", prior)];
    let given = parts.into_iter().filter(|(_, text)| !text.is_empty());
    given.map(|(part, text)| format!("{part}: “{text}”")).collect::<Vec<_>>().join(" ")
}
