use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::error::{check_fraction, require};
use crate::{Result, Rule, Situation};

/// How a share of neighbours that falls halfway between two counts is rounded.
///
/// Out of ten, ties arise at degrees 4, 8, 12 and so on, and the choice can double the size of a cascade.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rounding {
    /// To the even count, which treats believers and others alike.
    #[default]
    HalfEven,
    /// To the higher count.
    HalfUp,
    /// To the lower count.
    HalfDown,
}

serde_plain::derive_display_from_serialize!(Rounding);
serde_plain::derive_fromstr_from_deserialize!(Rounding);

impl Rounding {
    /// The believing share of an agent's neighbours as a count out of `peers`. An agent with no neighbours sees 0.
    pub fn count_out_of(self, peers: usize, situation: Situation) -> usize {
        let degree = situation.degree.max(1) as u64;
        let scaled = situation.believers.min(situation.degree) as u64 * peers as u64;
        let floor = (scaled / degree) as usize;
        let up = match ((2 * (scaled % degree)).cmp(&degree), self) {
            (Ordering::Equal, Self::HalfEven) => floor % 2 == 1,
            (Ordering::Equal, rounding) => rounding == Self::HalfUp,
            (remainder, _) => remainder == Ordering::Greater,
        };
        floor + usize::from(up)
    }
}

/// A rule given by its chances when 0, 1, ... `peers` out of `peers` neighbours believe.
///
/// An agent of any degree uses the row nearest to its share of believing neighbours.
#[derive(Clone, Debug, PartialEq)]
pub struct TableRule {
    adopt: Vec<f64>,
    retain: Option<Vec<f64>>,
    rounding: Rounding,
}

impl TableRule {
    /// Checks the chances. Without `retain`, believers never abandon the belief.
    pub fn new(adopt: Vec<f64>, retain: Option<Vec<f64>>) -> Result<Self> {
        require(!adopt.is_empty(), || "a rule needs at least one chance of adopting".into())?;
        let rows = retain.as_ref().map_or(adopt.len(), Vec::len);
        require(rows == adopt.len(), || format!("there are {} chances to adopt but {rows} to retain", adopt.len()))?;
        adopt.iter().chain(retain.iter().flatten()).try_for_each(|&chance| check_fraction("every chance", chance))?;
        Ok(Self { adopt, retain, rounding: Rounding::default() })
    }

    /// Uses another rounding rule than half to even.
    #[must_use]
    pub fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    fn row(&self, situation: Situation) -> usize {
        self.rounding.count_out_of(self.adopt.len() - 1, situation)
    }
}

impl Rule for TableRule {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(self.adopt[self.row(situation)])
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        Some(self.retain.as_ref().map_or(1.0, |retain| retain[self.row(situation)]))
    }
}
