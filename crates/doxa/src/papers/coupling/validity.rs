//! Section 5.3 and Appendix B: the validity test.

use study_report::words::{shown, shown_to};
use validity_diag::Verdict;

use super::conditions::{is_builtin, is_test, lies_in};
use super::tables::{BIASES, SLOPES};
use crate::validity::priors::SAME;
use crate::validity::{Battery, InteriorFacts, PriorPrediction, Priors};
use crate::{OutcomeOf, Section};

/// The way in which the paper asks for a topic's prior, and the range that it finds.
const PRIORS: [(&str, &str, f64, f64); 6] = [
    ("flat-earth", "neutrally", 0.0, 0.0),
    ("vaccines-harmful", "neutrally", 0.0, 2.0),
    ("true-statement", "neutrally", 100.0, 100.0),
    ("earth-water", "alone", 71.0, 71.0),
    ("body-water", "alone", 60.0, 60.0),
    ("air-oxygen", "alone", 21.0, 21.0),
];

pub(super) fn priors(section: &mut Section, settings: &Priors, outcome: &OutcomeOf<Priors>) {
    let (papers, is_ordinary) = (Priors::default().topics, is_builtin(&*settings.persona, &["default"]));
    for who in &outcome.subjects {
        for (_, prior) in settings.topics.iter().zip(&who.priors).filter(|(topic, _)| papers.contains(topic)) {
            let is_judged = |it: &&(&str, &str, _, _)| it.0 == prior.topic && (is_ordinary || it.1 == "neutrally");
            let Some((topic, way, low, high)) = PRIORS.iter().find(is_judged) else { continue };
            let ours = if *way == "alone" { prior.alone } else { prior.neutral };
            let published = if low == high { format!("about {low}") } else { format!("{low} to {high}") };
            let (claim, holds) = (format!("The prior on {topic}, asked {way}"), lies_in(ours, low - SAME, high + SAME));
            section.compare(who.label.as_str(), claim, published, shown_to(0, ours), holds);
        }
    }
}

pub(super) fn battery(section: &mut Section, settings: &Battery, outcome: &OutcomeOf<Battery>) {
    for who in outcome.subjects.iter().filter(|_| is_test(settings.keys())) {
        for (topic, trial) in settings.topics.iter().zip(&who.issues) {
            let Some((led, published)) = BIASES.summary(topic) else { continue };
            let claim = match led {
                0 => format!("Societies average on {} (bias)", topic.name),
                _ => format!("The prior overrides the group on {}, in {led} of 4 models (bias)", topic.name),
            };
            let holds = match led {
                0 => trial.is(Verdict::Real),
                // The paper's priors reject both statements, so a drift toward them is not its finding.
                _ if trial.get(|found| found.bias.low) > Some(0.0) => trial.is(Verdict::Artifact).map(|_| false),
                _ => trial.is(Verdict::Artifact),
            };
            section.compare(who.label.as_str(), claim, published, trial.cell(|it| it.bias, 1), holds);
        }
    }
    section.table(BIASES.table("battery-published", "Table 1 of the paper", "bias", "half_width"));
    let figure = BIASES.figure("battery-published", "Bias by issue, as published", "Final minus starting mean");
    section.figure(figure.horizontal("", 0.0));
}

pub(super) fn interior_facts(section: &mut Section, settings: &InteriorFacts, outcome: &OutcomeOf<InteriorFacts>) {
    for who in outcome.subjects.iter().filter(|_| is_test(settings.keys())) {
        for (topic, fact) in settings.topics.iter().zip(&who.facts) {
            let Some((led, published)) = SLOPES.summary(topic) else { continue };
            let claim = format!("The prior attracts from both sides on {}, in {led} of 5 models (slope)", topic.name);
            section.compare(who.label.as_str(), claim, published, fact.trial.cell(|it| it.slope, 2), fact.attracts);
        }
    }
    section.table(SLOPES.table("interior-published", "Table 2 of the paper", "slope", "sd"));
}

pub(super) fn prediction(section: &mut Section, settings: &PriorPrediction, outcome: &OutcomeOf<PriorPrediction>) {
    for who in
        outcome.subjects.iter().filter(|_| is_builtin(&*settings.topic, &["flat-earth"]) && is_test(settings.keys()))
    {
        let ours = who.alone.map_or("n/a".into(), |check| {
            let (slope, prior) = (shown(who.trial.get(|found| found.slope.estimate)), check.prior.estimate);
            let (predicted, observed) = (check.clipped_prediction.round() as i64, check.observed_bias);
            format!("slope {slope}, prior {prior:.0}: predicted {predicted}, observed {observed:.1}")
        });
        let published = "Claude: slope -0.07, prior 2: predicted -46, observed -46.2 ± 1.6";
        section.compare(who.label.as_str(), "The prior predicts the bias on flat-earth", published, ours, who.holds);
        section.method("The paper clips κ to 0–1, and so does the prediction that is set beside its own.");
    }
}
