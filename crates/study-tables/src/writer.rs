//! Comma-separated output that a spreadsheet cannot mistake for formulas.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::records::is_missing_mark;

/// One value to write. It displays as it is written, before any quoting.
#[derive(Clone, Debug, PartialEq)]
pub enum Field<'a> {
    /// No value.
    Empty,
    /// A whole number.
    Integer(i128),
    /// A number, written with the fewest digits that read back exactly. NaN is written as an empty cell.
    Number(f64),
    /// Text, which stays text in a spreadsheet.
    Text(Cow<'a, str>),
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) if value.is_nan() => Ok(()),
            Self::Number(value) if *value == 0.0 || (1e-5..1e16).contains(&value.abs()) => value.fmt(f),
            Self::Number(value) => write!(f, "{value:e}"),
            Self::Text(text) => text.fmt(f),
        }
    }
}

macro_rules! cell_from {
    ($($source:ty),+ => |$value:ident| $cell:expr) => {$(
        impl<'a> From<$source> for Field<'a> {
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )+};
}
cell_from!(u8, u32, u64, usize, i32, i64 => |value| Self::Integer(value as i128));
cell_from!(f64 => |value| Self::Number(value));
cell_from!(bool => |value| Self::Text(if value { "true" } else { "false" }.into()));
cell_from!(&'a str, &'a String, String => |value| Self::Text(value.into()));
cell_from!(Cow<'a, str> => |value| Self::Text(value));

impl<'a, T: Into<Field<'a>>> From<Option<T>> for Field<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

/// Writes a table as UTF-8 CSV.
///
/// Text that a spreadsheet would run as a formula, such as `=1+1`, gets a leading apostrophe, which
/// [`Table`](crate::Table) removes again.
pub struct TableWriter<W: Write> {
    output: BufWriter<W>,
    width: usize,
}

impl TableWriter<File> {
    /// Creates or replaces a file and writes the header.
    pub fn create(path: impl AsRef<Path>, header: impl IntoIterator<Item: AsRef<str>>) -> io::Result<Self> {
        Self::new(File::create(path)?, header)
    }
}

impl<W: Write> TableWriter<W> {
    /// Starts a table by writing its header.
    pub fn new(output: W, header: impl IntoIterator<Item: AsRef<str>>) -> io::Result<Self> {
        let header: Vec<Field> = header.into_iter().map(|name| name.as_ref().to_owned().into()).collect();
        let mut writer = Self { output: BufWriter::with_capacity(1 << 16, output), width: header.len() };
        writer.row(header)?;
        Ok(writer)
    }

    /// Writes a row, which must have as many cells as the header.
    pub fn row<'a>(&mut self, cells: impl AsRef<[Field<'a>]>) -> io::Result<()> {
        let cells = cells.as_ref();
        if cells.len() != self.width {
            let problem = format!("a row has {} cells under a header of {}", cells.len(), self.width);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        for (at, cell) in cells.iter().enumerate() {
            if at > 0 {
                self.output.write_all(b",")?;
            }
            match cell {
                Field::Text(text) => self.text(text)?,
                _ => write!(self.output, "{cell}")?,
            }
        }
        self.output.write_all(b"\n")
    }

    /// Flushes the table and returns its destination. Dropping a writer instead hides a failed write.
    pub fn finish(mut self) -> io::Result<W> {
        self.output.flush()?;
        self.output.into_inner().map_err(io::IntoInnerError::into_error)
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        let guard = if needs_guard(text) { "'" } else { "" };
        // Beyond the usual cases, quotes keep a cell from being trimmed, or read as a comment or a missing value.
        let is_misread = text.starts_with(['#', '%']) || text.trim() != text || is_missing_mark(text);
        if is_misread || text.contains([',', ';', '\t', '"', '\n', '\r']) {
            write!(self.output, "\"{guard}{}\"", text.replace('"', "\"\""))
        } else {
            write!(self.output, "{guard}{text}")
        }
    }
}

/// Text that already looks guarded is guarded again, so that reading it back removes only our apostrophe.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'').trim_start();
    bare.starts_with(['=', '+', '-', '@']) && !bare.parse().is_ok_and(f64::is_finite)
}

/// Removes the apostrophe that [`TableWriter`] puts before a would-be formula.
pub(crate) fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
