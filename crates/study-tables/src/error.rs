use std::io;

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// The file could not be opened or read.
    #[error("cannot read {file}: {cause}")]
    Io {
        /// The file's name.
        file: String,
        /// What the operating system reported.
        cause: io::Error,
    },
    /// Something is wrong with the file as a whole.
    #[error("{file}: {problem}")]
    File {
        /// The file's name.
        file: String,
        /// The cause and its fix.
        problem: String,
    },
    /// Something is wrong on one line.
    #[error("{file}, line {line}: {problem}")]
    Line {
        /// The file's name.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// The cause and its fix.
        problem: String,
    },
}

/// Quotes a cell for a message, cut short if it is long.
pub(crate) fn excerpt(cell: &str) -> String {
    match cell.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}
