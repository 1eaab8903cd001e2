use crate::AgentError;

/// Why dynamics could not be run or analysed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DynamicsError {
    /// A parameter is outside its range.
    #[error("{name} must be from {low} to {high}, but it is {value}")]
    OutOfRange {
        /// The parameter.
        name: &'static str,
        /// The value given.
        value: f64,
        /// The smallest value allowed.
        low: f64,
        /// The largest value allowed.
        high: f64,
    },
    /// The weights on the neighbours and the prior leave a negative one for the agent's own opinion.
    #[error("gamma ({gamma}) and eta ({eta}) must add up to at most 1")]
    Overweight {
        /// The weight on the neighbours.
        gamma: f64,
        /// The weight on the prior.
        eta: f64,
    },
    /// The agent stopped a whole batch of turns.
    #[error(transparent)]
    Agent(AgentError),
}

pub(crate) fn check_range(name: &'static str, value: f64, low: f64, high: f64) -> Result<f64, DynamicsError> {
    if (low..=high).contains(&value) { Ok(value) } else { Err(DynamicsError::OutOfRange { name, value, low, high }) }
}

pub(crate) fn check_weights(gamma: f64, eta: f64) -> Result<(), DynamicsError> {
    check_range("gamma", gamma, 0.0, 1.0)?;
    if gamma + eta <= 1.0 + f64::EPSILON { Ok(()) } else { Err(DynamicsError::Overweight { gamma, eta }) }
}
