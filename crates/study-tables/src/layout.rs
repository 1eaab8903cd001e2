//! Finds a table's separator and header from its first rows.

use std::borrow::Cow;

use crate::{
    Column, Table, TableError,
    column::fold,
    error::excerpt,
    records::{Records, Separator},
};

/// How many rows are looked at.
const SAMPLE_ROWS: usize = 50;

/// Where the wanted columns are.
pub(crate) struct Layout {
    pub separator: Separator,
    /// Rows up to and including this line are the title and header.
    pub header_line: usize,
    /// The number of headings, if there is a header.
    pub header_width: Option<usize>,
    pub positions: Vec<Option<usize>>,
}

impl Layout {
    pub fn of(table: &Table, columns: &[Column]) -> Result<Self, TableError> {
        let samples = Separator::ALL.map(|separator| Sample::of(table.text(), separator));
        let headers = samples.iter().filter_map(|sample| Some((sample.separator, sample.header(columns)?)));
        // A title can spell the columns' names between spaces, so a real separator wins over an earlier line.
        if let Some((separator, header)) = headers.min_by_key(|(by, header)| (*by == Separator::Blanks, header.line)) {
            return Self::named(table, separator, header, columns);
        }
        let sample = likeliest(&samples);
        if let Some(header) = commented_header(table.text(), sample, columns) {
            return Self::named(table, sample.separator, &header, columns);
        }
        let required = columns.iter().filter(|column| column.required).count();
        let mut leading = sample.rows.iter().filter(|row| row.filled() >= required.min(2));
        if let Some(header) = leading.next().filter(|row| row.is_partial_header(columns)) {
            return Self::named(table, sample.separator, header, columns);
        }
        let header_line = usize::from(table.text().starts_with("sep="));
        let positions = (0..columns.len()).map(|at| (at < required || at < sample.width()).then_some(at)).collect();
        Ok(Self { separator: sample.separator, header_line, header_width: None, positions })
    }

    fn named(table: &Table, separator: Separator, header: &Line, columns: &[Column]) -> Result<Self, TableError> {
        let headings = header.headings();
        let position = |column: &Column| {
            let name = column.name;
            let misspelt = headings.iter().position(|heading| {
                column.resembles(heading) && columns.iter().all(|other| fold(other.name) != *heading)
            });
            let problem = match (column.positions(&headings).as_slice(), misspelt) {
                (&[at], _) => return Ok(Some(at)),
                (&[_, ..], _) => format!("the column \"{name}\" appears twice; remove or rename one"),
                (&[], Some(at)) => format!(
                    "there is a column {} but no \"{name}\"; correct it, or give it a more distinct name",
                    excerpt(&header.cells[at])
                ),
                (&[], None) if column.required => format!(
                    "there is no column \"{name}\" among {}; the header should name {}",
                    excerpt(&header.cells.join(", ")),
                    required_names(columns)
                ),
                (&[], None) => return Ok(None),
            };
            Err(table.error_at(header.line, problem))
        };
        let positions = columns.iter().map(position).collect::<Result<_, _>>()?;
        Ok(Self { separator, header_line: header.line, header_width: Some(header.cells.len()), positions })
    }
}

/// The required columns' names, for a message.
pub(crate) fn required_names(columns: &[Column]) -> String {
    columns.iter().filter(|column| column.required).map(|column| column.name).collect::<Vec<_>>().join(", ")
}

struct Line<'a> {
    line: usize,
    cells: Vec<Cow<'a, str>>,
}

impl Line<'_> {
    fn headings(&self) -> Vec<String> {
        self.cells.iter().map(|cell| fold(cell)).collect()
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn numbers(&self) -> usize {
        self.cells.iter().filter(|cell| cell.parse::<f64>().is_ok()).count()
    }

    fn names_all(&self, columns: &[Column]) -> bool {
        let headings = self.headings();
        columns.iter().all(|column| !column.required || !column.positions(&headings).is_empty())
    }

    /// Reading such a row's columns by position could swap them.
    fn is_partial_header(&self, columns: &[Column]) -> bool {
        let headings = self.headings();
        let required = columns.iter().filter(|column| column.required);
        self.numbers() == 0 && required.into_iter().any(|column| !column.positions(&headings).is_empty())
    }
}

/// The first rows, as one separator splits them.
struct Sample<'a> {
    separator: Separator,
    rows: Vec<Line<'a>>,
}

impl<'a> Sample<'a> {
    fn of(text: &'a str, separator: Separator) -> Self {
        let mut records = Records::new(text, separator);
        let next = || {
            let mut cells = Vec::new();
            records.read(&mut cells).ok().flatten().map(|line| Line { line, cells })
        };
        Self { separator, rows: std::iter::from_fn(next).take(SAMPLE_ROWS).collect() }
    }

    fn header(&self, columns: &[Column]) -> Option<&Line<'a>> {
        self.rows.iter().take_while(|row| row.numbers() < row.cells.len().max(2)).find(|row| row.names_all(columns))
    }

    fn width(&self) -> usize {
        let width = |row: &Line| row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        self.rows.iter().map(width).max().unwrap_or(0)
    }

    fn split_rows(&self) -> usize {
        self.rows.iter().filter(|row| row.cells.len() > 1).count()
    }
}

/// The separator of a table without a known header: the first that splits most rows.
fn likeliest<'s, 'a>(samples: &'s [Sample<'a>; 4]) -> &'s Sample<'a> {
    let [tab, _, comma, blanks] = samples;
    // Some archives mix tabs and spaces between numbers, and networkx writes `1 2 {'a': 1, 'b': 2}`.
    let no_empty_cell = tab.rows.iter().all(|row| row.filled() == row.cells.len());
    let only_numbers = no_empty_cell && blanks.rows.iter().all(|row| row.numbers() == row.cells.len());
    let dictionary_third = |row: &Line| row.cells.get(2).is_some_and(|cell| cell.starts_with('{'));
    let dictionaries =
        tab.split_rows() == 0 && blanks.rows.iter().all(dictionary_third) && !comma.rows.iter().any(dictionary_third);
    if only_numbers || dictionaries {
        return blanks;
    }
    let most = samples.iter().map(Sample::split_rows).max().unwrap_or(0);
    samples.iter().find(|sample| 2 * sample.split_rows() > most).unwrap_or(blanks)
}

/// A header written as the last comment above the rows, as NumPy and SNAP do.
fn commented_header<'a>(text: &'a str, sample: &Sample, columns: &[Column]) -> Option<Line<'a>> {
    let first = sample.rows.first()?;
    let line = first.line - 1;
    let comment = text.lines().nth(line.checked_sub(1)?)?.strip_prefix(['#', '%'])?;
    let header = Line { line, ..Sample::of(comment, sample.separator).rows.pop()? };
    (header.cells.len() == first.cells.len() && header.names_all(columns)).then_some(header)
}
