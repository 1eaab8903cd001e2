//! A table's first rows, as each separator splits them.

use std::borrow::Cow;

use crate::{
    Column,
    column::fold,
    records::{Records, Separator, is_quoted, width},
};

/// How many rows are looked at.
const SAMPLE_ROWS: usize = 100;

pub(crate) struct Line<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok()
}

impl Line<'_> {
    pub fn headings(&self) -> Vec<String> {
        self.cells.iter().map(|cell| fold(cell)).collect()
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_number(cell)).count()
    }

    pub fn names_all(&self, columns: &[Column]) -> bool {
        let headings = self.headings();
        columns.iter().all(|column| !column.required || !column.positions(&headings).is_empty())
    }

    /// Whether no cell opens as a number does, in any notation.
    pub fn has_only_words(&self) -> bool {
        let is_word = |cell: &Cow<str>| cell.chars().find(|c| c.is_alphanumeric()).is_none_or(char::is_alphabetic);
        self.numbers() == 0 && self.cells.iter().all(is_word)
    }

    /// How many of `columns` this row names.
    pub fn names(&self, columns: &[Column]) -> usize {
        let headings = self.headings();
        columns.iter().filter(|column| !column.positions(&headings).is_empty()).count()
    }

    /// Reading such a row's columns by position could swap them.
    pub fn is_partial_header(&self, columns: &[Column]) -> bool {
        let headings = self.headings();
        let required = columns.iter().filter(|column| column.required);
        self.numbers() == 0 && required.into_iter().any(|column| !column.positions(&headings).is_empty())
    }

    /// Whether the cells after the first `skipped` are 0, 1, 2 and so on, as pandas heads unnamed columns.
    pub fn counts_up(&self, skipped: usize) -> bool {
        self.cells.iter().skip(skipped).enumerate().all(|(at, cell)| *cell == at.to_string())
    }

    /// Whether this could be one of `rows`: it has numbers where they do, and nothing else or a name of theirs.
    pub fn belongs_with(&self, rows: &[Line]) -> bool {
        let shape = |row: &Line| row.cells.iter().map(|cell| (cell.is_empty(), is_number(cell))).collect::<Vec<_>>();
        let recurs = |cell: &Cow<str>| !cell.is_empty() && rows.iter().any(|row| row.cells.contains(cell));
        rows.first().is_some_and(|first| shape(first) == shape(self))
            && (self.numbers() == self.cells.len() || self.cells.iter().any(recurs))
    }

    /// Whether each of `rows` opens with a quoted number of its own that this header lacks, as R writes row names.
    pub fn lacks_row_names(&self, rows: &[Line]) -> bool {
        let named = |(at, row): (usize, &Line)| {
            let name = &row.cells[0];
            let is_new = rows[..at].iter().all(|earlier| earlier.cells[0] != *name);
            width(&row.cells) == self.cells.len() + 1 && is_quoted(name) && name.parse::<u64>().is_ok() && is_new
        };
        !rows.is_empty() && self.cells.iter().all(is_quoted) && rows.iter().enumerate().all(named)
    }
}

pub(crate) struct Sample<'a> {
    pub separator: Separator,
    pub rows: Vec<Line<'a>>,
}

impl<'a> Sample<'a> {
    pub fn of(text: &'a str, separator: Separator) -> Self {
        let mut records = Records::new(text, separator);
        let next = || {
            let mut cells = Vec::new();
            records.read(&mut cells).ok().flatten().map(|line| Line { line, cells })
        };
        Self { separator, rows: std::iter::from_fn(next).take(SAMPLE_ROWS).collect() }
    }

    pub fn below(&self, line: usize) -> &[Line<'a>] {
        &self.rows[self.rows.partition_point(|row| row.line <= line)..]
    }

    pub fn width(&self) -> usize {
        self.rows.iter().map(|row| width(&row.cells)).max().unwrap_or(0)
    }

    fn split_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.cells.len() > 1).count()
    }
}

/// The separator of a table without a known header: the first that splits most rows.
pub(crate) fn likeliest<'s, 'a>(samples: &'s [Sample<'a>; 4]) -> &'s Sample<'a> {
    let [tab, _, comma, blanks] = samples;
    // Some archives mix tabs and spaces between numbers, and networkx writes `1 2 {'a': 1, 'b': 2}`.
    let no_empty_cell = tab.rows.iter().all(|row| row.filled() == row.cells.len());
    let only_numbers = no_empty_cell && blanks.rows.iter().all(|row| row.numbers() == row.cells.len());
    let dictionary_third = |row: &Line| row.cells.get(2).is_some_and(|cell| cell.starts_with('{'));
    let dictionaries =
        tab.split_rows() == 0 && blanks.rows.iter().all(dictionary_third) && !comma.rows.iter().any(dictionary_third);
    // A sample stops short at quotes that make no sense with its separator.
    let is_whole = samples.iter().all(|sample| sample.rows.len() <= blanks.rows.len());
    if is_whole && (only_numbers || dictionaries) {
        return blanks;
    }
    let most = samples.iter().map(Sample::split_rows).max().unwrap_or(0);
    samples.iter().find(|sample| 2 * sample.split_rows() > most).unwrap_or(blanks)
}
