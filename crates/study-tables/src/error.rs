use std::io;

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum TableError {
    #[error("cannot read {file}: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{file}: {problem}")]
    File { file: String, problem: String },
    #[error("{file}, line {line}: {problem}")]
    Line { file: String, line: usize, problem: String },
}

/// Quotes a cell for a message, cut short if it is long.
pub(crate) fn excerpt(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
