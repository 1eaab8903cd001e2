//! γ of recorded updates: the settings that choose its fit, and how it is shown.

use std::path::Path;

use coupling_gain::{RecordedGamma, Updates};
use serde::{Deserialize, Deserializer};
use study_report::words::shown;

use crate::{Context, Error, Result, Section, TidyTable, table};

/// The `control` that asks for the pooled fit.
const NONE: &str = "none";

/// A γ this small is the rounding error of a log without noise, whatever its interval.
const ROUNDING: f64 = 1e-9;

/// A list of names, or one text with commas between them as the flag has.
pub(super) fn column_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a column's name, or a list of names")]
    enum Names {
        Joined(String),
        Listed(Vec<String>),
    }
    Ok(match Names::deserialize(deserializer)? {
        Names::Joined(names) => names.split(',').map(str::to_owned).collect(),
        Names::Listed(names) => names,
    })
}

pub(super) fn fit(path: Option<&Path>, control: &[String], context: &mut Context) -> Result<Option<RecordedGamma>> {
    let Some(path) = path else {
        let mistake = "`control` names columns of `observations`; give that table, or leave it out";
        return if control.is_empty() { Ok(None) } else { Err(Error::invalid(mistake)) };
    };
    let updates = Updates::from_table(&context.input(path)?)?;
    Ok(Some(match control {
        [] => updates.gamma(),
        [only] if only.eq_ignore_ascii_case(NONE) => updates.gamma_within(&control[..0]),
        columns => updates.gamma_within(columns),
    }?))
}

pub(super) fn table(fit: &RecordedGamma) -> TidyTable {
    table!("coupling", "The fit", for fit in [fit] => {
        "gamma±": fit.gamma, "own_weight±": fit.own_weight, "r_squared": fit.r_squared,
        "observations": fit.observations,
    })
}

pub(super) fn present(fit: &RecordedGamma) -> Section {
    let mut section = Section::new("How closely do recorded updates go with the neighbours' opinions?");
    let (gamma, count, groups) = (fit.gamma, fit.observations, fit.control.join(" and "));
    let among = if groups.is_empty() { "own opinion".to_owned() } else { format!("own opinion and {groups}") };
    let found = if gamma.contains(0.0) || gamma.estimate.abs() < ROUNDING {
        "the update has no clear association with the neighbour's opinion".to_owned()
    } else {
        let (size, way) = (gamma.estimate.abs(), if gamma.estimate > 0.0 { "higher" } else { "lower" });
        format!("a neighbour's opinion that is one point higher is associated with an update {size:.2} points {way}")
    };
    section.finding(None, format!("In {count} recorded updates, with the {among} held fixed, {found} (γ = {gamma})."));
    section.finding(None, "An association in a log measures influence only if the neighbours were assigned at random.");
    section.measure(None, "γ", gamma);
    section.measure(None, "Weight on own opinion", shown(fit.own_weight));
    section.measure(None, if groups.is_empty() { "R²" } else { "R² within groups" }, shown(fit.r_squared));
    let effects = if groups.is_empty() { "all rows pooled".to_owned() } else { format!("fixed effects for {groups}") };
    section.method(format!(
        "γ is the neighbour's coefficient in a least-squares fit of the updated opinion on the neighbour's and the \
         agent's own, with {effects}. Its 95% t interval takes the rows to be independent, and is the wider of the \
         usual one and HC3, which allows for errors of unequal size."
    ));
    section
}
