use std::ops::RangeInclusive;

use study_stats::StatsError;

use crate::Question;

pub(crate) type Result<T, E = SimulationError> = std::result::Result<T, E>;

/// Why a simulation did not run to its end.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum SimulationError {
    #[error("{0}")]
    Setting(String),
    #[error("the chance {question} is {chance}, which is not a probability")]
    NotAProbability { question: Question, chance: f64 },
    /// Situations arose that the rule has no answer for. The list is sorted and has no repeats.
    #[error("the rule has no answer in {} of the situations that arose", .0.len())]
    Unmeasured(Vec<Question>),
    #[error(transparent)]
    Stats(#[from] StatsError),
}

pub(crate) fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(SimulationError::Setting(problem())) }
}

pub(crate) fn check_fraction(name: &str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), || format!("{name} must be from 0 to 1, but is {value}"))
}

pub(crate) fn check_count(name: &str, value: usize, range: RangeInclusive<usize>) -> Result<()> {
    require(range.contains(&value), || {
        format!("{name} must be from {} to {}, but is {value}", range.start(), range.end())
    })
}

/// Collects results. Gaps in a live rule are pooled, so that they can be measured in one batch.
pub(crate) fn pool<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut lacking) = (Vec::new(), std::collections::BTreeSet::new());
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(SimulationError::Unmeasured(questions)) => lacking.extend(questions),
            Err(error) => return Err(error),
        }
    }
    if lacking.is_empty() { Ok(values) } else { Err(SimulationError::Unmeasured(lacking.into_iter().collect())) }
}
