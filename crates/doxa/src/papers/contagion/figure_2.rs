//! The findings about populations.

use belief_kernel::Level;
use netsim::{ClusteringEffect, LEAST_AREA, LoopPoint};
use study_report::Section;
use study_stats::all_hold;

use super::published::*;
use crate::contagion::drawing::Canvas;
use crate::contagion::population::{clustering::describe_test, tipping::describe_states};
use crate::contagion::{ByClaim, ClusteringTest, ClusteringTests, Ignited, Loops, TippingPoint};

pub(super) fn ignition(section: &mut Section, who: Canvas<'_>, found: &ByClaim<Ignited>) {
    let (Some(transition), [first, .., last]) = (found.transition(), &found.claims[..]) else { return };
    who.panel(section, "ignition", "2a");
    who.panel(section, "ignition-outcomes", "2b");
    let (first, last, claims) = (first.outcome.probability, last.outcome.probability, found.claims.len());
    let ours = format!("from {first} to {last}, with {} of {claims} claims between", transition.between);
    who.compare(section, SHARP, ours, transition.sharp);
    let bimodal = Level::list(found.claims.iter().filter(|it| it.outcome.is_bimodal()).map(|it| &it.claim));
    let ours = format!("for {}", if bimodal.is_empty() { "no claim" } else { &bimodal });
    who.compare(section, BIMODAL, ours, transition.bimodal);
}

pub(super) fn clustering(section: &mut Section, who: Canvas<'_>, ClusteringTests { tests, .. }: &ClusteringTests) {
    let Some(first) = tests.first() else { return };
    who.panel(section, &format!("clustering-{}-seeds", first.seed_placement), "2c");
    let (high, low) = (first.comparison.clustered.clustering, first.comparison.random.clustering);
    let is_clustered = first.effect != ClusteringEffect::NotClustered;
    who.compare(section, REWIRING, format!("{high:.2} to {low:.2}"), is_clustered.then_some(low < high));
    for ClusteringTest { seed_placement, marginal, comparison, .. } in tests {
        let test = comparison.against_random;
        let [clustered, random] = [&comparison.clustered, &comparison.random].map(|it| it.outcome.mean_final.estimate);
        let is_found = test.p_value < 0.05;
        let is_decided = is_clustered && *marginal && (is_found || test.rank_biserial.high < RANK_BISERIAL);
        let ours = format!("{clustered:.2} against {random:.2}; {}", describe_test(test));
        let finding = format!("{} ({seed_placement} seeds)", CLUSTERING.0);
        section.compare(who.label, finding, CLUSTERING.1, ours, is_decided.then_some(is_found));
    }
}

pub(super) fn hysteresis(section: &mut Section, who: Canvas<'_>, ByClaim { claims, basis }: &ByClaim<Loops>) {
    let [first, middle, last] = &claims[..] else { return };
    let ends = claims.iter().map(|Loops { claim, loops, no_zealots }| {
        let LoopPoint { up, down, .. } = loops.everyone.points[0];
        let [before, after, idle] = [up, down, *no_zealots].map(|share| share.estimate);
        format!("{claim}: {before:.2} before, {after:.2} after, {idle:.2} with no zealots")
    });
    // A claim at the floor or the ceiling has no say.
    let is_free = |it: &Loops| !basis.is_pinned(Some(&it.claim.name));
    let holds = all_hold(claims.iter().map(|it| it.loops.locks_in().filter(|_| is_free(it))));
    who.compare(section, LOCK_IN, ends.collect::<Vec<_>>().join("; "), holds);

    // A loop confirms nothing unless the zealots drove it.
    let judge =
        |it: &Loops, verdict: Option<bool>| verdict.filter(|&holds| is_free(it) && (!holds || it.loops.is_driven()));
    for ((it, finding), panel) in claims.iter().zip(LOOPS).zip(["2d", "2e", "2f"]) {
        let area = it.loops.everyone.area;
        who.panel(section, &format!("hysteresis-{}", it.claim.name), panel);
        who.compare(section, finding, format!("{area:.3}"), judge(it, area.is_above(LEAST_AREA)));
    }
    let [a, b, c] = [first, middle, last].map(|it| it.loops.everyone.area);
    let wider =
        |a: &Loops, b: &Loops| b.loops.wider_than(&a.loops).ok().filter(|_| is_free(a) && is_free(b))?.is_above(0.0);
    let holds = all_hold([wider(first, middle), wider(middle, last), c.is_above(LEAST_AREA)]);
    who.compare(
        section,
        WIDENS,
        format!("{:.3}, {:.3}, {:.3}", a.estimate, b.estimate, c.estimate),
        judge(last, holds),
    );
    let ours = format!("area {c:.3}, and {:.3} in the control", last.loops.control.area);
    who.compare(section, RETENTION, ours, judge(last, last.loops.retention_effect.is_above(LEAST_AREA)));
}

pub(super) fn tipping(section: &mut Section, who: Canvas<'_>, found: &ByClaim<TippingPoint>) {
    if !found.claims.is_empty() {
        who.compare(section, BISTABLE, format!("the mean field {}", describe_states(found)), found.any_bistable());
    }
}
