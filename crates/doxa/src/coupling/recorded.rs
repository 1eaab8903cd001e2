//! γ of recorded updates: how it is fitted and shown.

use coupling_gain::{RecordedGamma, Updates};
use study_report::by_position;
use study_report::words::shown;
use study_tables::{Headings, Table};
use validity_diag::Scale;

use crate::published::{self, Grouped};
use crate::{Axis, Figure, Result, Section, TidyTable, table};

/// A γ this small is the rounding error of a log without noise, whatever its interval.
const ROUNDING: f64 = 1e-9;

/// The keys that say how to read and fit `observations`.
#[derive(Default, PartialEq)]
pub(super) struct Keys {
    pub columns: Headings,
    pub by: Vec<String>,
    pub control: Vec<String>,
    pub cluster: Option<String>,
    pub scale: Option<Scale>,
}

impl Keys {
    pub fn fit(&self, table: &Table) -> Result<Grouped<RecordedGamma>> {
        let place = |opinion| self.scale.map_or(Ok(opinion), |scale| scale.place(opinion));
        Grouped::of(&Updates::read_by(table, &self.columns, &self.by, place)?, |updates| {
            Ok(updates.fit(published::control(&self.control), self.cluster.as_deref())?)
        })
    }
}

pub(super) fn table(fits: &Grouped<RecordedGamma>) -> TidyTable {
    fits.table(|fit| {
        table!("coupling", "The fit", for fit in [fit] => {
            "gamma±": fit.map(|fit| fit.gamma), "own_weight±": fit.and_then(|fit| fit.own_weight),
            "r_squared": fit.and_then(|fit| fit.r_squared), "observations": fit.map(|fit| fit.observations),
        })
    })
}

pub(super) fn present(fits: &Grouped<RecordedGamma>, scale: Option<Scale>) -> Section {
    let mut section = Section::new("How closely do recorded updates go with the neighbours' opinions?");
    let (results, is_log) = (fits.results(), scale.is_some_and(Scale::is_log));
    results.iter().for_each(|(group, fit)| describe(&mut section, group.as_deref(), fit, is_log));
    if let Grouped::By { .. } = fits {
        let groups = Axis::new("").categories(results.iter().filter_map(|(group, _)| group.as_ref()));
        let figure = Figure::new("coupling", "Coupling gain", groups, "γ")
            .caption("0 ignores the neighbours and 1 adopts their opinion. Whiskers are 95% intervals.")
            .points("", by_position(results.iter().map(|(_, fit)| Some(fit.gamma))));
        section.figure(figure.horizontal("", 0.0));
    }
    section.finding(None, "An association in a log measures influence only if the neighbours were assigned at random.");
    section
}

fn describe(section: &mut Section, group: Option<&str>, fit: &RecordedGamma, is_log: bool) {
    let (gamma, count, groups) = (fit.gamma, fit.observations, fit.control.join(" and "));
    let among = if groups.is_empty() { "own opinion".to_owned() } else { format!("own opinion and {groups}") };
    let found = if gamma.contains(0.0) || gamma.estimate.abs() < ROUNDING {
        "the update has no clear association with the neighbour's opinion".to_owned()
    } else {
        let (size, way) = (gamma.estimate.abs(), if gamma.estimate > 0.0 { "higher" } else { "lower" });
        let (step, unit) = if is_log { ("1%", "%") } else { ("one point", " points") };
        format!("a neighbour's opinion that is {step} higher is associated with an update {size:.2}{unit} {way}")
    };
    if group.is_some() {
        section.headline(group, format!("The coupling gain is {gamma}, in {count} updates."));
    }
    section.finding(group, format!("In {count} recorded updates, with the {among} held fixed, {found} (γ = {gamma})."));
    section.measure(group, "γ", gamma);
    section.measure(group, "Weight on own opinion", shown(fit.own_weight));
    section.measure(group, if groups.is_empty() { "R²" } else { "R² within groups" }, shown(fit.r_squared));
    let effects = if groups.is_empty() { "all rows pooled".to_owned() } else { format!("fixed effects for {groups}") };
    let interval = match &fit.cluster {
        Some(cluster) => {
            section.measure(group, format!("Clusters, by {}", cluster.column), cluster.count);
            published::clustered_method(&cluster.column)
        }
        None => {
            "Its 95% t interval takes the rows to be independent, and is the wider of the usual one and HC3, which \
                 allows for errors of unequal size."
                .into()
        }
    };
    let logs = if is_log { " All three are taken as logarithms." } else { "" };
    section.method(format!(
        "γ is the neighbour's coefficient in a least-squares fit of the updated opinion on the neighbour's and the \
         agent's own, with {effects}.{logs} {interval}"
    ));
}
