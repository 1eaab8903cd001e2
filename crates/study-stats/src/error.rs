/// Why a statistic does not exist for the data given.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum StatsError {
    #[error("this needs at least {needed} observations, but there are {found}")]
    TooFew { needed: usize, found: usize },
    #[error("the columns have different lengths, {0} and {1}")]
    LengthMismatch(usize, usize),
    #[error("a value is not a finite number")]
    NotFinite,
    #[error("a variable takes only one value, so its effect cannot be estimated")]
    Constant,
    #[error("the predictors move together, so their effects cannot be told apart")]
    Collinear,
    #[error("a clustered interval needs at least {least} clusters, but there are {0}", least = crate::MIN_CLUSTERS)]
    TooFewClusters(usize),
    #[error("a predictor varies in only one cluster, so it has no clustered interval")]
    OneCluster,
    #[error("{successes} successes in {trials} trials is not a proportion")]
    NotAProportion { successes: u64, trials: u64 },
    #[error("the statistic is undefined on too many resamples; collect more varied observations")]
    UndefinedResamples,
    #[error("the matrix is singular")]
    Singular,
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
