use std::io;
use std::path::{Path, PathBuf};

/// Why a report could not be read, drawn or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum ReportError {
    #[error("cannot {action} {}: {source}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is not a result folder; name the folder that holds report.json", .0.display())]
    NoReport(PathBuf),
    #[error("{} is damaged ({cause}); `doxa run` on its folder recomputes the results", path.display())]
    Damaged { path: PathBuf, cause: serde_json::Error },
    #[error("{} has format {found}, but this doxa reads only up to {newest}; upgrade doxa", path.display())]
    Newer { path: PathBuf, found: u32, newest: u32 },
    #[error("the report cannot be drawn: {0}")]
    Drawing(#[from] minijinja::Error),
    #[error(transparent)]
    Text(#[from] study_tables::TableError),
}

impl ReportError {
    /// For `map_err`: the failure to `action` (such as "read") the file at `path`.
    pub fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { action, path: path.to_owned(), source }
    }
}
