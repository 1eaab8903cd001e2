use std::borrow::Cow;
use std::path::Path;

use crate::records::{Records, Separator};
use crate::{Column, Rows, TableError, layout::Layout, read_text, text::decode};

/// The text of an input, with the name that its errors carry. Every reader of a file takes one.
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

    /// Takes the contents of a file or a pipe: text in any common encoding, gzipped or not.
    pub fn from_bytes(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self, TableError> {
        let name = name.into();
        Ok(Self { text: decode(&name, bytes.into())?, name })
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
    pub fn rows<'a>(&'a self, columns: &[Column<'a>]) -> Result<Rows<'a>, TableError> {
        Ok(Rows::new(self, columns, Layout::of(self, columns)?))
    }

    /// Every row of a table that [`TableWriter`](crate::TableWriter) wrote, with its header first.
    pub fn written_rows(&self) -> Result<Vec<Vec<Cow<'_, str>>>, TableError> {
        let (mut records, mut cells, mut rows) = (Records::new(self.text(), Separator::Comma), Vec::new(), Vec::new());
        while records
            .read(&mut cells)
            .map_err(|quote| self.error_at(quote.0, "a quotation mark is never closed"))?
            .is_some()
        {
            rows.push(std::mem::take(&mut cells));
        }
        Ok(rows)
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
