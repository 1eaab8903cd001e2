use std::{fs::File, io::Read, path::Path};

use crate::{Column, Rows, TableError, layout::Layout};

/// The largest file that is read: 2 GiB.
pub const MAX_FILE_BYTES: u64 = 1 << 31;

/// Reads a text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, TableError> {
    let path = path.as_ref();
    let unreadable = |cause| TableError::Io { file: path.display().to_string(), cause };
    let refusal = |problem: &str| TableError::File { file: path.display().to_string(), problem: problem.into() };
    let file = File::open(path).map_err(unreadable)?;
    let stated_length = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if stated_length <= MAX_FILE_BYTES {
        bytes.reserve(stated_length as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if stated_length.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(refusal("the file is larger than the limit of 2 GiB"));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(refusal(
            "this is not UTF-8 text; unpack it, or save it as UTF-8 (in a spreadsheet, \"CSV UTF-8\")",
        ));
    }
    Ok(text.into_owned())
}

/// The text of a table, with the name that its errors carry.
#[derive(Clone, Debug)]
pub struct Table {
    name: String,
    text: String,
}

impl Table {
    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, TableError> {
        Ok(Self::from_text(path.as_ref().display().to_string(), read_text(&path)?))
    }

    /// Takes a table that is already in memory.
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// The name that errors carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text, comments and titles included.
    pub fn text(&self) -> &str {
        self.text.trim_start_matches('\u{feff}')
    }

    /// Finds `columns` and returns the rows, whose cells are then addressed by position in `columns`.
    ///
    /// A table with no rows is an error.
    pub fn rows(&self, columns: &[Column]) -> Result<Rows<'_>, TableError> {
        Ok(Rows::new(self, columns, Layout::of(self, columns)?))
    }

    /// An error about the table as a whole.
    pub fn error(&self, problem: impl Into<String>) -> TableError {
        TableError::File { file: self.name.clone(), problem: problem.into() }
    }

    /// An error about one line.
    pub fn error_at(&self, line: usize, problem: impl Into<String>) -> TableError {
        TableError::Line { file: self.name.clone(), line, problem: problem.into() }
    }
}
