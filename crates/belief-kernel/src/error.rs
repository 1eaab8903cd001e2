//! Why a measurement, an analysis or a file was refused.

use std::path::PathBuf;

use study_stats::Estimate;

use crate::{MAX_PEERS, MAX_PROMPTS};

/// Why a measurement, an analysis or a file was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    /// A number outside [0, 1], or NaN.
    #[error("{0} is not a probability; give a number from 0 to 1")]
    NotAProbability(f64),
    /// An estimate that its own interval excludes.
    #[error("the probability {0:.4} lies outside its own interval")]
    OutsideInterval(Estimate),
    /// Too few or too many peers.
    #[error("a kernel needs from 1 to {MAX_PEERS} peers, not {0}")]
    PeerCount(usize),
    /// Adoption and retention over different numbers of peers.
    #[error("the adoption curve is over {adopt} peers and the retention curve over {retain}; they must agree")]
    UnequalCurves {
        /// The adoption curve's peers.
        adopt: usize,
        /// The retention curve's peers.
        retain: usize,
    },
    /// A wording whose curves do not match the mean's.
    #[error("the curves of wording \"{0}\" are not over the same peers and decisions as the kernel's own")]
    UnequalWording(String),
    /// More believers than peers.
    #[error("{believers} of {peers} peers cannot believe")]
    TooManyBelievers {
        /// The peers said to believe.
        believers: usize,
        /// All peers.
        peers: usize,
    },
    /// A condition with no claim.
    #[error("the claim is empty; give the statement that agents should judge")]
    EmptyClaim,
    /// A part of the prompts that cannot be used.
    #[error("prompts, {part}: {reason}")]
    Prompt {
        /// The field or template.
        part: String,
        /// The cause and the fix.
        reason: String,
    },
    /// A batch past [`MAX_PROMPTS`].
    #[error("this needs {0} prompts, and the limit is {MAX_PROMPTS}; use fewer peers, conditions or wordings")]
    TooManyPrompts(usize),
    /// A planted threshold, shift or slope that is NaN or absurdly large.
    #[error("a planted threshold, shift or slope must lie within ±1,000,000, not {0}")]
    PlantedParameter(f64),
    /// No wording gave a complete set of readings.
    #[error("the model gave no usable answer about \"{claim}\": {cause}")]
    Unmeasured {
        /// The claim.
        claim: String,
        /// The first failure.
        cause: String,
    },
    /// A tensor whose cells do not fill its shape.
    #[error("a tensor of shape {shape:?} cannot hold {cells} curves; it needs two or more levels on each axis")]
    TensorShape {
        /// The levels on each axis.
        shape: [usize; 3],
        /// The curves given.
        cells: usize,
    },
    /// A kernel file that cannot be read or written.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause and the fix.
        reason: String,
    },
    /// A file that cannot be read as a table.
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    /// A live simulation that cannot be run.
    #[error(transparent)]
    Simulation(#[from] netsim::SimulationError),
    /// A fault of the model.
    #[error(transparent)]
    Model(#[from] llm_backend::Error),
}
