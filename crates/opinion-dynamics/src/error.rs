use crate::AgentError;

/// The most rounds that one call runs.
pub const MAX_ROUNDS: usize = 10_000_000;

pub(crate) type Result<T, E = DynamicsError> = std::result::Result<T, E>;

/// Why dynamics could not be run or analysed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum DynamicsError {
    #[error("{name} must be from {} to {}, but it is {}", short(*low), short(*high), short(*value))]
    OutOfRange { name: &'static str, value: f64, low: f64, high: f64 },
    #[error("gamma ({gamma}) and eta ({eta}) must add up to at most 1")]
    Overweight { gamma: f64, eta: f64 },
    #[error("there are {found} {what} for a network of {nodes} nodes; give one for each")]
    WrongLength { what: &'static str, found: usize, nodes: usize },
    #[error("{0}")]
    Design(String),
    #[error("the network has negative weights, which only signed dynamics can use")]
    NegativeWeight,
    #[error("the network has {groups} groups that hear nobody outside, so it has no single consensus")]
    NoConsensus { groups: usize },
    #[error("there is no limit: opinions oscillate for ever, repeating every {period} rounds")]
    Oscillates { period: usize },
    #[error("there is no limit: opinions grow without bound")]
    Unbounded,
    #[error("no limit was reached in {steps} steps")]
    TooSlow { steps: usize },
    #[error(transparent)]
    Stats(#[from] study_stats::StatsError),
    #[error(transparent)]
    Graph(#[from] social_graph::GraphError),
    #[error(transparent)]
    Agent(AgentError),
}

pub(crate) fn check_range(name: &'static str, value: f64, low: f64, high: f64) -> Result<f64> {
    if (low..=high).contains(&value) { Ok(value) } else { Err(DynamicsError::OutOfRange { name, value, low, high }) }
}

pub(crate) fn check_weights(gamma: f64, eta: f64) -> Result<()> {
    check_range("gamma", gamma, 0.0, 1.0)?;
    if gamma + eta <= 1.0 + f64::EPSILON { Ok(()) } else { Err(DynamicsError::Overweight { gamma, eta }) }
}

pub(crate) fn check_rounds(rounds: usize) -> Result<()> {
    check_range("the number of rounds", rounds as f64, 0.0, MAX_ROUNDS as f64).map(drop)
}

fn short(number: f64) -> String {
    if number.abs() < 1e15 { number.to_string() } else { format!("{number:e}") }
}
