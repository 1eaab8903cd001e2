//! Whether the three axes act as one: panels h and i.

use belief_kernel::{Crossing, Curve, Dimensions, FLAT_BELOW, MasterCurve, Tensor};
use serde_json::json;
use study_stats::{PermutationTest, Seed};

use super::design::Grid;
use crate::contagion::curves::{points, share_axis};
use crate::{Axis, Result, Section};

const PERMUTATIONS: usize = 999;

/// The share of variance from which one curve, one component or main effects count as explaining it.
const MOST: f64 = 0.85;

const RULES: &str = "The master curve is the mean of the kernels that cross one half once and are not flat, each \
    shifted by its threshold; the collapse is the share of the variance between them that shifting removes. The \
    tensor takes the first, middle and last claim, source and persona. Its statistics are set against 999 shuffles of \
    its cells, and repeated on mean log-odds, which are never censored. A finding holds from 85% with p < 0.05, and is \
    not judged if most thresholds are censored. None of this shows that the model has one internal dimension.";

pub(super) fn report(section: &mut Section, grid: &Grid<'_>, seed: Seed) -> Result<()> {
    section.method(RULES);
    master_curve(section, grid)?;
    tensor(section, grid, seed)
}

fn master_curve(section: &mut Section, grid: &Grid<'_>) -> Result<()> {
    let settings = grid.design.unprimed();
    let curves = settings.iter().filter_map(|&setting| grid.curve(setting));
    let curves: Vec<_> = curves.filter(|curve| curve.peer_effect() >= FLAT_BELOW).collect();
    let master = MasterCurve::fit(curves.iter().copied());
    let ours = match master.as_ref().and_then(|master| Some((master.collapse?, master.curves))) {
        Some((collapse, used)) => {
            format!("collapse {:.0}%, from {used} of {} kernels", 100.0 * collapse, settings.len())
        }
        None if master.is_some() => "the kernels do not differ even before shifting".into(),
        None => format!("too few of {} kernels rise through one half", settings.len()),
    };
    let judged = master.as_ref().filter(|master| 2 * master.curves >= settings.len());
    let holds = judged.and_then(|master| master.collapse).map(|collapse| collapse >= MOST);
    section.compare(grid.label, "Shifted kernels collapse onto one curve", "yes (Fig. 1h)", &ours, holds);

    // The saved figure has no caption to say why it is empty.
    let title = if master.is_some() { "Master curve" } else { "No master curve (too few thresholds)" };
    let mut panel = grid
        .panel('h', title, Axis::new("Peers beyond the threshold"), share_axis("Probability of adopting"))
        .caption(format!("Each faint line is a kernel, shifted by its own threshold: {ours}."));
    for curve in curves {
        if let Crossing::At(threshold) = curve.threshold().crossing() {
            panel = panel.trace("kernels", points(curve).map(|(k, chance)| (k - threshold, chance.estimate)));
        }
    }
    section.figure(master.iter().fold(panel, |panel, master| panel.line("their mean", master.points.iter().copied())));
    section.json(grid.label, json!({"master_curve": master}))
}

fn tensor(section: &mut Section, grid: &Grid<'_>, seed: Seed) -> Result<()> {
    let Some((shape, settings)) = grid.design.tensor() else { return Ok(()) };
    let Some(curves) = settings.iter().map(|&setting| grid.curve(setting)).collect::<Option<Vec<&Curve>>>() else {
        section.caution(grid.label, "The tensor is not analysed, because some of its kernels failed.");
        return Ok(());
    };
    let thresholds = Tensor::of_thresholds(shape, &curves)?;
    let of_thresholds = thresholds.analyse(PERMUTATIONS, seed);
    let of_logits = Tensor::of_logits(shape, &curves)?.and_then(|logits| logits.analyse(PERMUTATIONS, seed));
    let censored = format!("{} of {} censored", thresholds.censored(), curves.len());

    type Statistic = fn(&Dimensions) -> Option<PermutationTest>;
    let statistics: [(_, _, _, Statistic); 2] = [
        ("One component explains the thresholds", "First component", "98%", |found| found.first_component),
        ("Claim, source and persona add up", "Additive R²", "R² = 92%", |found| Some(found.additive)),
    ];
    for (claim, name, published, statistic) in statistics {
        let test = of_thresholds.as_ref().and_then(statistic);
        let judged = test.filter(|_| 2 * thresholds.censored() <= curves.len());
        let holds = judged.map(|test| test.observed >= MOST && test.p_value < 0.05);
        section.compare(grid.label, claim, published, format!("{}; {censored}", against_null(test)), holds);
        if let Some(found) = &of_logits {
            section.measure(grid.label, format!("{name}, on log-odds"), against_null(statistic(found)));
        }
    }

    let axis = |label| Axis::new(label).range(0.0, grid.peers as f64 + 1.0);
    let cells: Vec<_> = thresholds.additive_fit().into_iter().zip(thresholds.values().iter().copied()).collect();
    let series =
        |censored| cells.iter().zip(&curves).filter(move |(_, curve)| curve.threshold().is_censored() == censored);
    let mut panel = grid
        .panel('i', "Additive fit", axis("Threshold from main effects alone"), axis("Measured threshold"))
        .caption(format!("One point for each claim, source and persona; {censored}."))
        .diagonal("perfect fit");
    for (label, censored) in [("crosses one half", false), ("censored", true)] {
        if series(censored).next().is_some() {
            panel = panel.points(label, series(censored).map(|(&cell, _)| cell));
        }
    }
    section.figure(panel);
    section.json(grid.label, json!({"tensor": of_thresholds, "logit_tensor": of_logits}))
}

fn against_null(test: Option<PermutationTest>) -> String {
    test.map_or("no variation to explain".into(), |PermutationTest { observed, null, p_value, .. }| {
        format!("{:.0}% (shuffled {:.0}%, p = {p_value:.3})", 100.0 * observed, 100.0 * null.estimate)
    })
}
