//! The settings under which the paper's findings can be judged.

use coupling_gain::{Persona, Topic};
use opinion_dynamics::Channel;
use study_stats::Estimate;

use crate::FromName;
use crate::validity::plan::TrialKeys;

/// Whether this is one of the built-ins named, and not a user's own that shares the name.
pub(super) fn is_builtin<T: FromName + PartialEq>(it: &T, names: &[&str]) -> bool {
    names.iter().any(|name| T::find(name).is_ok_and(|builtin| builtin == *it))
}

/// Ordinary agents on one of the paper's debatable issues. On its settled facts, it finds otherwise itself.
pub(super) fn is_ordinary(topic: &Topic, persona: &Persona) -> bool {
    is_builtin(topic, &["remote-work", "social-media", "nuclear-power", "gmo-safety"])
        && is_builtin(persona, &["default"])
}

/// The paper's societies have 6 to 10 members.
pub(super) fn is_small(members: usize) -> bool {
    (6..=10).contains(&members)
}

/// A small society of ordinary agents that exchange numbers.
pub(super) fn is_test(TrialKeys { persona, members, graph, enrolment, design, .. }: TrialKeys) -> bool {
    let is_plain = graph.is_none() && enrolment.is_plain() && design.channel == Channel::Numbers;
    is_plain && is_builtin(persona, &["default"]) && is_small(members)
}

/// Whether a whole interval is inside a range or wholly outside it, and `None` if neither.
pub(super) fn lies_in(value: Option<Estimate>, low: f64, high: f64) -> Option<bool> {
    value?.lies_in(low, high)
}

/// Whether a whole interval is above zero or below it, and `None` if neither.
pub(super) fn is_positive(value: Option<Estimate>) -> Option<bool> {
    value.filter(|value| !value.contains(0.0)).map(|value| value.estimate > 0.0)
}
