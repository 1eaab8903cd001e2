//! How the anchoring regression of a society experiment is shown.

use opinion_dynamics::{AnchoringFit, AnchoringTest};
use study_report::by_position;
use study_stats::Estimate;

use super::words::word;
use crate::{Axis, Figure, Section, TidyTable, table};

/// Each regression comes with its subject and persona.
pub(super) fn table<'a>(
    stem: &str,
    tests: impl Iterator<Item = (&'a String, &'a String, &'a AnchoringTest)>,
) -> TidyTable {
    table!(format!("{stem}-anchoring"), "The weights in each new opinion",
        for (label, persona, test) in tests, for fit in [test.fit.as_ref()] => {
        "model": label, "persona": persona, "anchoring": word(test.anchoring).unwrap_or("not identified".into()),
        "initial±": fit.map(|fit| fit.initial), "previous±": fit.map(|fit| fit.previous),
        "neighbours±": fit.map(|fit| fit.neighbours), "prior_weight": fit.map(|fit| fit.prior_weight),
        "r_squared": fit.and_then(|fit| fit.r_squared), "noise": fit.map(|fit| fit.noise),
        "collinearity": fit.map(|fit| fit.collinearity), "updates": fit.map(|fit| fit.updates),
        "past_own±": fit.and_then(|fit| fit.past_own), "past_heard±": fit.and_then(|fit| fit.past_heard),
    })
}

/// How much the past weighs, if members have a memory.
pub(crate) fn past_in_words(test: &AnchoringTest) -> Option<String> {
    let AnchoringFit { past_own, past_heard, neighbours, .. } = test.fit.as_ref()?;
    Some(format!(
        "In a new opinion, what a member said in the rounds that it remembers has a weight of {}, and what it heard in \
         them {}, against {neighbours} for what it has just heard.",
        (*past_own)?,
        (*past_heard)?
    ))
}

/// Describes and draws each subject's regression under one persona.
pub(super) fn present(section: &mut Section, name: String, persona: &str, tests: &[(&String, &AnchoringTest)]) {
    for (label, test) in tests {
        section.finding(label.as_str(), format!("{} (Persona: {persona}.)", test.explanation));
        if let Some(text) = past_in_words(test) {
            section.finding(label.as_str(), text);
        }
    }
    let models = Axis::new("").categories(tests.iter().map(|(label, _)| label));
    let weights =
        |of: fn(&AnchoringFit) -> Estimate| by_position(tests.iter().map(move |(_, test)| test.fit.as_ref().map(of)));
    let figure =
        Figure::new(name, format!("What a new opinion is made of, {persona} persona"), models, Axis::share("Weight"))
            .caption("Friedkin-Johnsen agents weigh their initial opinion, and DeGroot agents their previous one.")
            .points("initial opinion", weights(|fit| fit.initial))
            .points("previous opinion", weights(|fit| fit.previous))
            .points("neighbours' mean", weights(|fit| fit.neighbours))
            .horizontal("", 0.0);
    section.figure(figure);
    section.method(
        "The anchoring regression fits each new opinion on the member's initial opinion, its previous one and its \
         neighbours' mean, over all complete runs. With a memory it adds the means of what the member \
         said and heard before. What the weights leave of 1 is the weight on a prior.",
    );
}
