use std::collections::HashMap;

use serde::Serialize;
use study_stats::{Estimate, Groups, Regression, StatsError};
use study_tables::{Column, Table, fold};

use crate::{CouplingError, Result};

/// Recorded updates on any scale: an own opinion, what the neighbours said, and the opinion afterwards.
///
/// ```
/// use coupling_gain::Updates;
/// use study_tables::Table;
///
/// let table = Table::from_text("updates.csv", "own,neighbour,updated\n1,5,2\n2,2,2\n5,1,4\n3,7,4\n");
/// let fit = Updates::from_table(&table)?.gamma()?;
/// assert!((fit.gamma.estimate - 0.25).abs() < 1e-9);
/// # Ok::<(), coupling_gain::CouplingError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Updates {
    own: Vec<f64>,
    neighbour: Vec<f64>,
    updated: Vec<f64>,
    groupings: Vec<Grouping>,
}

/// A further column, whose values sort the updates into groups.
#[derive(Clone, Debug, PartialEq)]
struct Grouping {
    name: String,
    numbers: HashMap<Box<str>, u32>,
    of_row: Vec<u32>,
    /// How many of the distinct values are numbers with a fraction.
    fractions: usize,
}

/// Fitting this many takes under 3 GB.
const MAX_ROWS: usize = 10_000_000;
/// The most distinct values in all further columns together.
const MAX_GROUPS: usize = 20_000_000;
/// A column with more distinct fractions than this is a measurement, and no grouping.
const MAX_FRACTIONS: usize = 50;

impl Grouping {
    fn named(name: &str) -> Self {
        Self { name: name.to_owned(), numbers: HashMap::new(), of_row: Vec::new(), fractions: 0 }
    }

    fn push(&mut self, value: &str) {
        if self.is_measurement() {
            return;
        }
        let group = self.numbers.get(value).copied().unwrap_or_else(|| {
            self.fractions +=
                usize::from(value.replacen(',', ".", 1).parse().is_ok_and(|x: f64| x.fract().abs() > 0.0));
            self.numbers.insert(value.into(), self.numbers.len() as u32);
            self.numbers.len() as u32 - 1
        });
        self.of_row.push(group);
    }

    fn is_measurement(&self) -> bool {
        self.fractions > MAX_FRACTIONS
    }

    /// Whether there are several groups, with two rows each or more on average.
    fn has_groups(&self) -> bool {
        !self.is_measurement() && (2..=self.of_row.len() / 2).contains(&self.numbers.len())
    }
}

/// The regression of updated opinion on the neighbour's and the agent's own.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RecordedGamma {
    /// The neighbour's coefficient. Its interval takes the rows to be independent, but not equally noisy.
    pub gamma: Estimate,
    /// The own opinion's coefficient; `None` when that opinion never varies.
    pub own_weight: Option<Estimate>,
    /// The share of the updates' variance that is explained; `None` when they do not vary.
    pub r_squared: Option<f64>,
    /// The number of updates.
    pub observations: usize,
    /// The columns whose groups have fixed effects.
    pub control: Vec<String>,
}

impl Updates {
    /// Reads the columns `own`, `neighbour` and `updated`, and any others as groups to control for.
    pub fn from_table(table: &Table) -> Result<Self> {
        let neighbour = Column::required("neighbour").or(&["neighbor", "neighbours", "neighbors"]);
        let mut rows =
            table.rows(&[Column::required("own"), neighbour, Column::required("updated")])?.at_most(MAX_ROWS);
        let others = rows.others().filter(|(_, heading)| !heading.is_empty());
        let (columns, groupings): (Vec<_>, _) = others.map(|(column, name)| (column, Grouping::named(name))).unzip();
        let mut updates = Self { groupings, ..Self::default() };
        while let Some(row) = rows.next_row()? {
            updates.push(row.number(0)?, row.number(1)?, row.number(2)?);
            for (grouping, &column) in updates.groupings.iter_mut().zip(&columns) {
                grouping.push(row.optional_text(column).unwrap_or_default());
            }
            if updates.groupings.iter().map(|grouping| grouping.numbers.len()).sum::<usize>() > MAX_GROUPS {
                let problem =
                    format!("its further columns have more than the limit of {MAX_GROUPS} values; remove some");
                return Err(table.error(problem).into());
            }
        }
        Ok(updates)
    }

    /// Adds one update. With several neighbours, give their mean.
    pub fn push(&mut self, own: f64, neighbour: f64, updated: f64) {
        self.own.push(own);
        self.neighbour.push(neighbour);
        self.updated.push(updated);
    }

    /// The neighbour's coefficient with the own opinion held fixed.
    ///
    /// Without that, agents who sit among like-minded neighbours and never move would seem to follow them.
    /// So would agents who share a prior with their neighbours. It is therefore an error if controlling for the
    /// table's grouping columns, alone or together, moves γ outside its interval or leaves it indistinct from zero.
    pub fn gamma(&self) -> Result<RecordedGamma> {
        let pooled = self.fit(&[])?;
        let groupings: Vec<_> = self.groupings.iter().filter(|grouping| grouping.has_groups()).collect();
        let candidates = groupings.chunks(1).chain((groupings.len() > 1).then_some(&groupings[..]));
        // Groups that leave nothing to compare, such as a condition that sets the neighbour, give no second estimate.
        let mut differing = candidates.filter_map(|groupings| self.fit(groupings).ok()).filter(|within| {
            let rounding = (within.gamma.estimate - pooled.gamma.estimate).abs() < 1e-9;
            let loses_effect = within.gamma.contains(0.0) && !pooled.gamma.contains(0.0);
            !rounding && (!pooled.gamma.contains(within.gamma.estimate) || loses_effect)
        });
        match differing.next() {
            Some(RecordedGamma { gamma, control, .. }) => {
                Err(CouplingError::Confounded { pooled: pooled.gamma, within: gamma, control: control.join(",") })
            }
            None => Ok(pooled),
        }
    }

    /// The same with a fixed effect for each value of the named columns. With none, it is the pooled fit, unchecked.
    pub fn gamma_within(&self, control: &[impl AsRef<str>]) -> Result<RecordedGamma> {
        let find = |name: &str| match self.groupings.iter().find(|grouping| fold(&grouping.name) == fold(name)) {
            Some(grouping) if grouping.is_measurement() => {
                Err(format!("the column {name:?} holds measurements, not groups; round it to a few values"))
            }
            Some(grouping) => Ok(grouping),
            None => {
                let known: Vec<_> = self.groupings.iter().map(|grouping| grouping.name.as_str()).collect();
                let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
                Err(format!("there is no column {name:?} to control for; the table's further columns are: {known}"))
            }
        };
        let groupings: Result<Vec<_>, _> = control.iter().map(|name| find(name.as_ref())).collect();
        self.fit(&groupings.map_err(CouplingError::Unidentified)?)
    }

    fn fit(&self, groupings: &[&Grouping]) -> Result<RecordedGamma> {
        let groups = Groups::new(&groupings.iter().map(|grouping| &grouping.of_row[..]).collect::<Vec<_>>());
        let fit = || {
            let own_varies = groups.within(&self.own)?.windows(2).any(|pair| pair[0] != pair[1]);
            let predictors = &[self.neighbour.as_slice(), &self.own][..1 + usize::from(own_varies)];
            if groupings.is_empty() {
                Regression::fit(predictors, &self.updated)
            } else {
                Regression::fit_within(&groups, predictors, &self.updated)
            }
        };
        let fit = fit().map_err(|error| {
            CouplingError::Unidentified(match error {
                StatsError::Constant if !groupings.is_empty() => {
                    "the neighbour's opinion never varies within a group; control for fewer columns".into()
                }
                StatsError::Constant => "the neighbour's opinion never varies; record updates at several values".into(),
                StatsError::Collinear => {
                    "the neighbour's opinion moves in step with the agent's own; vary one while the other is fixed"
                        .into()
                }
                other => other.to_string(),
            })
        })?;
        Ok(RecordedGamma {
            gamma: fit.robust_coefficients[0],
            own_weight: fit.robust_coefficients.get(1).copied(),
            r_squared: fit.r_squared,
            observations: fit.observations,
            control: groupings.iter().map(|grouping| grouping.name.clone()).collect(),
        })
    }
}
