use std::io;
use std::path::Path;

/// The result of anything in this crate that can stop a run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run stopped. Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the transparent variants are documented by the errors that they carry")]
pub enum Error {
    /// The settings or inputs cannot be run as given.
    #[error("{0}")]
    Invalid(String),
    /// Standard output could not be written.
    #[error("cannot write the results: {0}")]
    Output(io::Error),
    #[error("the settings cannot be saved as TOML: {0}")]
    Unsaveable(#[from] toml::ser::Error),
    #[error(transparent)]
    Kernel(#[from] belief_kernel::KernelError),
    #[error(transparent)]
    Coupling(#[from] coupling_gain::CouplingError),
    #[error(transparent)]
    Diagnosis(#[from] validity_diag::DiagnosisError),
    #[error(transparent)]
    Dynamics(#[from] opinion_dynamics::DynamicsError),
    #[error(transparent)]
    Graph(#[from] social_graph::GraphError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Model(#[from] llm_backend::Error),
    #[error(transparent)]
    Report(#[from] study_report::ReportError),
    #[cfg(feature = "http")]
    #[error(transparent)]
    Server(#[from] llm_backend::http::HttpError),
    #[error(transparent)]
    Simulation(#[from] netsim::SimulationError),
    #[error(transparent)]
    Store(#[from] llm_backend::store::StoreError),
    #[error(transparent)]
    UnknownName(#[from] llm_backend::prompts::UnknownName),
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
}

impl Error {
    /// A mistake in settings or inputs. The message names the cause and the fix.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    /// For `map_err`: the failure to `action` (such as "read") the file at `path`.
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| study_report::ReportError::file(action, path)(source).into()
    }
}

/// Refuses settings or inputs with this `problem`, if they have it.
pub(crate) fn refuse_if(is_wrong: bool, problem: impl ToString) -> Result<()> {
    if is_wrong { Err(Error::invalid(problem.to_string())) } else { Ok(()) }
}
