//! Sections 5.1 and 5.4: single agents.

use coupling_gain::{Gamma, NEGLIGIBLE};
use study_report::words::shown;
use study_stats::all_hold;

use super::conditions::{is_builtin, is_ordinary, lies_in};
use crate::coupling::Factorial;
use crate::{OutcomeOf, Section};

/// The widest difference in γ that counts as none. The paper's own controls differ by up to 0.04.
const SAME: f64 = 0.05;

pub(super) fn factorial(section: &mut Section, settings: &Factorial, outcome: &OutcomeOf<Factorial>) {
    for who in outcome.subjects.iter().filter(|_| is_ordinary(&settings.topic, &settings.personas[0])) {
        let (Some([one, group]), Some([anchor, _])) = (who.presented("numbers"), who.presented("anchor")) else {
            continue;
        };
        // At the floor or the ceiling, a coupling could not show.
        let mut compare = |claim, published, ours, holds: Option<bool>| {
            section.compare(who.label.as_str(), claim, published, ours, holds.filter(|_| !one.is_saturated()));
        };
        let (gamma, profile) = (one.slope.value, &who.personas[0]);
        let against = |other: &Gamma| format!("{} against {}", shown(gamma), shown(other.slope.value));
        let changes = |other: &Gamma, low, high| {
            lies_in(other.slope.minus(&one.slope).filter(|_| !other.is_saturated()), low, high)
        };

        compare("An agent follows one neighbour", "0.15 to 0.43", shown(gamma), lies_in(gamma, NEGLIGIBLE, f64::MAX));
        let span = one.slope.range_over_wordings().map_or("n/a".into(), |range| format!("wordings span {range:.2}"));
        compare("γ does not depend on the wording", "invariant", span, lies_in(one.wording_range, 0.0, SAME));
        let published = "0.47 against 0.50; 0.11 against 0.09";
        compare("A person counts as much as an anchor", published, against(anchor), changes(anchor, -SAME, SAME));
        let ours = format!("β {}, recoil {}", shown(profile.beta), shown(profile.recoil));
        let holds = lies_in(profile.recoil, f64::MIN, NEGLIGIBLE);
        compare("No backfire against a hostile neighbour", "β ≤ 0", ours, holds);
        if settings.group == 5 {
            let (published, holds) = ("0.15 against 0.42; 0.18 against 0.67", changes(group, SAME, f64::MAX));
            compare("A group of numbers pulls harder than one", published, against(group), holds);
        }
        if let Some([words, _]) = who.presented("words") {
            let differs = changes(words, -SAME, SAME).map(|same| !same);
            compare("γ changes from numbers to words", "0.18 against 0.35; 0.43 against 0.27", against(words), differs);
        }
        if is_builtin(&*settings.rating_task, &["restaurant"]) {
            let values = || who.axes().map(|axis| axis.gamma.slope.value);
            let ours: Vec<_> = values().map(|gamma| shown(gamma.map(|gamma| gamma.estimate))).collect();
            let holds = all_hold(
                who.axes().map(|axis| lies_in(axis.gamma.slope.value.filter(|_| !axis.gamma.is_saturated()), 0.4, 0.6)),
            );
            compare("Each axis of a rating is averaged", "about 0.5 for most models", ours.join(", "), holds);
        }
    }
}
