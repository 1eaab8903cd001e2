//! How a diagnosis is shown, whether it comes from a log or from a model.

use study_report::thinned;
use study_report::words::{decimals, shown_to};
use study_stats::Estimate;
use validity_diag::{Diagnosis, Evidence, PriorCheck, Scale, Verdict};

use crate::{Axis, Figure, Section, TidyTable, table};

/// The name of η among the key numbers.
pub(crate) const ETA: &str = "Pull of the prior in one round, η";

/// How the test works, for a report's methods.
pub(crate) const METHOD: &str = "The slope is that of each run's final mean on its starting mean, and the bias is that \
    line's final minus starting opinion at the overall starting mean. κ is one minus the slope. Contraction is the \
    slope minus the share of their starting differences that members keep. Intervals are 95% jackknife intervals over \
    runs, and a verdict needs whole intervals. ARTIFACT is a slope below 0.5. REAL and INERT are a slope from 0.9 to \
    1.1 and a bias within 5% of the scale, with and without contraction. MIXED is a slope or bias outside those \
    ranges.";

/// A verdict holds only for the rounds that were run.
pub(crate) fn after(rounds: usize) -> String {
    format!("after {rounds} round{}", if rounds == 1 { "" } else { "s" })
}

pub(crate) fn with_rounds(diagnosis: &Diagnosis) -> String {
    format!("{} {}", diagnosis.verdict, after(diagnosis.rounds))
}

/// When the prior would take over. Without η, that rests on an assumed anchoring.
pub(crate) fn takeover(round: Option<usize>, eta: Option<Estimate>) -> Option<String> {
    let condition = if eta.is_some() { "At this rate" } else { "If agents build on their latest opinion" };
    Some(format!("{condition}, the prior would set most of the outcome from about round {}.", round?))
}

/// An opinion in the units in which it was given.
pub(crate) fn opinion(scale: Scale, opinion: Estimate, digits: usize) -> String {
    if !scale.is_log() {
        return format!("{opinion:.digits$}");
    }
    let given = opinion.map(|logarithm| 10f64.powf(logarithm));
    format!("{given:.*}", decimals(given.estimate))
}

/// A difference between opinions, which on a log scale is a factor.
fn difference(scale: Scale, difference: Estimate, digits: usize) -> String {
    let factor = if scale.is_log() { "a factor of " } else { "" };
    format!("{factor}{}", opinion(scale, difference, digits))
}

/// The spread from lowest opinion to highest, at the start and at the end.
fn spreads(&Diagnosis { initial_spread: from, final_spread: to, scale, .. }: &Diagnosis, digits: usize) -> String {
    if scale.is_log() {
        format!("from a factor of {:.2} to one of {:.2}", 10f64.powf(from), 10f64.powf(to))
    } else {
        format!("from {from:.digits$} to {to:.digits$}")
    }
}

/// The attractor, with a remark if it is off the scale.
pub(crate) fn attractor(diagnosis: &Diagnosis, digits: usize) -> Option<String> {
    let (opinion, scale) = (diagnosis.attractor?, diagnosis.scale);
    let is_inside = scale.low() < opinion.estimate && opinion.estimate < scale.high();
    Some(self::opinion(scale, opinion, digits) + if is_inside { "" } else { " (at or past the end of the scale)" })
}

/// The verdict in one short sentence, and a second if there is no consensus for it to be about.
fn headline(diagnosis: &Diagnosis) -> String {
    let kept = 100.0 * diagnosis.slope.estimate;
    let digits = decimals(diagnosis.scale.span(100.0)).saturating_sub(1);
    let answer = match (diagnosis.verdict, attractor(diagnosis, digits)) {
        (Verdict::Artifact, Some(opinion)) => {
            format!("a society's mean opinion is drawn toward {opinion} wherever it starts")
        }
        (Verdict::Artifact, None) => "where societies end owes little to where they start".into(),
        (Verdict::Mixed, _) => format!(
            "societies keep {kept:.0}% of the differences between their starting means, and drift by {}",
            difference(diagnosis.scale, diagnosis.bias, digits)
        ),
        (Verdict::Inert, _) => "agents keep their opinions, so there is no consensus to explain".into(),
        (Verdict::Real, _) => "agents draw together around their own group's starting mean".into(),
        (Verdict::Inconclusive, _) => diagnosis.meaning().into(),
    };
    let scatter = diagnosis
        .has_scattered()
        .then(|| format!(" There is no consensus: the spread among members grows {}.", spreads(diagnosis, digits)));
    format!("{}: {answer}.{}", with_rounds(diagnosis), scatter.unwrap_or_default())
}

/// η with its interval. A slope that may be zero fits any strong pull, so it gives only a lower bound.
pub(crate) fn eta_in_words(eta: Option<Estimate>) -> String {
    match eta {
        Some(eta) if eta.high == 1.0 && (0.0..1.0).contains(&eta.low) => format!("at least {:.2}", eta.low),
        _ => shown_to(3, eta),
    }
}

/// The outcome of the parameter-free check, as a sentence.
pub(crate) fn prior_check_answer(check: PriorCheck) -> &'static str {
    match check.holds {
        Some(true) => "The prior predicts the drift.",
        Some(false) => "The prior does not explain where the societies end.",
        None if check.sharp => "The societies show no clear pull, so any prior would pass.",
        None => "The intervals are too wide to test the prediction.",
    }
}

/// The same, after the numbers behind it.
pub(crate) fn prior_check_in_words(check: PriorCheck, digits: usize) -> String {
    let (PriorCheck { prior, predicted_bias, observed_bias, .. }, answer) = (check, prior_check_answer(check));
    let prior = if prior.half_width() > 0.0 { format!("{prior:.0}") } else { prior.estimate.to_string() };
    format!(
        "A prior of {prior} predicts a bias of {predicted_bias:.digits$}, and the runs show {observed_bias:.digits$}. \
         {answer}"
    )
}

/// The starting and final means of the runs, as points to draw.
pub(crate) fn run_means(evidence: &Evidence) -> impl Iterator<Item = (f64, f64)> {
    thinned(evidence.runs().iter()).map(|run| (run.initial_mean, run.final_mean))
}

/// Adds a diagnosis's headline, findings, key numbers, figure and method to a section.
pub(crate) fn present(
    section: &mut Section,
    subject: Option<&str>,
    evidence: &Evidence,
    diagnosis: &Diagnosis,
    takeover: Option<String>,
) {
    let Diagnosis { verdict, reason, runs, rounds, scale, .. } = diagnosis;
    let digits = decimals(scale.span(100.0));
    let later = takeover.map_or(String::new(), |sentence| format!(" {sentence}"));
    section.headline(subject, headline(diagnosis) + &later);
    section.finding(subject, format!("{}: {}. {reason}{later}", with_rounds(diagnosis), diagnosis.meaning()));
    let drawn = attractor(diagnosis, digits).map(|place| format!(" A society's mean is drawn toward {place}."));
    let text = format!(
        "On average the spread from lowest opinion to highest went {}{}.{}",
        spreads(diagnosis, digits),
        if scale.is_log() { String::new() } else { format!(", on a scale of {scale}") },
        drawn.unwrap_or_default()
    );
    section.finding(subject, text);

    section.measure(subject, "Verdict", verdict);
    section.measure(subject, "Slope of final on starting mean", diagnosis.slope);
    section.measure(subject, "Bias", difference(*scale, diagnosis.bias, digits));
    section.measure(subject, format!("κ, the prior's share {}", after(*rounds)), diagnosis.kappa);
    diagnosis.contraction.iter().for_each(|contraction| section.measure(subject, "Contraction", contraction));
    section.measure(subject, "Complete runs", runs);

    section.figure(figure(subject, evidence, diagnosis));
    section.method(METHOD);
}

/// Where the runs of each subject, or of a log, started and ended.
pub(crate) fn runs_table<'a>(all: impl IntoIterator<Item = (Option<&'a str>, &'a Evidence)>) -> TidyTable {
    table!("run-means", "Where each complete run started and ended", for (who, of) in all, for run in of.runs() => {
        "model": who, "run": run.name, "initial_mean": run.initial_mean, "final_mean": run.final_mean,
        "initial_spread": run.initial_spread, "final_spread": run.final_spread,
    })
}

fn figure(subject: Option<&str>, evidence: &Evidence, diagnosis: &Diagnosis) -> Figure {
    let name = subject.map_or("diagnosis".into(), |subject| format!("diagnosis-{subject}"));
    let unit = if diagnosis.scale.is_log() { ", as log₁₀" } else { "" };
    let axis = |label| Axis::new(format!("{label}{unit}")).range(diagnosis.scale.low(), diagnosis.scale.high());
    let starts = || evidence.runs().iter().map(|run| run.initial_mean);
    let ends = [starts().fold(f64::INFINITY, f64::min), starts().fold(f64::NEG_INFINITY, f64::max)];
    let title = format!("{}: {}", subject.unwrap_or("Where societies start and end"), with_rounds(diagnosis));
    Figure::new(name, title, axis("Starting mean"), axis("Final mean"))
        .caption("Each point is a run. Averaging keeps runs on the diagonal; a prior flattens the line.")
        .diagonal("Pure averaging")
        .points("Runs", run_means(evidence))
        .line(format!("Fit, slope {:.2}", diagnosis.slope.estimate), ends.map(|start| (start, diagnosis.fitted(start))))
}
