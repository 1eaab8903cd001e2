//! Which experiments bear on the paper, and under which conditions.

use study_report::Section;

use super::published::is_papers_population;
use super::{figure_1, figure_2};
use crate::contagion::drawing::canvases;
use crate::contagion::{Clustering, Coherence, Hysteresis, Ignition, Tipping};
use crate::papers::finished::Finished;

pub(crate) fn review(finished: &Finished<'_>, section: &mut Section) {
    if let Some((_, (_, prompts, _), outcome)) = finished.of::<Coherence>() {
        canvases(&outcome.subjects).for_each(|(who, grid)| figure_1::coherence(section, who, grid, prompts));
    }
    if let Some((.., outcome)) = finished.of::<Ignition>().filter(|it| is_papers_population(&it.1.0)) {
        canvases(&outcome.subjects).for_each(|(who, found)| figure_2::ignition(section, who, found));
    }
    if let Some((.., outcome)) = finished.of::<Clustering>().filter(|it| is_papers_population(&it.1.0)) {
        canvases(&outcome.subjects).for_each(|(who, found)| figure_2::clustering(section, who, &found.tests));
    }
    if let Some((.., outcome)) = finished.of::<Hysteresis>().filter(|it| is_papers_population(&it.1.0)) {
        canvases(&outcome.subjects).for_each(|(who, found)| figure_2::hysteresis(section, who, &found.claims));
    }
    if let Some((.., outcome)) = finished.of::<Tipping>().filter(|it| is_papers_population(&it.1.0)) {
        canvases(&outcome.subjects).for_each(|(who, found)| figure_2::tipping(section, who, found));
    }
}
