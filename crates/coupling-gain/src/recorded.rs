use serde::Serialize;
use study_stats::{ClusteredFit, Estimate, Groups, Regression, StatsError};
use study_tables::{Column, Grouping, Groupings, Headings, Key, Split, Table};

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
    groupings: Groupings,
    /// The first rows' updated opinion and change, in the file's units.
    outcomes: Vec<[f64; 2]>,
}

const OWN: Column = Column::required("own");
const NEIGHBOUR: Column = Column::required("neighbour").or(&["neighbor", "neighbours", "neighbors"]);
const UPDATED: Column = Column::required("updated");
const CHANGE: Column = Column::required("change");

/// Fitting this many takes under 3 GB.
const MAX_ROWS: usize = 10_000_000;
/// A further column is compared with the outcomes of this many rows.
const COMPARED: usize = 10_000;

/// The clusters behind an interval.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Clusters {
    /// The column whose values they are.
    pub column: String,
    /// How many there are.
    pub count: usize,
    /// The degrees of freedom of γ, which are fewer where clusters are unequal.
    pub degrees_of_freedom: f64,
}

/// The regression of updated opinion on the neighbour's and the agent's own.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RecordedGamma {
    /// The neighbour's coefficient. Its interval takes the rows, or their clusters, to be independent.
    pub gamma: Estimate,
    /// The own opinion's coefficient; `None` when that opinion never varies.
    pub own_weight: Option<Estimate>,
    /// The share of the updates' variance that is explained; `None` when they do not vary.
    pub r_squared: Option<f64>,
    /// The number of updates.
    pub observations: usize,
    /// The columns whose groups have fixed effects.
    pub control: Vec<String>,
    /// The clusters, if the intervals allow for any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Clusters>,
}

impl Updates {
    /// Reads the columns `own`, `neighbour` and `updated`, and any others as groups to control for.
    pub fn from_table(table: &Table) -> Result<Self> {
        Ok(Self::read_by(table, &Headings::default(), &[], Ok)?.remove(0).1)
    }

    /// The same under the file's own headings, once for each combination of values in the columns `by`.
    ///
    /// `change` can stand for `updated`. `place` puts an opinion on the scale of the fit, or says what is wrong with it.
    pub fn read_by(
        table: &Table,
        columns: &Headings,
        by: &[String],
        place: impl Fn(f64) -> Result<f64, String>,
    ) -> Result<Vec<(Key, Self)>> {
        columns.check(table, &[OWN, NEIGHBOUR, UPDATED, CHANGE], &[])?;
        let open = |last, is_change| columns.rows(table, &[OWN, NEIGHBOUR, last]).map(|(rows, _)| (rows, is_change));
        let (rows, is_change) = match (columns.of(UPDATED), columns.of(CHANGE)) {
            ([], []) => open(UPDATED, false).or_else(|error| open(CHANGE, true).map_err(|_| error))?,
            (_, []) => open(UPDATED, false)?,
            ([], _) => open(CHANGE, true)?,
            _ => return Err(table.error("in --columns, `change` stands for `updated`; give only one").into()),
        };
        let empty = Self { groupings: Groupings::of(&rows, &[]), ..Self::default() };
        let (mut split, mut distinct) = (Split::new(table, &rows, by)?, 0);
        let mut rows = rows.at_most(MAX_ROWS);
        while let Some(row) = rows.next_row()? {
            let (own, neighbour, last) = (row.number(0)?, row.number(1)?, row.number(2)?);
            // A sum such as 0.1 + 0.2 − 0.3 must not land beside zero or past the end of a scale.
            let updated = if is_change { sum_as_written(own, last) } else { last };
            let place = |x, what| place(x).map_err(|problem| row.error(format!("the {what} opinion {x} {problem}")));
            let updates = split.part(&row, || empty.clone())?;
            updates.push(place(own, "own")?, place(neighbour, "neighbour's")?, place(updated, "updated")?);
            updates.groupings.push(&row, &mut distinct)?;
            if updates.outcomes.len() < COMPARED {
                updates.outcomes.push([updated, updated - own]);
            }
        }
        Ok(split.into_parts())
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
        self.fit(None, None)
    }

    /// The same with a fixed effect for each value of the named columns. With none, it is the pooled fit, unchecked.
    pub fn gamma_within(&self, control: &[impl AsRef<str>]) -> Result<RecordedGamma> {
        self.fit(Some(&control.iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>()), None)
    }

    /// Either of those, with intervals that allow for dependence within each value of the column `cluster`.
    pub fn fit(&self, control: Option<&[String]>, cluster: Option<&str>) -> Result<RecordedGamma> {
        let cluster = cluster.map(|name| self.groupings.clusters(name)).transpose();
        let cluster = cluster.map_err(CouplingError::Unidentified)?;
        let within = |groupings: &[&Grouping]| self.regress(groupings, cluster.as_deref());
        if let Some(names) = control {
            let found: Result<Vec<_>, _> = names.iter().map(|name| self.groupings.control(name)).collect();
            return within(&found.map_err(CouplingError::Unidentified)?.iter().map(|it| &**it).collect::<Vec<_>>());
        }
        let pooled = within(&[])?;
        let groupings: Vec<_> = self.groupings.candidates().filter(|it| !self.restates_outcome(it)).collect();
        let candidates = groupings.chunks(1).chain((groupings.len() > 1).then_some(&groupings[..]));
        // Groups that leave nothing to compare, such as a condition that sets the neighbour, give no second estimate.
        let mut differing = candidates.filter_map(|groupings| within(groupings).ok()).filter(|within| {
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

    /// Whether a column is the updated opinion, the change or its size again. Holding that fixed would hide any γ.
    fn restates_outcome(&self, grouping: &Grouping) -> bool {
        let Some(numbers) = grouping.numbers() else { return false };
        let equals = |outcome: fn(&[f64; 2]) -> f64| {
            let mut pairs = self.outcomes.iter().zip(grouping.of_each());
            pairs.all(|(row, &group)| (outcome(row) - numbers[group as usize]).abs() <= 1e-9 * (1.0 + row[0].abs()))
        };
        equals(|row| row[0]) || equals(|row| row[1]) || equals(|row| row[1].abs())
    }

    fn regress(&self, groupings: &[&Grouping], cluster: Option<&Grouping>) -> Result<RecordedGamma> {
        let groups = Groups::new(&groupings.iter().map(|grouping| grouping.of_each()).collect::<Vec<_>>());
        let fit = || {
            let own_varies = groups.within(&self.own)?.windows(2).any(|pair| pair[0] != pair[1]);
            let predictors = &[self.neighbour.as_slice(), &self.own][..1 + usize::from(own_varies)];
            let fit = if groupings.is_empty() {
                Regression::fit(predictors, &self.updated)?
            } else {
                Regression::fit_within(&groups, predictors, &self.updated)?
            };
            let Some(cluster) = cluster else { return Ok((fit.robust_coefficients, fit.r_squared, None)) };
            let clustered = ClusteredFit::within(&groups, predictors, &self.updated, cluster.of_each())?;
            let (count, degrees_of_freedom) = (clustered.clusters(), clustered.coefficients[0].degrees_of_freedom);
            let clusters = Clusters { column: cluster.name().to_owned(), count, degrees_of_freedom };
            Ok((clustered.coefficients.iter().map(|it| it.interval()).collect(), fit.r_squared, Some(clusters)))
        };
        let (weights, r_squared, cluster) = fit().map_err(|error| {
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
            gamma: weights[0],
            own_weight: weights.get(1).copied(),
            r_squared,
            observations: self.updated.len(),
            control: groupings.iter().map(|grouping| grouping.name().to_owned()).collect(),
            cluster,
        })
    }
}

/// The sum of two decimals, to twelve digits of the larger.
fn sum_as_written(a: f64, b: f64) -> f64 {
    let factor = 10f64.powf((12.0 - a.abs().max(b.abs()).log10().ceil()).clamp(0.0, 300.0));
    ((a + b) * factor).round() / factor
}
