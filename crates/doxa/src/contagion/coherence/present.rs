//! A grid of kernels as findings and figures.

use belief_kernel::{Crossing, Curve, Level};
use study_report::in_order;
use study_stats::{Estimate, PermutationTest};

use super::design::{About, Series, Setting};
use super::grid::Grid;
use crate::contagion::drawing::{Canvas, from_to, peers_axis, points, quoted};
use crate::{Axis, Section};

pub(super) const RULES: [&str; 2] = [
    "One condition needs more peers than another if its threshold is higher by at least half a peer, and the \
     thresholds' intervals do not overlap. Nothing is concluded where both kernels are flat (peers move them by less \
     than 0.1), or both thresholds lie beyond the same end of the scale.",
    "The master curve is the mean of the kernels that cross one half once and are not flat, each shifted by its \
     threshold; the collapse is the share of the variance between them that shifting removes. The tensor takes the \
     first, middle and last claim, source and persona. Its statistics are set against 999 shuffles of its cells, and \
     repeated on mean log-odds, which are never censored. None of this shows one dimension inside the model.",
];

pub(super) fn report(section: &mut Section, canvas: Canvas<'_>, grid: &Grid) {
    let (design, [plausible, implausible]) = (&grid.design, grid.design.extremes());
    let mut axes = vec![
        ("claim", "plausibility", "Plausibility of the claim", design.by_claim()),
        ("source", "sources", "Reliability of the source", design.by_source()),
        ("persona", "personas-plausible", "Persona, plausible claim", design.by_persona(plausible)),
    ];
    let factors = axes.iter().filter(|axis| effect(grid, &axis.3).0).map(|axis| format!("the {}", axis.0));
    let factors = factors.collect::<Vec<_>>().join(", ");
    let moved = format!("These move the number of peers that it needs: {factors}.");
    let unmoved = "Neither claim, source nor persona clearly moves its threshold.";
    section.headline(canvas.label, if factors.is_empty() { unmoved } else { &moved });
    if design.claims.len() > 1 && design.personas.len() > 1 {
        axes.push(("persona", "personas-implausible", "Persona, implausible claim", design.by_persona(implausible)));
    }
    for (factor, stem, title, series) in axes.iter().filter(|axis| !axis.3.is_empty()) {
        section.finding(canvas.label, finding(grid, &format!("The {factor}"), series));
        let figure = canvas.figure(stem, title, peers_axis(grid.peers), Axis::share("Probability of adopting"));
        let claims = if *factor == "claim" { from_to(&design.claims) } else { quoted([series[0].1.claim]) };
        let figure =
            figure.about(claims).caption(format!("One adoption kernel for each {factor}.")).horizontal("", 0.5);
        let curves = series.iter().filter_map(|&(level, setting)| Some((level, grid.curve(setting)?)));
        section.figure(curves.fold(figure, |figure, (level, curve)| figure.line(&level.name, points(curve))));
    }
    grid.elicitation.describe(section, canvas.label);
    About::ALL.into_iter().for_each(|about| priors(section, canvas, grid, about));
    master_curve(section, canvas, grid);
    tensor(section, canvas, grid);
}

/// Whether the last level of a factor moves the threshold from the first's, and how.
fn effect(grid: &Grid, series: &Series<'_>) -> (bool, &'static str) {
    let [(_, first), .., (_, last)] = series[..] else { return (false, "has one level") };
    match (grid.needs_more(last, first), grid.needs_more(first, last)) {
        (Some(true), _) => (true, "moves the threshold as expected"),
        (_, Some(true)) => (true, "moves the threshold the opposite way to that expected"),
        (Some(false), Some(false)) => (false, "moves the threshold by less than half a peer"),
        _ => (false, "may or may not move the threshold: these kernels cannot tell"),
    }
}

fn finding(grid: &Grid, factor: &str, series: &Series<'_>) -> String {
    let ends = series.first().into_iter().chain(series[1..].last()).copied();
    let drop = series[1..].last().and_then(|&(_, last)| grid.log_odds_drop(last, series[0].1));
    let odds = drop.map(|drop| format!(" Between those, the log-odds of belief change by {}.", change(drop)));
    format!(
        "{factor} {}. Peers needed for {}.{}",
        effect(grid, series).1,
        thresholds(grid, ends),
        odds.unwrap_or_default()
    )
}

/// A drop in log-odds as a signed change, with an interval only if there are wordings for it to cover.
pub(crate) fn change(drop: Estimate) -> String {
    if drop.low < drop.high { drop.map(|drop| -drop).to_string() } else { format!("{:+.2}", -drop.estimate) }
}

/// Each level's name with its threshold.
pub(crate) fn thresholds<'a>(grid: &Grid, series: impl IntoIterator<Item = (&'a Level, Setting<'a>)>) -> String {
    let entry = |(level, setting): (&Level, _)| format!("{}: {}", level.name, threshold(grid.curve(setting)));
    series.into_iter().map(entry).collect::<Vec<_>>().join("; ")
}

/// A threshold in a few words. A censored one comes with the mean probability, which still tells curves apart.
pub(crate) fn threshold(curve: Option<&Curve>) -> String {
    let Some(curve) = curve else { return "not measured".into() };
    let (threshold, mean) = (curve.threshold(), curve.mean_chance());
    let first = match threshold.count() {
        Some(_) if threshold.paper().half_width() > 0.0 => format!("{:.1}", threshold.paper()),
        Some(count) => format!("{count:.1}"),
        None if threshold.paper().estimate > 0.0 => format!("never (mean p {mean:.2})"),
        None => format!("0 (mean p {mean:.2})"),
    };
    if matches!(threshold.crossing(), Crossing::Several { .. }) { first + ", then lost again" } else { first }
}

fn priors(section: &mut Section, canvas: Canvas<'_>, grid: &Grid, about: About) {
    let (series, bases) = (grid.design.by_prior(about), grid.design.bases(about));
    let Some((_, first)) = series.first() else { return };
    section.finding(canvas.label, finding(grid, &format!("A prior belief about the {about}"), &series));
    let (varied, claims) = match about {
        About::Source => ("Source", quoted([first.claim])),
        _ => ("Claim", from_to(&grid.design.claims)),
    };
    let never = grid.peers as f64 + 1.0;
    let x = Axis::new(varied).categories(bases.iter().map(|(level, _)| &level.name));
    let y = Axis::new("Threshold, in peers").range(0.0, never);
    let mut figure = canvas
        .figure(&format!("{about}-priors"), &format!("Priors about the {about}"), x, y)
        .about(claims)
        .caption(format!("A threshold of 0 means that no peer is needed, and {never} that all are not enough."))
        .horizontal("never reached", never);
    for prior in [None].into_iter().chain(series.iter().map(|&(prior, _)| Some(prior))) {
        let at =
            |(x, &(_, base)): (f64, &(_, _))| Some((x, grid.curve(Setting { prior, ..base })?.threshold().paper()));
        figure = figure.points(prior.map_or("no prior", |prior| &prior.name), in_order(&bases).filter_map(at));
    }
    section.figure(figure);
}

/// How well the kernels collapse onto one curve.
pub(crate) fn collapse(grid: &Grid) -> String {
    let all = grid.design.unprimed().len();
    match grid.master_curve.as_ref().map(|master| (master.collapse, master.curves)) {
        Some((Some(collapse), used)) => format!("collapse {:.0}%, from {used} of {all} kernels", 100.0 * collapse),
        Some(_) => "the kernels do not differ even before shifting".into(),
        None => format!("too few of {all} kernels rise through one half"),
    }
}

fn master_curve(section: &mut Section, canvas: Canvas<'_>, grid: &Grid) {
    section.finding(canvas.label, format!("Shifting each kernel by its own threshold: {}.", collapse(grid)));
    // The saved figure has no caption to say why it is empty.
    let title = if grid.master_curve.is_some() { "Master curve" } else { "No master curve (too few thresholds)" };
    let mut figure = canvas
        .figure("master-curve", title, "Peers beyond the threshold", Axis::share("Probability of adopting"))
        .about(from_to(&grid.design.claims))
        .caption("Each faint line is a kernel. The collapse is the share of their differences that shifting removes.");
    for curve in grid.responsive() {
        if let Crossing::At(threshold) = curve.threshold().crossing() {
            figure = figure.trace("kernels", points(curve).map(|(k, chance)| (k - threshold, chance.estimate)));
        }
    }
    section.figure(grid.master_curve.iter().fold(figure, |it, master| it.line("their mean", master.points.clone())));
}

fn tensor(section: &mut Section, canvas: Canvas<'_>, grid: &Grid) {
    let (Some(thresholds), Some((_, curves))) = (&grid.thresholds, grid.tensor_curves()) else { return };
    let censored = format!("{} of {} lie beyond the scale", thresholds.censored(), curves.len());
    let additive = against_null(grid.tensor.as_ref().map(|found| found.additive));
    let text = "Adding up the effects of claim, source and persona explains this much of the thresholds' variance";
    section.finding(canvas.label, format!("{text}: {additive}; {censored}."));
    if let Some(found) = &grid.logit_tensor {
        section.measure(canvas.label, "First component, on log-odds", against_null(found.first_component));
        section.measure(canvas.label, "Variance that adds up, on log-odds", against_null(Some(found.additive)));
    }
    let axis = |label| Axis::new(label).range(0.0, grid.peers as f64 + 1.0);
    let mut figure = canvas
        .figure("additive-fit", "Additive fit", axis("Threshold from main effects alone"), axis("Measured threshold"))
        .about(from_to(&grid.design.claims))
        .caption(format!("One point for each claim, source and persona; {censored}."))
        .diagonal("perfect fit");
    for (label, censored) in [("crosses one half", false), ("censored", true)] {
        let cells = thresholds.additive_fit().into_iter().zip(thresholds.values().iter().copied()).zip(&curves);
        let cells: Vec<_> = cells.filter(|it| it.1.threshold().is_censored() == censored).map(|it| it.0).collect();
        figure = if cells.is_empty() { figure } else { figure.points(label, cells) };
    }
    section.figure(figure);
}

pub(crate) fn against_null(test: Option<PermutationTest>) -> String {
    test.map_or("no variation to explain".into(), |PermutationTest { observed, null, p_value, .. }| {
        format!("{:.0}% (shuffled {:.0}%, p = {p_value:.3})", 100.0 * observed, 100.0 * null.estimate)
    })
}
