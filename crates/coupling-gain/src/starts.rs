use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use study_stats::{Seed, quantile};

use crate::{CouplingError, Opinion, Result};

/// Marks along which members' starting opinions are spaced evenly.
///
/// Two marks give a range, and as many marks as members give each member one.
///
/// ```
/// use coupling_gain::Starts;
/// use study_stats::Seed;
///
/// let mut opinions = Starts::from([10, 90]).deal(5, Seed::new(1));
/// opinions.sort_by(f64::total_cmp);
/// assert_eq!(opinions, [10.0, 30.0, 50.0, 70.0, 90.0]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Opinion>")]
pub struct Starts(Vec<Opinion>);

impl Starts {
    /// A whole number for each member, in shuffled order.
    pub fn deal(&self, members: usize, seed: Seed) -> Vec<f64> {
        let marks: Vec<f64> = self.0.iter().map(|mark| mark.get()).collect();
        let levels = opinion_dynamics::evenly_spaced(0.0, 1.0, members);
        let mut opinions: Vec<f64> =
            levels.iter().filter_map(|&level| quantile(&marks, level)).map(f64::round).collect();
        opinions.shuffle(&mut seed.rng());
        opinions
    }
}

impl TryFrom<Vec<Opinion>> for Starts {
    type Error = CouplingError;

    fn try_from(marks: Vec<Opinion>) -> Result<Self> {
        let count = marks.len();
        if (1..=crate::MAX_MARKS).contains(&count) { Ok(Self(marks)) } else { Err(CouplingError::Marks(count)) }
    }
}

impl<const N: usize> From<[u8; N]> for Starts {
    fn from(marks: [u8; N]) -> Self {
        const { assert!(N > 0, "starting opinions need a mark") };
        Self(marks.map(Opinion::from).into())
    }
}
