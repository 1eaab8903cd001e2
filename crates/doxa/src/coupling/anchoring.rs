//! The anchoring regression of the paper's Appendix E, on the runs of a society experiment.

use opinion_dynamics::{Anchoring, AnchoringFit, AnchoringTest, SocietyRun, anchoring_regression};
use study_stats::Estimate;

use super::agents::Role;
use super::present::{by_position, columns, shown};
use super::societies::Outcome;
use crate::{Axis, Figure, Section, TidyTable, row};

/// Above this weight on a prior, forecasts from γ alone leave out too much.
const STRONG_PRIOR: f64 = 0.1;
/// Below this R², most of what members say has no cause in the society.
const MOSTLY_EXPLAINED: f64 = 0.5;

/// The regression over all of a role's complete runs.
pub(super) fn regress(outcomes: &[Outcome<'_>]) -> AnchoringTest {
    anchoring_regression(&outcomes.iter().flat_map(Outcome::complete).cloned().collect::<Vec<SocietyRun>>())
}

/// The anchoring that the regression found or, failing that, the one that the role's prompts invite.
pub(super) fn assumed(role: Role<'_>, test: &AnchoringTest) -> Anchoring {
    test.anchoring.unwrap_or(if role.persona.recalls_initial { Anchoring::Initial } else { Anchoring::Current })
}

pub(super) fn word(anchoring: Anchoring) -> &'static str {
    match anchoring {
        Anchoring::Initial => "initial",
        Anchoring::Current => "current",
    }
}

/// Adds each role's regression to a section. Those of the `leading` persona are drawn and set beside the paper's.
pub(super) fn present(section: &mut Section, stem: &str, leading: &str, tests: &[(Role<'_>, &AnchoringTest)]) {
    let header =
        "model persona anchoring initial± previous± neighbours± prior_weight r_squared noise collinearity updates";
    let mut table = TidyTable::new(format!("{stem}-anchoring"), "The weights in each new opinion", columns(header));
    for &(role, test) in tests {
        let (label, persona, fit) = (role.who.label.as_str(), &role.persona.name, test.fit.as_ref());
        table.push(row![
            label,
            persona,
            test.anchoring.map_or("not identified", word),
            fit.map(|fit| fit.initial),
            fit.map(|fit| fit.previous),
            fit.map(|fit| fit.neighbours),
            fit.map(|fit| fit.prior_weight),
            fit.and_then(|fit| fit.r_squared),
            fit.map(|fit| fit.noise),
            fit.map(|fit| fit.collinearity),
            fit.map(|fit| fit.updates),
        ]);
        section.finding(label, format!("{} (Persona: {persona}.)", test.explanation));
        caution(section, role, test);
    }
    section.table(table);

    let leading: Vec<_> = tests.iter().filter(|(role, _)| role.persona.name == leading).collect();
    for (role, test) in &leading {
        let ours = test.fit.as_ref().map_or("not identified".into(), |fit| {
            format!("initial {}, previous {}, R² {}", fit.initial, fit.previous, shown(fit.r_squared))
        });
        section.compare(
            role.who.label.as_str(),
            "Agents that move anchor to their previous opinion",
            "initial within ±0.08, R² ≥ 0.94",
            ours,
            test.anchoring.map(|anchoring| anchoring == Anchoring::Current),
        );
    }
    let models = Axis::new("").categories(leading.iter().map(|(role, _)| &role.who.label));
    let weights = |weight: fn(&AnchoringFit) -> Estimate| {
        by_position(leading.iter().map(|(_, test)| test.fit.as_ref().map(weight)))
    };
    section.figure(
        Figure::new(
            format!("{stem}-anchoring"),
            "What a new opinion is made of",
            models,
            Axis::new("Weight").range(0.0, 1.0),
        )
        .caption("Friedkin-Johnsen agents weigh their initial opinion, and DeGroot agents their previous one.")
        .points("initial opinion", weights(|fit| fit.initial))
        .points("previous opinion", weights(|fit| fit.previous))
        .points("neighbours' mean", weights(|fit| fit.neighbours))
        .horizontal("", 0.0),
    );
    section.method(
        "The anchoring regression fits each new opinion on the member's initial opinion, its previous one and its \
         neighbours' mean, over all complete runs. What the three weights leave of 1 is the weight on a prior.",
    );
}

/// Whether members' replies owe more to chance than to anything held or heard. Such societies stay apart without
/// resisting and cross a gap without yielding, so they can confirm no claim about either.
pub(super) fn is_mostly_chance(test: &AnchoringTest) -> bool {
    test.fit.as_ref().and_then(|fit| fit.r_squared).is_some_and(|r_squared| r_squared < MOSTLY_EXPLAINED)
}

/// Closes a headline about societies, and says so if chance rules them.
pub(super) fn ending(by_chance: bool) -> &'static str {
    if by_chance { ", mostly by chance." } else { "." }
}

/// Cautions if the role's societies are ruled by chance or by a prior, and not by their coupling.
pub(super) fn caution(section: &mut Section, role: Role<'_>, test: &AnchoringTest) {
    if let Some(why) = misfit(test) {
        section.caution(role.who.label.as_str(), format!("With the {} persona, {why}", role.persona.name));
    }
}

/// Why the spread of these societies says little about their coupling, if that is so.
fn misfit(test: &AnchoringTest) -> Option<String> {
    let percent = test.fit.as_ref().filter(|fit| fit.prior_weight > STRONG_PRIOR).map(|fit| 100.0 * fit.prior_weight);
    chance(test).or(percent.map(|percent| {
        format!(
            "about {percent:.0}% of each new opinion comes from a prior, which draws members together whatever their \
             coupling."
        )
    }))
}

/// The evidence that chance rules these societies, if it does, as the end of a sentence.
pub(crate) fn chance(test: &AnchoringTest) -> Option<String> {
    let fit = test.fit.as_ref().filter(|_| is_mostly_chance(test))?;
    Some(format!(
        "what members held and heard explains only {:.0}% of what they say next, and the rest has a standard deviation \
         of {:.0} points. So their spread mostly shows how much replies vary by chance.",
        100.0 * fit.r_squared?,
        fit.noise
    ))
}
