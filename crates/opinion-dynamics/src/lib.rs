//! Societies of agents, and Friedkin-Johnsen, DeGroot, signed and bounded-confidence dynamics.

mod agent;
mod error;
mod planted;

pub use agent::{
    Agent, AgentError, Channel, Neighbour, Reply, Stance, Statement, Turn, TurnFailure, TurnOutcome, take_turns,
};
pub use error::DynamicsError;
pub use planted::{Anchoring, LinearAgent, Planted};
