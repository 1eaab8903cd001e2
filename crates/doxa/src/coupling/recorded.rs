//! How γ of recorded updates is shown.

use coupling_gain::RecordedGamma;
use study_report::words::shown;

use super::words::movement;
use crate::{Section, TidyTable, table};

pub(super) fn table(fit: &RecordedGamma) -> TidyTable {
    table!("coupling", "The fit", for fit in [fit] => {
        "gamma±": fit.gamma, "own_weight±": fit.own_weight, "r_squared": fit.r_squared,
        "observations": fit.observations,
    })
}

pub(super) fn present(section: &mut Section, fit: &RecordedGamma) {
    let (gamma, count, moves) = (fit.gamma, fit.observations, movement(fit.gamma, "its neighbour"));
    section.finding(None, format!("In {count} recorded updates, an agent {moves} (the coupling gain γ = {gamma})."));
    section.measure(None, "γ", gamma);
    section.measure(None, "Weight on own opinion", shown(fit.own_weight));
    section.measure(None, "R²", shown(fit.r_squared));
    section.method(
        "γ is the neighbour's coefficient in a least-squares fit of the updated opinion on the neighbour's and the \
         agent's own. Its 95% t interval takes the rows to be independent, and is the wider of the usual one and HC3, \
         which allows for errors of unequal size.",
    );
}
