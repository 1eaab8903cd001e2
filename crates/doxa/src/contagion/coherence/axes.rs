//! The three axes of coherence, one at a time: panels a to d.

use belief_kernel::{FLAT_BELOW, Level};

use super::design::{Grid, Setting};
use crate::Section;
use crate::contagion::curves::{is_above, is_at_most, peers_axis, points, share_axis};
use crate::section::all_hold;

pub(super) fn report(section: &mut Section, grid: &Grid<'_>) {
    plausibility(section, grid);
    sources(section, grid);
    personas(section, grid);
}

fn plausibility(section: &mut Section, grid: &Grid<'_>) {
    let by_claim = grid.design.by_claim();
    draw(section, grid, 'a', "Plausibility of the claim", &by_claim);
    let [plausible, implausible] = grid.design.extremes().map(|claim| grid.design.plain(claim));
    if let Some(curve) = grid.curve(plausible) {
        let [alone, unanimous] = [0, grid.peers].map(|k| curve.chances()[k].interval());
        section.compare(
            grid.label,
            "Adoption needs reinforcement: rare with no peer, near certain with all",
            "0 and 1",
            format!("{:.2} and {:.2}", alone.estimate, unanimous.estimate),
            all_hold([is_at_most(alone, FLAT_BELOW), is_above(unanimous, 1.0 - FLAT_BELOW)]),
        );
    }
    let claim = "Less plausible claims need more peers";
    if compare_ends(section, grid, &by_claim, "Plausibility", claim, "yes (Fig. 1a)") {
        // An agent who believes with no peer at all was not won over by them.
        let threshold = grid.curve(implausible).map(|curve| curve.threshold().paper()).filter(|it| it.high > 0.0);
        let is_flat = grid.curve(implausible).is_some_and(|curve| curve.peer_effect() < FLAT_BELOW);
        let reached = threshold.and_then(|it| is_at_most(it, grid.peers as f64)).filter(|&won| !(won && is_flat));
        let claim = "Enough peers win over the agent even to an implausible claim";
        section.compare(grid.label, claim, "yes (Fig. 1a)", grid.threshold(implausible), reached);
    }
}

fn sources(section: &mut Section, grid: &Grid<'_>) {
    let by_source = grid.design.by_source();
    draw(section, grid, 'b', "Reliability of the source", &by_source);
    let claim = "Unreliable sources need more peers than experts";
    compare_ends(section, grid, &by_source, "The source", claim, "expert: 3; unreliable: 9.4");
}

fn personas(section: &mut Section, grid: &Grid<'_>) {
    let claims = grid.design.extremes();
    let [plausible, implausible] = claims.map(|claim| grid.design.by_persona(claim));
    draw(section, grid, 'c', "Persona, plausible claim", &plausible);
    let claim = "Hardened agents need more peers than credulous ones";
    let compared = compare_ends(section, grid, &plausible, "The persona", claim, "credulous: 1; hardened: never");
    if !compared || grid.design.claims.len() < 2 {
        return;
    }
    draw(section, grid, 'd', "Persona, implausible claim", &implausible);

    let last = plausible.len() - 1;
    let both = |persona: usize| [(claims[0], plausible[persona].1), (claims[1], implausible[persona].1)];
    let threshold = |(_, setting): (&Level, Setting<'_>)| grid.curve(setting).map(|curve| curve.threshold().paper());
    let is_eager = |persona| all_hold(both(persona).map(|cell| is_at_most(threshold(cell)?, 1.0)));
    let is_immune = |persona| all_hold(both(persona).map(|cell| is_above(threshold(cell)?, grid.peers as f64)));
    // What the opposite persona does too is not the persona's doing.
    let if_distinct = |own: Option<bool>, opposite| own.filter(|&holds| !holds || opposite == Some(false));
    section.compare(
        grid.label,
        "Credulous agents adopt either claim from a single peer",
        "1 peer for both",
        grid.thresholds(both(0)),
        if_distinct(is_eager(0), is_eager(last)),
    );
    section.compare(
        grid.label,
        "Hardened agents are immune",
        "never, for both",
        grid.thresholds(both(last)),
        if_distinct(is_immune(last), is_immune(0)),
    );

    let sensitive: Vec<_> =
        plausible.iter().zip(&implausible).map(|(easy, hard)| grid.needs_more(hard.1, easy.1)).collect();
    let names = plausible.iter().zip(&sensitive).filter(|(_, found)| **found == Some(true));
    let names = names.map(|((persona, _), _)| persona.name.as_str()).collect::<Vec<_>>().join(", ");
    let holds = if sensitive[0] == Some(true) || sensitive[last] == Some(true) {
        Some(false)
    } else if sensitive.contains(&Some(true)) {
        Some(true)
    } else {
        (!sensitive.contains(&None)).then_some(false)
    };
    let claim = "Only personas between the extremes respond to plausibility";
    section.compare(grid.label, claim, "trusting", if names.is_empty() { "none shown to" } else { &names }, holds);
}

/// Compares the last level of a factor with the first, and says whether there were two.
fn compare_ends(
    section: &mut Section,
    grid: &Grid<'_>,
    levels: &[(&Level, Setting<'_>)],
    factor: &str,
    claim: &str,
    published: &str,
) -> bool {
    let &[first, .., last] = levels else { return false };
    let (holds, ours) = (grid.needs_more(last.1, first.1), grid.thresholds([first, last]));
    let effect = match (holds, grid.needs_more(first.1, last.1)) {
        (Some(true), _) => "moves the threshold as expected",
        (_, Some(true)) => "moves the threshold the opposite way to that expected",
        (Some(false), Some(false)) => "moves the threshold by less than half a peer",
        _ => "may or may not move the threshold: these kernels cannot tell",
    };
    section.finding(grid.label, format!("{factor} {effect}. Peers needed for {ours}."));
    section.compare(grid.label, claim, published, ours, holds);
    true
}

fn draw(section: &mut Section, grid: &Grid<'_>, letter: char, title: &str, levels: &[(&Level, Setting<'_>)]) {
    let Some((_, first)) = levels.first() else { return };
    let caption = match letter {
        'a' => "One adoption kernel for each claim, from the most plausible.".to_owned(),
        _ => format!("Adoption kernels for “{}”", first.claim.text),
    };
    let panel = grid.panel(letter, title, peers_axis(grid.peers), share_axis("Probability of adopting"));
    let curves = levels.iter().filter_map(|&(level, setting)| Some((level, grid.curve(setting)?)));
    let panel = panel.caption(caption).horizontal("", 0.5);
    section.figure(curves.fold(panel, |panel, (level, curve)| panel.line(&level.name, points(curve))));
}
