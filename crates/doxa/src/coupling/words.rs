//! Phrases and paragraphs that several experiments share.

use coupling_gain::NEGLIGIBLE;
use opinion_dynamics::RegimeForecast;
use study_report::words::percent;
use study_stats::Estimate;

use super::record::{Interviewed, Ratings};
use crate::{Axis, Measured, Section};

/// The headline where failures left nothing to report.
pub(crate) const TOO_FEW: &str = "Too few or too selective replies could be read to tell.";

/// A section whose methods say how its subjects' ratings were read.
pub(crate) fn section_on<T>(title: &str, subjects: &[Measured<Interviewed<T>>]) -> Section {
    let mut section = Section::new(title);
    for who in subjects {
        let how = match who.readout {
            Ratings::Planted => "",
            Ratings::Exact => "A rating is the mean of the exact distribution over 0 to 100, given that it is one. ",
            Ratings::Sampled => "Ratings are read from sampled replies. ",
        };
        section.method(format!(
            "{how}Each probe is put in {} wordings. An estimate is their mean with a 95% t interval, so it covers \
             wording as well as sampling.",
            who.prompts.wordings().len()
        ));
        if who.opened {
            let unaided = who.unaided_answer_mass.map_or("n/a".into(), percent);
            section.measure(who.label.as_str(), "Replies that are a rating when not opened", unaided);
            section.method("Each reply is opened for the model, as with “Answer:”, and it continues from there.");
        }
    }
    section
}

pub(super) fn society_method(replicates: usize, rounds: usize) -> String {
    format!(
        "Each society ran {replicates} times for {rounds} rounds, with starting opinions shuffled unless a roster gives them. All members \
         update at once, from what their neighbours said in the round before, and each turn draws its wording and its \
         reply. A run with a failed turn is dropped whole. Spread is the highest opinion minus the lowest. Intervals \
         are 95% t intervals over complete runs, cut off at the ends of the scale."
    )
}

/// An axis with a place for each subject.
pub(crate) fn models<T>(subjects: &[Measured<T>]) -> Axis {
    Axis::new("").categories(subjects.iter().map(|who| &who.label))
}

/// An axis over the scale of opinions.
pub(crate) fn scale(label: &str) -> Axis {
    Axis::new(label).range(0.0, 100.0)
}

/// A value's name in JSON, which is also its name in tables.
pub(crate) fn word(value: impl serde::Serialize) -> Option<String> {
    Some(serde_json::to_value(value).ok()?.as_str()?.to_owned())
}

/// A coupling in words, to follow "It".
pub(super) fn movement(share: Estimate, whom: &str) -> String {
    let percent = 100.0 * share.estimate.abs();
    match (share.low > 0.0, share.high < 0.0) {
        _ if share.is_within(-NEGLIGIBLE, NEGLIGIBLE) => format!("ignores {whom}"),
        (true, _) => format!("moves {percent:.0}% of the way toward {whom}"),
        (_, true) => format!("moves away from {whom} by {percent:.0}% of the gap"),
        _ => format!("does not clearly follow {whom}"),
    }
}

/// A forecast regime, marked if an end of the coupling's interval gives another.
pub(super) fn regime(forecast: &Option<RegimeForecast>) -> String {
    match forecast {
        Some(RegimeForecast { regime, robust: true, .. }) => regime.to_string(),
        Some(RegimeForecast { regime, .. }) => format!("{regime} (uncertain)"),
        None => "n/a".into(),
    }
}

/// Closes a headline about societies, and says so if chance rules them.
pub(super) fn ending(by_chance: bool) -> &'static str {
    if by_chance { ", mostly by chance." } else { "." }
}
