use serde::Serialize;
use study_stats::{Estimate, Regression, StatsError};
use study_tables::{Column, Table};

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
}

impl Updates {
    /// Reads the columns `own`, `neighbour` and `updated`.
    pub fn from_table(table: &Table) -> Result<Self> {
        let neighbour = Column::required("neighbour").or(&["neighbor", "neighbours", "neighbors"]);
        let mut rows = table.rows(&[Column::required("own"), neighbour, Column::required("updated")])?;
        let mut updates = Self::default();
        while let Some(row) = rows.next_row()? {
            updates.push(row.number(0)?, row.number(1)?, row.number(2)?);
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
    pub fn gamma(&self) -> Result<RecordedGamma> {
        let mut predictors = vec![self.neighbour.as_slice()];
        if self.own.windows(2).any(|pair| pair[0] != pair[1]) {
            predictors.push(&self.own);
        }
        let fit = Regression::fit(&predictors, &self.updated).map_err(|error| {
            CouplingError::Unidentified(match error {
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
        })
    }
}
