use std::path::PathBuf;

use study_stats::Estimate;

use crate::{MAX_PEERS, MAX_PROMPTS};

pub(crate) type Result<T, E = KernelError> = std::result::Result<T, E>;

/// Why a measurement, an analysis or a file was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum KernelError {
    #[error("{0} is not a probability; give a number from 0 to 1")]
    NotAProbability(f64),
    #[error("the probability {0:.4} lies outside its own interval")]
    OutsideInterval(Estimate),
    #[error("a kernel needs from 1 to {MAX_PEERS} peers, not {0}")]
    PeerCount(usize),
    #[error("the adoption curve is over {adopt} peers and the retention curve over {retain}; they must agree")]
    UnequalCurves { adopt: usize, retain: usize },
    #[error("the curves of wording \"{0}\" are not over the same peers and decisions as the kernel's own")]
    UnequalWording(String),
    #[error("the kernels have no wording in common, so they cannot make one population")]
    NoSharedWording,
    #[error("{believers} of {peers} peers cannot believe")]
    TooManyBelievers { believers: usize, peers: usize },
    #[error("the claim is empty; give the statement that agents should judge")]
    EmptyClaim,
    #[error("prompts, {part}: {reason}")]
    Prompt { part: String, reason: String },
    #[error("this needs {0} prompts, and the limit is {MAX_PROMPTS}; use fewer peers, conditions or wordings")]
    TooManyPrompts(usize),
    #[error("a planted threshold, shift or slope must lie within ±1,000,000, not {0}")]
    PlantedParameter(f64),
    #[error("the model gave no usable answer about \"{claim}\": {cause}")]
    Unmeasured { claim: String, cause: String },
    #[error("a tensor of shape {shape:?} cannot hold {cells} curves; it needs two or more levels on each axis")]
    TensorShape { shape: [usize; 3], cells: usize },
    #[error("{}: {reason}", path.display())]
    File { path: PathBuf, reason: String },
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    #[error(transparent)]
    Simulation(#[from] netsim::SimulationError),
    #[error(transparent)]
    Model(#[from] llm_backend::Error),
}
