/// Why a statistic does not exist for the data given.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum StatsError {
    /// The sample is too small.
    #[error("this needs at least {needed} observations, but there are {found}")]
    TooFew {
        /// The smallest sample that would do.
        needed: usize,
        /// The size of the sample given.
        found: usize,
    },
    /// Two columns that should pair up do not.
    #[error("the columns have different lengths, {0} and {1}")]
    LengthMismatch(usize, usize),
    /// A value is NaN or infinite.
    #[error("a value is not a finite number")]
    NotFinite,
    /// A variable that must vary does not.
    #[error("a variable takes only one value, so its effect cannot be estimated")]
    Constant,
    /// One predictor is a linear function of the others.
    #[error("the predictors move together, so their effects cannot be told apart")]
    Collinear,
    /// There are more successes than trials.
    #[error("{successes} successes in {trials} trials is not a proportion")]
    NotAProportion {
        /// The successes given.
        successes: u64,
        /// The trials given.
        trials: u64,
    },
    /// The statistic does not exist on too many of the resamples.
    #[error("the statistic is undefined on too many resamples; collect more varied observations")]
    UndefinedResamples,
    /// A system of equations has no single solution.
    #[error("the matrix is singular")]
    Singular,
    /// A matrix decomposition failed.
    #[error("the matrix decomposition did not converge")]
    NoConvergence,
}

/// Checks that `values` holds at least `needed` numbers, all finite.
pub(crate) fn check_sample(values: &[f64], needed: usize) -> Result<(), StatsError> {
    check_count(values.len(), needed)?;
    if values.iter().all(|x| x.is_finite()) { Ok(()) } else { Err(StatsError::NotFinite) }
}

/// Checks two samples that pair up.
pub(crate) fn check_pairs(x: &[f64], y: &[f64], needed: usize) -> Result<(), StatsError> {
    if x.len() != y.len() {
        return Err(StatsError::LengthMismatch(x.len(), y.len()));
    }
    check_sample(x, needed)?;
    check_sample(y, needed)
}

pub(crate) fn check_count(found: usize, needed: usize) -> Result<(), StatsError> {
    if found < needed { Err(StatsError::TooFew { needed, found }) } else { Ok(()) }
}
