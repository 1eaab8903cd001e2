use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::{
    Column, Table, TableError,
    error::excerpt,
    layout::{Layout, required_names},
    number::Numbers,
    records::{Broken, Records, is_missing_mark, is_quoted, is_spreadsheet_error},
};

/// A table's rows, read one at a time with [`Rows::next_row`].
pub struct Rows<'a> {
    table: &'a Table,
    columns: Vec<Column<'a>>,
    layout: Layout,
    records: Records<'a>,
    numbers: Numbers,
    cells: Vec<Cow<'a, str>>,
    line: usize,
    rows_read: usize,
    max_rows: usize,
    max_width: usize,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(table: &'a Table, columns: &[Column<'a>], mut layout: Layout) -> Self {
        let width = layout.header.as_ref().map(Vec::len);
        let others: Vec<_> = (0..width.unwrap_or(0)).map(Some).filter(|at| !layout.positions.contains(at)).collect();
        layout.positions.extend(others);
        Self {
            table,
            columns: columns.to_vec(),
            records: Records::new(table.text(), layout.separator).with_tagged_widths(layout.tagged_widths.clone()),
            numbers: Numbers::new(layout.separator),
            cells: Vec::new(),
            line: 0,
            rows_read: 0,
            max_rows: usize::MAX,
            max_width: width.unwrap_or(columns.len()),
            layout,
        }
    }

    /// Whether the columns were found by name, not taken by position.
    pub fn has_header(&self) -> bool {
        self.layout.header.is_some()
    }

    /// Whether the table has this one of the columns asked for.
    pub fn has(&self, column: usize) -> bool {
        self.position(column).is_some()
    }

    /// The header's columns that were not asked for, each with the number that addresses it and its heading.
    pub fn others(&self) -> impl Iterator<Item = (usize, &str)> {
        (self.columns.len()..self.layout.positions.len()).map(|column| (column, self.name(column)))
    }

    /// Every column that has a heading, with the number that addresses it.
    pub(crate) fn headings(&self) -> impl Iterator<Item = (usize, &str)> {
        let all = (0..self.layout.positions.len()).filter_map(|column| Some((column, self.heading(column)?)));
        all.filter(|(_, heading)| !heading.is_empty())
    }

    /// A column's heading as the file has it.
    pub fn heading(&self, column: usize) -> Option<&str> {
        self.layout.header.as_ref()?.get(self.position(column)?).map(String::as_str)
    }

    /// Lets rows without a header have more cells than were asked for, which [`Row::cells`] then gives.
    pub fn allow_further_cells(mut self) -> Self {
        self.max_width = self.layout.header.as_ref().map_or(usize::MAX, Vec::len);
        self
    }

    /// Makes a row after the first `rows` an error, for a reader whose memory grows with them.
    pub fn at_most(self, rows: usize) -> Self {
        Self { max_rows: rows, ..self }
    }

    /// The next row, or `None` after the last.
    pub fn next_row(&mut self) -> Result<Option<Row<'_, 'a>>, TableError> {
        loop {
            match self.records.read(&mut self.cells) {
                Ok(Some(line)) if line <= self.layout.header_line => continue,
                Ok(Some(line)) if !self.has_header() && self.is_tagged() => self.check_comment(line)?,
                Ok(Some(line)) => break self.line = line,
                Ok(None) if self.rows_read > 0 => return Ok(None),
                Ok(None) => {
                    let columns = required_names(&self.columns);
                    return Err(self.table.error(format!("there are no rows; expected the columns {columns}")));
                }
                Err(Broken(line, cause)) => return Err(self.table.error_at(line, cause)),
            }
        }
        self.rows_read += 1;
        if self.rows_read > self.max_rows {
            return Err(self.table.error(format!("the table has more than the limit of {} rows", self.max_rows)));
        }
        if self.layout.has_row_labels {
            self.cells.remove(0);
        }
        let row = Row { rows: self };
        if self.layout.header.as_ref().is_some_and(|header| self.cells == *header) {
            return Err(row.error("the header appears again; keep only the first"));
        }
        if self.cells.iter().skip(self.max_width).any(|cell| !cell.is_empty()) {
            let fix = if self.has_header() {
                "give every column a heading, or "
            } else {
                "add a header that names the columns, or "
            };
            return Err(row.error(format!(
                "there are {} cells where {} were expected; {fix}put quotes around a cell that contains the separator",
                self.cells.len(),
                self.max_width
            )));
        }
        let failed = |column: &usize| row.optional_text(*column).is_some_and(is_spreadsheet_error);
        if let Some(column) = (0..self.columns.len()).find(failed) {
            let cell = excerpt(row.text(column)?);
            return Err(
                row.cell_error(column, &format!("is {cell}, a spreadsheet's error; correct it or remove the row"))
            );
        }
        Ok(Some(row))
    }

    fn is_tagged(&self) -> bool {
        let first = &self.cells[0];
        first.starts_with(['#', '%']) && !is_quoted(first) && !is_spreadsheet_error(first)
    }

    /// Without a header, a line such as `#fire,#smoke` among rows of names could be a comment or a row.
    fn check_comment(&self, line: usize) -> Result<(), TableError> {
        if !self.layout.opens_with_names {
            return Ok(());
        }
        let names = required_names(&self.columns);
        let problem = format!(
            "this could be a comment or a row; put a space after a comment's mark, or give the table the header {names}"
        );
        Err(self.table.error_at(line, problem))
    }

    fn name(&self, column: usize) -> &str {
        self.columns.get(column).map(|column| column.name).or_else(|| self.heading(column)).unwrap_or("a cell")
    }

    pub(crate) fn position(&self, column: usize) -> Option<usize> {
        self.layout.positions.get(column).copied().flatten()
    }
}

/// One row. `column` is always a position in the list given to [`Table::rows`], or comes from [`Rows::others`].
pub struct Row<'r, 'a> {
    rows: &'r Rows<'a>,
}

impl<'r, 'a> Row<'r, 'a> {
    /// The line on which the row starts, counted from 1.
    pub fn line(&self) -> usize {
        self.rows.line
    }

    /// Every cell of the row, in the file's order.
    pub fn cells(&self) -> &'r [Cow<'a, str>] {
        &self.rows.cells
    }

    /// A cell's text, or `None` if it is empty or the table lacks the column.
    pub fn optional_text(&self, column: usize) -> Option<&'r str> {
        let cell = self.rows.cells.get(self.rows.position(column)?)?;
        (!cell.is_empty()).then_some(cell)
    }

    /// A cell's text to compare with others, however its accents were typed. It may be empty.
    #[inline]
    pub fn label(&self, column: usize) -> Cow<'r, str> {
        let text = self.optional_text(column).unwrap_or_default();
        if text.is_ascii() { text.into() } else { text.nfc().collect() }
    }

    /// A name, or `None` if the cell is empty or marks a missing value, as `NA` does. In quotes, `"NA"` is a name.
    pub fn optional_name(&self, column: usize) -> Option<&'r str> {
        let cell = self.rows.cells.get(self.rows.position(column)?)?;
        (!cell.is_empty() && (is_quoted(cell) || !is_missing_mark(cell))).then_some(cell)
    }

    /// A name, which must not be missing.
    pub fn name(&self, column: usize) -> Result<&'r str, TableError> {
        let cell = self.text(column)?;
        let problem = || format!("is {cell}, a missing value; fill it in, or put it in quotes if it is a name");
        self.optional_name(column).ok_or_else(|| self.cell_error(column, &problem()))
    }

    /// A cell's text, which must not be empty.
    pub fn text(&self, column: usize) -> Result<&'r str, TableError> {
        self.optional_text(column).ok_or_else(|| self.cell_error(column, "is missing"))
    }

    /// A cell's finite number.
    pub fn number(&self, column: usize) -> Result<f64, TableError> {
        let cell = self.text(column)?;
        self.rows.numbers.parse(cell).map_err(|why| self.cell_error(column, &format!("is {}, {why}", excerpt(cell))))
    }

    /// A cell's finite number, or `None` if it is empty or marks a missing value, or the table lacks the column.
    pub fn optional_number(&self, column: usize) -> Result<Option<f64>, TableError> {
        self.optional_text(column).filter(|cell| !is_missing_mark(cell)).map(|_| self.number(column)).transpose()
    }

    /// A cell's whole number from zero up, written as `3` or `3.0`.
    pub fn count(&self, column: usize) -> Result<usize, TableError> {
        let cell = self.text(column)?;
        cell.parse().or_else(|_| match self.number(column)? {
            value if value.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&value) => Ok(value as usize),
            _ => Err(self.cell_error(column, &format!("is {}, not a whole number from 0 up", excerpt(cell)))),
        })
    }

    /// An error that names this row's file and line.
    pub fn error(&self, problem: impl Into<String>) -> TableError {
        self.rows.table.error_at(self.line(), problem)
    }

    /// An error that names this row's file and line and a column. `problem` continues the sentence.
    #[cold]
    pub fn cell_error(&self, column: usize, problem: &str) -> TableError {
        let rows = self.rows;
        let name = rows.name(column);
        if rows.rows_read == 1 && !rows.has_header() {
            let columns = required_names(&rows.columns);
            return self.error(format!("{name} {problem}; a header should name the columns {columns}"));
        }
        self.error(format!("{name} {problem}"))
    }
}
