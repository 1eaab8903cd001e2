//! Sections 5.2 and 5.4, and Appendix E: societies.

use opinion_dynamics::{Anchoring, AnchoringTest};
use social_graph::GraphSource;
use study_report::words::{shown, shown_to};

use super::conditions::{is_builtin, is_ordinary, is_positive, is_small, lies_in};
use crate::coupling::words::word;
use crate::coupling::{Arm, Blocks, RegimeCell, Regimes, TownHalls, panel};
use crate::{Outcome, OutcomeOf, Section};

/// A gap counts as frozen if its retention is this close to 1. The paper's frozen societies reach 1.09.
const FROZEN: f64 = 0.1;
/// The level at which a permutation test counts as a finding.
const SIGNIFICANT: f64 = 0.05;
/// The final spreads of the yielders and of the resisters, on the default networks of [`TownHalls`].
const SPREADS: [&str; 5] = [
    "3.0 and 4.6; 59 to 76",
    "35 and 36; 64 to 72",
    "8.6 and 7.6; 57 to 75",
    "4.4 and 11; 66 to 76",
    "2.0 and 7.4; 41 to 68",
];
/// What the paper says of two measures across models, with the sign that it reports.
const CORRELATIONS: [(&str, &str, &str, f64); 3] = [
    (
        "p_ft_and_spread",
        "A higher p_ft goes with a lower final spread",
        "r −0.70 [−0.87, −0.48], ρ −0.66, p = 0.008",
        -1.0,
    ),
    ("gamma_and_spread", "Pairwise γ orders societies backwards", "the highest γ holds, the lowest two converge", 1.0),
    ("gamma_and_p_ft", "A higher pairwise γ goes with a lower p_ft", "ρ −0.48, p = 0.07", -1.0),
];

pub(super) fn regimes(section: &mut Section, settings: &Regimes, Outcome { subjects, .. }: &OutcomeOf<Regimes>) {
    let is_like = |graph: &GraphSource| {
        let is_regular = ["ring", "complete"].iter().any(|family| graph.to_string().starts_with(family));
        matches!(graph, GraphSource::Generated(topology) if is_regular && is_small(topology.node_count()))
    };
    let is_plain = settings.roster.is_none() && settings.memory == 0;
    if !(is_plain
        && is_ordinary(&settings.topic, &settings.personas[0])
        && settings.networks.iter().all(|it| is_like(&it.graph)))
    {
        return;
    }
    let mut sparsest = Vec::new();
    for who in subjects {
        let (sparse, dense) = (&who.cells[0], &who.cells[settings.networks.len() - 1]);
        let (label, test) = (who.label.as_str(), &who.anchoring[&sparse.persona]);
        if sparse.mean_degree < dense.mean_degree {
            let (claim, (ours, holds)) =
                ("A sparse network keeps more spread than a dense one", contrast(sparse, dense));
            let holds = holds.filter(|_| !test.is_mostly_chance());
            section.compare(label, claim, "6.9 against 0.2; 4.9 against 3.6", ours, holds);
        }
        anchoring(section, label, test);
        sparsest.extend(sparse.gamma.slope.value.filter(|_| !test.is_mostly_chance()).map(|gamma| (gamma, sparse)));
    }
    sparsest.sort_by(|a, b| a.0.estimate.total_cmp(&b.0.estimate));
    let (ours, holds) = match sparsest[..] {
        [(low, stubborn), .., (high, pliant)] => {
            let (spreads, holds) = contrast(stubborn, pliant);
            let ours = format!("{spreads}, at γ = {:.2} and {:.2}", low.estimate, high.estimate);
            (ours, holds.filter(|_| low.high < high.low))
        }
        _ => ("needs two models not ruled by chance".into(), None),
    };
    let published = "6.9 ± 1.9 against 4.9 ± 0.9, at γ = 0.15 and 0.43";
    section.compare_models("A lower γ keeps more spread on a sparse network", published, ours, holds);
}

/// Two final spreads, and whether the first is above the second.
fn contrast(RegimeCell { observed: first, .. }: &RegimeCell, second: &RegimeCell) -> (String, Option<bool>) {
    let ours = format!("{} against {}", shown_to(1, first.final_spread), shown_to(1, second.observed.final_spread));
    (ours, is_positive(first.spread_beyond(&second.observed)))
}

fn anchoring(section: &mut Section, label: &str, test: &AnchoringTest) {
    let ours = test.fit.as_ref().map_or("not identified".into(), |fit| {
        format!("initial {}, previous {}, R² {}", fit.initial, fit.previous, shown(fit.r_squared))
    });
    let (published, holds) = ("initial within ±0.08, R² ≥ 0.94", test.anchoring.map(|it| it == Anchoring::Current));
    section.compare(label, "Agents that move anchor to their previous opinion", published, ours, holds);
}

pub(super) fn blocks(section: &mut Section, settings: &Blocks, Outcome { overall, subjects, .. }: &OutcomeOf<Blocks>) {
    let is_generated = matches!(settings.graph, GraphSource::Generated(_)) && settings.first_block.is_empty();
    let is_plain = settings.roster.is_none() && settings.memory == 0;
    if !(is_plain
        && is_generated
        && is_ordinary(&settings.topic, &settings.baseline)
        && is_builtin(&*settings.biased, &["confirmation-bias"]))
    {
        return;
    }
    for who in subjects {
        let mut compare = |claim, published, Arm { observed, by_chance, .. }: &Arm, low, high| {
            let holds = lies_in(observed.gap_retention, low, high).filter(|_| !by_chance);
            section.compare(who.label.as_str(), claim, published, shown(observed.gap_retention), holds);
        };
        compare("Default agents close the gap", "0.38 to 0.55 is kept", &who.baseline, 0.0, 1.0 - FROZEN);
        compare("Confirmation-bias agents freeze it", "1.02 to 1.09 is kept", &who.biased, 1.0 - FROZEN, 1.0 + FROZEN);
    }
    let by_chance = subjects.iter().flat_map(|who| who.arms()).any(|arm| arm.by_chance);
    let ours = overall.in_words().unwrap_or("needs two models".into());
    let holds = is_positive(overall.paired_test.map(|test| test.difference)).filter(|_| !by_chance);
    let published = "0.58 ± 0.06, t(4) = 23.5, p < 0.0001";
    section.compare_models("Across models, confirmation bias keeps more of the gap", published, ours, holds);
}

pub(super) fn town_halls(section: &mut Section, settings: &TownHalls, outcome: &OutcomeOf<TownHalls>) {
    let (Outcome { overall, subjects, .. }, papers) = (outcome, TownHalls::default().networks);
    let conditions: Vec<_> = settings.networks.iter().map(|it| papers.iter().position(|paper| paper == it)).collect();
    let is_plain = settings.roster.is_none() && settings.memory == 0;
    if !is_plain || !is_ordinary(&settings.topic, &settings.persona) || conditions.iter().all(Option::is_none) {
        return;
    }
    for who in subjects {
        for (hall, at) in who.networks.iter().zip(&conditions).filter_map(|(hall, at)| Some((hall, (*at)?))) {
            let claim = format!("Yielders converge and resisters hold: {}", hall.runs.network);
            let forecast = word(who.forecast).unwrap_or("undetermined".into());
            let ours = format!("{}, forecast: {forecast}", shown_to(1, hall.runs.final_spread));
            let published = format!("spread {}", SPREADS[at]);
            section.compare(who.label.as_str(), claim, published, ours, who.is_as_forecast(hall));
        }
        anchoring(section, &who.label, &who.anchoring);
    }
    if conditions.contains(&None) {
        return;
    }
    for (key, claim, published, sign) in CORRELATIONS {
        let Some(found) = &overall.panel[key] else {
            let why = if subjects.len() < 4 { "needs four models" } else { "too few models differ" };
            section.compare_models(claim, published, why, None);
            continue;
        };
        let by_chance =
            key.ends_with("spread") && found.models.iter().any(|&at| subjects[at].anchoring.is_mostly_chance());
        let holds = (found.spearman.p_value < SIGNIFICANT && !by_chance)
            .then_some(found.spearman.coefficient.estimate * sign > 0.0);
        section.compare_models(claim, published, panel::in_words(found), holds);
    }
    let (separated, judged) = (overall.separated_networks.as_ref().map(Vec::len), overall.judged_networks);
    let ours =
        separated.map_or("needs a yielder and a resister".into(), |count| format!("on {count} of {judged} networks"));
    let holds = separated.map(|count| count == judged);
    section.compare_models("Every yielder ends below every resister", "on 5 of 5 networks", ours, holds);
}
