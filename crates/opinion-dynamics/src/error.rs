use crate::AgentError;

/// The most rounds that one call runs.
pub const MAX_ROUNDS: usize = 10_000_000;

/// Why dynamics could not be run or analysed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DynamicsError {
    /// A parameter is outside its range.
    #[error("{name} must be from {} to {}, but it is {}", short(*low), short(*high), short(*value))]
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
    /// A list does not have one entry for each node.
    #[error("there are {found} {what} for a network of {nodes} nodes; give one for each")]
    WrongLength {
        /// What was listed.
        what: &'static str,
        /// The length of the list.
        found: usize,
        /// The size of the network.
        nodes: usize,
    },
    /// Replicate societies cannot be run as given.
    #[error("{0}")]
    Design(String),
    /// A rule that averages was given a hostile tie.
    #[error("the network has negative weights, which only signed dynamics can use")]
    NegativeWeight,
    /// The network has no single Perron vector.
    #[error("the network has {groups} groups that hear nobody outside, so it has no single consensus")]
    NoConsensus {
        /// The number of closed groups.
        groups: usize,
    },
    /// There is no limit, because opinions cycle.
    #[error("there is no limit: opinions oscillate for ever, repeating every {period} rounds")]
    Oscillates {
        /// The rounds after which they repeat.
        period: usize,
    },
    /// There is no limit, because opinions run away.
    #[error("there is no limit: opinions grow without bound")]
    Unbounded,
    /// The search for a limit was given up.
    #[error("no limit was reached in {steps} steps")]
    TooSlow {
        /// The steps taken.
        steps: usize,
    },
    /// A matrix computation failed.
    #[error(transparent)]
    Stats(#[from] study_stats::StatsError),
    /// The network's weights are in doubt, or a network derived from it is too large.
    #[error(transparent)]
    Graph(#[from] social_graph::GraphError),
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

pub(crate) fn check_rounds(rounds: usize) -> Result<(), DynamicsError> {
    check_range("the number of rounds", rounds as f64, 0.0, MAX_ROUNDS as f64).map(drop)
}

fn short(number: f64) -> String {
    if number.abs() < 1e15 { number.to_string() } else { format!("{number:e}") }
}
