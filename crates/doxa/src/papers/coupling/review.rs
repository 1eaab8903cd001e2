//! Which part of the paper each experiment answers.

use super::{agents, societies, validity};
use crate::papers::finished::Finished;
use crate::{Experiment, OutcomeOf, Section};

pub(crate) fn review(finished: &Finished<'_>, section: &mut Section) {
    fn of<E: Experiment>(finished: &Finished<'_>, section: &mut Section, compare: fn(&mut Section, &E, &OutcomeOf<E>)) {
        finished.of().into_iter().for_each(|(settings, _, outcome)| compare(section, settings, outcome));
    }
    of(finished, section, agents::factorial);
    of(finished, section, societies::regimes);
    of(finished, section, societies::blocks);
    of(finished, section, societies::town_halls);
    of(finished, section, validity::priors);
    of(finished, section, validity::battery);
    of(finished, section, validity::interior_facts);
    of(finished, section, validity::prediction);
}
