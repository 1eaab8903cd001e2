//! Societies of agents, and Friedkin-Johnsen, DeGroot, signed and bounded-confidence dynamics.
//!
//! ```
//! use opinion_dynamics::{Channel, Model, Planted, Society, forecast_error, simulate};
//! use social_graph::Topology;
//! use study_stats::Seed;
//!
//! let network = std::sync::Arc::new(Topology::complete(3)?.generate(Seed::new(0)));
//! let starts = vec![20.0, 50.0, 80.0];
//!
//! // A society of any `Agent`: here a planted one, which follows its neighbours with γ = 0.4.
//! let agent = Planted { gamma: 0.4, ..Planted::default() }.agent()?;
//! let society = Society { network: network.clone(), starts: starts.clone(), seed: Seed::new(1) };
//! let runs = pollster::block_on(simulate(&agent, &[society], Channel::Numbers, 4))?;
//!
//! // DeGroot's model forecasts it, and Friedkin and Johnsen's does not.
//! let degroot = Model::degroot(0.4)?.after(&network, &starts, 4)?;
//! assert!(forecast_error(&degroot, runs.complete[0].finals()).unwrap() < 1e-9);
//! let fj = Model::fj(0.4)?.limit(&network, &starts)?;
//! assert!(forecast_error(&fj, &[35.0, 50.0, 65.0]).unwrap() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod anchoring;
mod backtest;
mod classical;
mod cohort;
mod error;
mod fitting;
mod measures;
mod mixture;
mod opinions;
mod planted;
mod refusals;
mod regime;
mod replicates;
mod response;
mod society;
mod standing;
mod ties;

pub use agent::{
    Agent, AgentError, Channel, Neighbour, PastRound, Stance, Statement, Turn, TurnFailure, TurnOutcome, Wanted,
    take_turns,
};
pub use anchoring::{AnchoringFit, AnchoringTest, anchoring_regression, anchoring_regression_among};
pub use backtest::{Backtest, Forecast};
pub use classical::{
    Laplacian, Model, Signed, Susceptibility, balanced_camps, block_growth_factor, perron_vector, stationary_weights,
};
pub use cohort::{Cohort, GapForecast, MAX_HEARD, MAX_TURNS, Replication, SpreadForecast, check_memory};
use error::Result;
pub use error::{DynamicsError, MAX_ROUNDS};
pub use fitting::{Dynamics, DynamicsFit, FittedDynamics, Trajectory};
pub use measures::{evenly_spaced, forecast_error, gap_retention, spread};
pub use mixture::Mixture;
pub use opinions::Opinions;
pub use planted::{Anchoring, LinearAgent, Planted};
pub use refusals::{RefusalTally, Refusals};
pub use regime::{Coupling, Regime, RegimeForecast, Setting};
pub use replicates::Replicates;
pub use response::Response;
pub use society::{Dropped, Runs, Society, SocietyRun, simulate, simulate_with_memory};
pub use standing::Standing;
pub use ties::{hearers, statements_heard};
