//! How the dynamics that were fitted to a log are shown.

use opinion_dynamics::{DynamicsFit, FittedDynamics};
use study_report::words::decimals;
use validity_diag::Scale;

use super::verdict;
use crate::coupling::words::word;
use crate::{Section, TidyTable, table};

const METHOD: &str = "Each of the four dynamics is x ← γWx + (1 − γ − η)·anchor + η·prior, where the anchor is the \
    current opinion for DeGroot and the initial one for Friedkin-Johnsen. It is fitted to single updates by least \
    squares, with 95% CR2 intervals over runs or their clusters. Each of those is then held out in turn, and forecast \
    from its starts alone. The error is the root-mean-square miss over all rounds. A prior is preferred only if its \
    pull is clearly not zero, and it lowers the mean squared miss by more than the standard error of that difference.";

pub(super) fn table(all: Option<&DynamicsFit>) -> TidyTable {
    table!("dynamics-fit", "Each of the dynamics, fitted to the runs", for all in all.into_iter(), for fit in &all.fits => {
        "dynamics": word(fit.dynamics), "best": fit.dynamics == all.best, "gamma±": fit.gamma, "eta±": fit.eta,
        "prior±": fit.prior, "error": fit.error, "excess±": fit.excess,
    })
}

/// Adds the findings, and returns the answer in a sentence.
pub(super) fn present(section: &mut Section, group: Option<&str>, all: &DynamicsFit, scale: Scale) -> String {
    let digits = decimals(scale.span(100.0)) + 1;
    let parameters = |fit: &FittedDynamics| {
        let eta = fit.eta.map(|eta| format!(", η = {eta:.3}")).unwrap_or_default();
        let prior = fit.prior.map(|prior| format!(", prior {}", verdict::opinion(scale, prior, digits - 1)));
        format!("γ = {:.3}{eta}{}", fit.gamma, prior.unwrap_or_default())
    };
    let Some(best) = all.chosen() else { return String::new() };
    let rivals: Vec<_> = all.rivals.iter().map(ToString::to_string).collect();
    let answer = match &rivals[..] {
        _ if best.error >= all.unchanged_error => "No fitted dynamics forecast better than “nobody moves”.".into(),
        [] => format!("Held-out runs favour {}.", all.best),
        _ => format!("Held-out runs favour {}, but not clearly over {}.", all.best, rivals.join(" or ")),
    };
    let text = format!(
        "{answer} With {}, {} misses by {:.digits$}, where “nobody moves” misses by {:.digits$}.",
        parameters(best),
        all.best,
        best.error,
        all.unchanged_error
    );
    section.finding(group, text);
    for fit in &all.fits {
        section.measure(group, fit.dynamics.to_string(), format!("error {:.digits$}; {}", fit.error, parameters(fit)));
    }
    all.unidentified.iter().for_each(|dynamics| section.measure(group, dynamics.to_string(), "not identified"));
    section.method(METHOD);
    answer
}
