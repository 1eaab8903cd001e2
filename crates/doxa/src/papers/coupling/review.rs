//! Which part of the paper each experiment answers.

use super::{agents, societies, validity};
use crate::caution::OpinionCaution::{Saturated, SelectiveRefusals};
use crate::coupling::{Blocks, Regimes, TownHalls};
use crate::papers::finished::Finished;
use crate::{Caution, Experiment, OutcomeOf, Section};

pub(crate) fn review(finished: &Finished<'_>, section: &mut Section) {
    fn of<E: Experiment>(finished: &Finished<'_>, section: &mut Section, compare: fn(&mut Section, &E, &OutcomeOf<E>)) {
        finished.of().into_iter().for_each(|(settings, _, outcome)| compare(section, settings, outcome));
    }
    of(finished, section, agents::factorial);
    of(finished, section, societies::regimes);
    of(finished, section, societies::blocks);
    of(finished, section, societies::town_halls);
    of(finished, section, withhold::<Regimes>);
    of(finished, section, withhold::<Blocks>);
    of(finished, section, withhold::<TownHalls>);
    of(finished, section, validity::priors);
    of(finished, section, validity::battery);
    of(finished, section, validity::interior_facts);
    of(finished, section, validity::prediction);
}

/// Societies at the floor or the ceiling, or with selective refusals, can tell nothing, alone or in a panel.
fn withhold<E: Experiment>(section: &mut Section, _: &E, outcome: &OutcomeOf<E>) {
    let is_grave = |caution: &Caution| matches!(caution, Caution::Opinion(Saturated { .. } | SelectiveRefusals { .. }));
    for who in outcome.subjects.iter().filter(|who| who.cautions.iter().any(is_grave)) {
        let resting = section.comparisons.iter_mut().filter(|it| it.subject.as_ref().is_none_or(|of| *of == who.label));
        resting.for_each(|comparison| comparison.holds = None);
    }
}
