//! Splits text into records, keeping count of lines.

use std::{borrow::Cow, ops::RangeInclusive};

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::writer::unguard;

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Tab,
    Semicolon,
    Comma,
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// Those least likely to occur inside a cell come first.
    pub const ALL: [Self; 4] = [Self::Tab, Self::Semicolon, Self::Comma, Self::Blanks];

    fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Blanks => b' ',
        }
    }

    fn ends_cell(self, byte: u8) -> bool {
        byte == self.byte() || byte == b'\n' || byte == b'\r' || (byte == b'\t' && self == Self::Blanks)
    }

    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Tab)
    }
}

/// Whether a cell is what a failed formula leaves, such as `#DIV/0!` or, in another language, `#WERT!`.
pub(crate) fn is_spreadsheet_error(cell: &str) -> bool {
    let Some(code) = cell.strip_prefix('#').map(str::trim_end) else { return false };
    let is_word = |word: &str| word.len() >= 3 && word.chars().all(|c| c.is_uppercase() || "/0¡¿".contains(c));
    ["N/A", "N/D", "N/B", "NV"].contains(&code) || code.strip_suffix(['!', '?']).is_some_and(is_word)
}

/// What R, pandas, databases and people write for a missing value.
pub const MISSING_MARKS: [&str; 13] =
    ["NA", "NaN", "nan", "N/A", "n/a", "<NA>", "null", "NULL", "None", "\\N", "-", "?", "."];

#[inline]
pub(crate) fn is_missing_mark(cell: &str) -> bool {
    cell.len() <= 4 && !cell.starts_with(|c: char| c.is_ascii_digit()) && MISSING_MARKS.contains(&cell)
}

/// Whether a cell stood in quotes, which are the only reason to copy one.
#[allow(clippy::ptr_arg)]
pub(crate) fn is_quoted(cell: &Cow<str>) -> bool {
    matches!(cell, Cow::Owned(_))
}

/// More than a spreadsheet has.
const MAX_CELLS: usize = 20_000;

/// The line of a record that cannot be split, and the cause.
pub(crate) struct Broken(pub usize, pub &'static str);

/// The number of cells up to the last that is not empty.
pub(crate) fn width(cells: &[Cow<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// The records of a text, without blank rows and comment lines.
pub(crate) struct Records<'a> {
    rest: &'a str,
    line: usize,
    separator: Separator,
    unquoter: Reader,
    /// The widths at which a line that opens as `#tag` does is a record, not a comment.
    tagged_widths: Option<RangeInclusive<usize>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        let unquoter = ReaderBuilder::new().delimiter(separator.byte()).build();
        Self { rest: text, line: 1, separator, unquoter, tagged_widths: None }
    }

    pub fn with_tagged_widths(self, widths: RangeInclusive<usize>) -> Self {
        Self { tagged_widths: Some(widths), ..self }
    }

    /// Fills `cells` with the next record and returns its line.
    pub fn read(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<Option<usize>, Broken> {
        while !self.rest.is_empty() {
            let line = self.line;
            cells.clear();
            self.skip_padding();
            if self.at_comment() {
                self.comment_or_tagged(cells);
            } else {
                self.cells(cells)?;
            }
            self.skip_line_end();
            if cells.iter().any(|cell| !cell.is_empty()) {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    fn cells(&mut self, cells: &mut Vec<Cow<'a, str>>) -> Result<(), Broken> {
        cells.push(self.cell()?);
        while self.skip_separator() {
            if cells.len() == MAX_CELLS {
                return Err(Broken(self.line, "this row has more than the limit of 20,000 cells"));
            }
            cells.push(self.cell()?);
        }
        Ok(())
    }

    /// Passes over a line that opens with a comment mark, and keeps its cells if they fit the table.
    fn comment_or_tagged(&mut self, cells: &mut Vec<Cow<'a, str>>) {
        let line = self.take_until(|byte| byte == b'\n' || byte == b'\r');
        let is_tagged = line[1..].starts_with(|c: char| !c.is_whitespace() && c != '#' && c != '%');
        let Some(widths) = self.tagged_widths.clone().filter(|_| is_tagged) else { return };
        let rest = std::mem::replace(&mut self.rest, line);
        if self.cells(cells).is_err() || !widths.contains(&width(cells)) && !widths.contains(&cells.len()) {
            cells.clear();
        }
        self.rest = rest;
    }

    fn at_comment(&self) -> bool {
        let first_cell = || self.rest.split(|c: char| c.is_ascii() && self.separator.ends_cell(c as u8)).next();
        self.rest.starts_with(['#', '%']) && !first_cell().is_some_and(is_spreadsheet_error)
    }

    fn cell(&mut self) -> Result<Cow<'a, str>, Broken> {
        if self.rest.starts_with('"') {
            return self.quoted_cell().map(|cell| Cow::Owned(unguard(&cell).to_owned()));
        }
        let separator = self.separator;
        Ok(Cow::Borrowed(unguard(self.take_until(|byte| separator.ends_cell(byte)).trim())))
    }

    fn quoted_cell(&mut self) -> Result<String, Broken> {
        let (separator, mut inside) = (self.separator, false);
        let raw = self.take_until(|byte| {
            inside ^= byte == b'"';
            !inside && separator.ends_cell(byte)
        });
        if inside {
            return Err(Broken(self.line, "a quotation mark is never closed"));
        }
        self.line += raw.matches('\n').count();
        let mut cell = vec![0; raw.len()];
        self.unquoter.reset();
        let (outcome, _, length) = self.unquoter.read_field(raw.trim_end().as_bytes(), &mut cell);
        if outcome != ReadFieldResult::InputEmpty {
            return Err(Broken(
                self.line,
                "text follows a closing quotation mark; double the marks inside a quoted cell",
            ));
        }
        Ok(String::from_utf8_lossy(&cell[..length]).into_owned())
    }

    /// Moves to the next cell of this record, if it has one.
    fn skip_separator(&mut self) -> bool {
        let at_line_end = |rest: &str| matches!(rest.as_bytes().first(), None | Some(b'\n' | b'\r'));
        if at_line_end(self.rest) {
            return false;
        }
        self.rest = &self.rest[1..];
        self.skip_padding();
        self.separator != Separator::Blanks || !at_line_end(self.rest)
    }

    fn skip_padding(&mut self) {
        let separator = self.separator;
        self.take_until(|byte| !separator.is_padding(byte));
    }

    fn skip_line_end(&mut self) {
        self.rest = self.rest.strip_prefix('\r').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
    }

    fn take_until(&mut self, stop: impl FnMut(u8) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.bytes().position(stop).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
