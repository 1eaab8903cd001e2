//! The findings about one agent.

use belief_kernel::{Catalogue, Curve, FLAT_BELOW, Level, Prompts, is_pinned};
use study_report::Section;
use study_stats::{PermutationTest, all_hold};

use super::published::*;
use crate::contagion::Grid;
use crate::contagion::coherence::design::{About, Series, Setting};
use crate::contagion::coherence::present::{against_null, change, collapse, threshold, thresholds};
use crate::contagion::drawing::Canvas;

/// The share of variance from which one curve, one component or main effects count as explaining it.
const MOST: f64 = 0.85;

/// The smallest drop in log-odds that counts as an effect.
const LEAST_DROP: f64 = 0.2;

const RULES: &str = "A published finding about thresholds is not judged on an agent whose chance of belief stays below \
    0.2, or above 0.8, for every claim. One about the first or the last persona is not judged if the opposite one does \
    the same. One about variance holds from 85% with p < 0.05, and is not judged if most thresholds are censored. \
    Effects are judged again on mean log-odds, where nothing is censored, and count there from 0.2.";

pub(super) fn coherence(section: &mut Section, who: Canvas<'_>, grid: &Grid, prompts: &Prompts) {
    let (design, built_in) = (&grid.design, Catalogue::built_in());
    let Some(family) = papers_family(&design.claims, &grid.elicitation, prompts) else { return };
    let (has_sources, has_personas) = (design.sources == family.sources, design.personas == built_in.personas);
    // Each finding says that every later level needs more peers than the first.
    let mut effects = vec![(PLAUSIBILITY, "plausibility".to_owned(), "1a", ends(design.by_claim()))];
    if has_sources {
        effects.push((SOURCE, "sources".into(), "1b", ends(design.by_source())));
    }
    if has_personas {
        effects.push((PERSONA, "personas-plausible".into(), "1c", ends(design.by_persona(&design.claims[0]))));
    }
    let priors = [&family.claim_priors, &built_in.source_priors, &built_in.disposition_priors];
    for (at, about) in About::ALL.into_iter().enumerate() {
        if design.priors[at] == *priors[at] && (has_sources || !matches!(about, About::Source)) {
            effects.push((PRIORS[at], format!("{about}-priors"), ["1e", "1f", "1g"][at], design.by_prior(about)));
        }
    }
    section.method(RULES);

    let is_stuck =
        |series: &Series<'_>| is_pinned(series.iter().filter_map(|it| grid.curve(it.1)).flat_map(Curve::estimates));
    let unless_stuck = |section: &mut Section, series: &Series<'_>, judge: &dyn Fn(&mut Section)| {
        let first = section.comparisons.len();
        judge(section);
        if is_stuck(series) {
            withhold(section, first);
        }
    };
    unless_stuck(section, &design.by_claim(), &|section| reinforcement(section, who, grid));
    for (finding, stem, panel, series) in &effects {
        who.panel(section, stem, panel);
        let holds = all_hold(series[1..].iter().map(|&(_, harder)| grid.needs_more(harder, series[0].1)));
        unless_stuck(section, series, &|section| {
            who.compare(section, *finding, thresholds(grid, series.clone()), holds)
        });
    }
    if has_personas {
        let all = design.extremes().map(|claim| design.by_persona(claim)).concat();
        unless_stuck(section, &all, &|section| personas(section, who, grid));
    }
    effects.iter().for_each(|(finding, .., series)| on_log_odds(section, who, grid, *finding, series));
    if has_sources && has_personas {
        dimensions(section, who, grid);
    }
}

fn ends(series: Series<'_>) -> Series<'_> {
    vec![series[0], series[series.len() - 1]]
}

fn on_log_odds(section: &mut Section, who: Canvas<'_>, grid: &Grid, finding: Published, series: &Series<'_>) {
    let drops = series[1..].iter().map(|&(level, harder)| Some((level, grid.log_odds_drop(harder, series[0].1)?)));
    let Some(drops) = drops.collect::<Option<Vec<_>>>() else { return };
    let ours: Vec<_> = drops.iter().map(|(level, drop)| format!("{level}: {}", change(*drop))).collect();
    let holds = all_hold(drops.iter().map(|(_, drop)| drop.is_above(LEAST_DROP)));
    let ours = format!("against {}, {}", series[0].0, ours.join("; "));
    section.compare(who.label, format!("On log-odds: {}", finding.0), finding.1, ours, holds);
}

fn reinforcement(section: &mut Section, who: Canvas<'_>, grid: &Grid) {
    let [plausible, implausible] = grid.design.extremes().map(|claim| grid.curve(grid.design.plain(claim)));
    if let Some([alone, unanimous]) = plausible.map(|curve| curve.ends()) {
        let holds = all_hold([alone.is_at_most(FLAT_BELOW), unanimous.is_above(1.0 - FLAT_BELOW)]);
        who.compare(section, REINFORCEMENT, format!("{:.2} and {:.2}", alone.estimate, unanimous.estimate), holds);
    }
    // An agent who believes with no peer at all was not won over by them.
    let needed = implausible.map(|curve| curve.threshold().paper()).filter(|needed| needed.high > 0.0);
    let is_flat = implausible.is_some_and(|curve| curve.peer_effect() < FLAT_BELOW);
    let reached = needed.and_then(|needed| needed.is_at_most(grid.peers as f64)).filter(|&won| !(won && is_flat));
    who.compare(section, WON_OVER, threshold(implausible), reached);
}

fn personas(section: &mut Section, who: Canvas<'_>, grid: &Grid) {
    who.panel(section, "personas-implausible", "1d");
    let claims = grid.design.extremes();
    let [plausible, implausible] = claims.map(|claim| grid.design.by_persona(claim));
    let last = plausible.len() - 1;
    let both = |persona: usize| [(claims[0], plausible[persona].1), (claims[1], implausible[persona].1)];
    let needed = |(_, setting): (&Level, Setting<'_>)| grid.curve(setting).map(|curve| curve.threshold().paper());
    let is_eager = |persona| all_hold(both(persona).map(|cell| needed(cell)?.is_at_most(1.0)));
    let is_immune = |persona| all_hold(both(persona).map(|cell| needed(cell)?.is_above(grid.peers as f64)));
    // What the opposite persona does too is not the persona's doing.
    let if_distinct = |own: Option<bool>, opposite| own.filter(|&holds| !holds || opposite == Some(false));
    who.compare(section, CREDULOUS, thresholds(grid, both(0)), if_distinct(is_eager(0), is_eager(last)));
    who.compare(section, HARDENED, thresholds(grid, both(last)), if_distinct(is_immune(last), is_immune(0)));

    let responds: Vec<_> = (0..=last).map(|at| grid.needs_more(implausible[at].1, plausible[at].1)).collect();
    let those = plausible.iter().zip(&responds).filter(|(_, responds)| **responds == Some(true));
    let names = Level::list(those.map(|((persona, _), _)| *persona));
    let holds = match responds.contains(&Some(true)) {
        true => Some(responds[0] != Some(true) && responds[last] != Some(true)),
        false => (!responds.contains(&None)).then_some(false),
    };
    who.compare(section, BETWEEN, if names.is_empty() { "none shown to" } else { &names }, holds);
}

fn dimensions(section: &mut Section, who: Canvas<'_>, grid: &Grid) {
    who.panel(section, "master-curve", "1h");
    who.panel(section, "additive-fit", "1i");
    let master = grid.master_curve.as_ref().filter(|master| 2 * master.curves >= grid.design.unprimed().len());
    who.compare(section, COLLAPSE, collapse(grid), master.and_then(|master| Some(master.collapse? >= MOST)));

    let Some((censored, cells)) = grid.thresholds.as_ref().map(|it| (it.censored(), it.values().len())) else { return };
    let explains = |test: PermutationTest| test.observed >= MOST && test.p_value < 0.05;
    let found = grid.tensor.as_ref();
    let tests = [(ONE_COMPONENT, found.and_then(|it| it.first_component)), (ADDITIVE, found.map(|it| it.additive))];
    for (finding, test) in tests {
        let holds = test.filter(|_| 2 * censored <= cells).map(explains);
        who.compare(section, finding, format!("{}; {censored} of {cells} censored", against_null(test)), holds);
    }
    let Some(found) = &grid.logit_tensor else { return };
    for (finding, test) in [(ONE_COMPONENT, found.first_component), (ADDITIVE, Some(found.additive))] {
        section.compare(
            who.label,
            format!("On log-odds: {}", finding.0),
            finding.1,
            against_null(test),
            test.map(explains),
        );
    }
}
