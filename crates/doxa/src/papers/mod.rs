//! The two papers' published results beside ours. Experiments know nothing of them.

mod contagion;
mod coupling;
mod finished;

pub(crate) use finished::Finished;
use study_report::Section;

/// Adds to `section` whatever the papers say about an experiment that was run under their conditions.
pub(crate) fn review(finished: &Finished<'_>, section: &mut Section) {
    contagion::review(finished, section);
    coupling::review(finished, section);
}
