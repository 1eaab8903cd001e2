//! Which experiments bear on the paper, and under which conditions.

use study_report::Section;

use super::published::{is_papers_population, withhold};
use super::{figure_1, figure_2};
use crate::Measured;
use crate::contagion::drawing::{Canvas, canvases};
use crate::contagion::population::society::Society;
use crate::contagion::{Basis, Clustering, Coherence, Hysteresis, Ignition, Tipping};
use crate::papers::finished::Finished;

/// One model can decide every finding of this paper.
pub(crate) fn review(finished: &Finished<'_>, section: &mut Section) {
    if let Some((_, (_, asking, _), outcome)) = finished.of::<Coherence>() {
        canvases(&outcome.subjects).for_each(|(who, grid)| figure_1::coherence(section, who, grid, &asking.prompts));
    }
    if let Some((_, plan, outcome)) = finished.of::<Ignition>() {
        populations(section, &plan.0, &outcome.subjects, |it| &it.basis, figure_2::ignition);
    }
    if let Some((_, plan, outcome)) = finished.of::<Clustering>() {
        populations(section, &plan.0, &outcome.subjects, |it| &it.basis, figure_2::clustering);
    }
    if let Some((_, plan, outcome)) = finished.of::<Hysteresis>() {
        populations(section, &plan.0, &outcome.subjects, |it| &it.basis, figure_2::hysteresis);
    }
    if let Some((_, plan, outcome)) = finished.of::<Tipping>() {
        populations(section, &plan.0, &outcome.subjects, |it| &it.basis, figure_2::tipping);
    }
}

fn populations<T>(
    section: &mut Section,
    society: &Society,
    subjects: &[Measured<T>],
    basis: fn(&T) -> &Basis,
    judge: fn(&mut Section, Canvas<'_>, &T),
) {
    for (who, found) in canvases(subjects).filter(|(_, found)| is_papers_population(society, basis(found))) {
        let first = section.comparisons.len();
        judge(section, who, found);
        if basis(found).is_pinned(None) {
            withhold(section, first);
        }
    }
}
