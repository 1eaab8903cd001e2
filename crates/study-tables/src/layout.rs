//! Finds a table's separator and header from its first rows.

use std::ops::RangeInclusive;

use crate::{
    Column, Table, TableError,
    column::{Naming, fold, suggestion},
    error::excerpt,
    records::Separator,
    sample::{Line, Sample, likeliest},
};

/// Where the wanted columns are.
pub(crate) struct Layout {
    pub separator: Separator,
    /// Rows up to and including this line are the title and header.
    pub header_line: usize,
    /// The headings as written, if there is a header.
    pub header: Option<Vec<String>>,
    /// Whether each row opens with a label from R or pandas, which is in no column.
    pub has_row_labels: bool,
    /// The widths at which a line that opens as `#tag` does could be a row.
    pub tagged_widths: RangeInclusive<usize>,
    /// Whether the rows of a table without a header open with names, not numbers.
    pub opens_with_names: bool,
    pub positions: Vec<Option<usize>>,
}

impl Layout {
    pub fn of(table: &Table, columns: &[Column]) -> Result<Self, TableError> {
        let samples = Separator::ALL.map(|separator| Sample::of(table.text(), separator));
        let headers =
            samples.iter().filter_map(|sample| Some((sample, sample.rows.iter().find(|row| row.names_all(columns))?)));
        // A title can spell the columns' names between spaces, so a real separator wins over an earlier line.
        let rank = |(sample, header): &(&Sample, &Line)| (sample.separator == Separator::Blanks, header.line);
        if let Some((sample, header)) = headers.min_by_key(rank) {
            return Self::named(table, body(&samples, sample, header), header, columns);
        }
        let sample = likeliest(&samples);
        if let Some(header) = commented_header(table.text(), sample, columns) {
            return Self::named(table, sample, &header, columns);
        }
        let any = |naming| columns.iter().any(|column| column.naming == naming);
        if any(Naming::Given) {
            // The likeliest header lacks a column, and so gives the error that names it.
            let possible =
                sample.rows.iter().rev().filter(|row| row.has_only_words() || row.is_partial_header(columns));
            let header = possible.max_by_key(|row| (row.names(columns), row.filled()));
            let header = header.ok_or_else(|| table.error("there is no header, so --columns has no names to find"))?;
            return Self::named(table, sample, header, columns);
        }
        let is_header =
            |row: &&Line| row.is_partial_header(columns) || (any(Naming::Renamable) && row.has_only_words());
        let required = columns.iter().filter(|column| column.required).count();
        let mut leading = sample.rows.iter().filter(|row| row.filled() >= required.min(2));
        match leading.next().filter(is_header) {
            Some(header) => Self::named(table, sample, header, columns),
            None => Self::by_position(table, sample, columns),
        }
    }

    fn by_position(table: &Table, sample: &Sample, columns: &[Column]) -> Result<Self, TableError> {
        let required = columns.iter().filter(|column| column.required).count();
        let first = sample.rows.first();
        // Two such cells are an ordinary edge or opinion, which their readers judge.
        if let Some(row) = first.filter(|row| required > 2 && row.cells.len() >= required && row.counts_up(0)) {
            let names = required_names(columns);
            let problem = format!("this could be a row, or pandas' default header; give the table the header {names}");
            return Err(table.error_at(row.line, problem));
        }
        // Pandas leaves the heading above its index empty. A square table of that form is a matrix.
        let indexed = first.filter(|row| {
            let width = row.cells.len();
            row.cells[0].is_empty() && row.counts_up(1) && width > required && width != sample.rows.len()
        });
        let header_line = indexed.map_or(usize::from(table.text().starts_with("sep=")), |header| header.line);
        let width = sample.width() - usize::from(indexed.is_some());
        Ok(Self {
            separator: sample.separator,
            header_line,
            header: None,
            has_row_labels: indexed.is_some(),
            tagged_widths: sample.width()..=sample.width(),
            opens_with_names: sample.below(header_line).iter().all(|row| row.cells[0].parse::<f64>().is_err()),
            positions: (0..columns.len()).map(|at| (at < required || at < width).then_some(at)).collect(),
        })
    }

    fn named(table: &Table, sample: &Sample, header: &Line, columns: &[Column]) -> Result<Self, TableError> {
        let rows = sample.below(header.line);
        if let Some(first) = sample.rows.first().filter(|first| first.line < header.line && first.belongs_with(rows)) {
            let problem = format!(
                "this looks like a row, but the header is below it, on line {}; put the header first, or start a \
                 title with \"# \"",
                header.line
            );
            return Err(table.error_at(first.line, problem));
        }
        let headings = header.headings();
        let position = |column: &Column| {
            let name = column.name;
            let misspelt = headings.iter().position(|heading| {
                column.resembles(heading) && columns.iter().all(|other| fold(other.name) != *heading)
            });
            let mut found = column.positions(&headings);
            // `dx` and `|dx|` fold alike, so a heading that the user gave letter for letter wins.
            if column.naming == Naming::Given && found.iter().any(|&at| header.cells[at] == name) {
                found.retain(|&at| header.cells[at] == name);
            }
            let problem = match (found.as_slice(), misspelt) {
                (&[at], _) => return Ok(Some(at)),
                (&[_, ..], _) => format!("the column \"{name}\" appears twice; remove or rename one"),
                (&[], _) if column.naming == Naming::Given => format!(
                    "there is no column {name:?}{}; the columns are {}",
                    suggestion(name, header.cells.iter().map(|cell| &**cell)),
                    excerpt(&header.cells.join(", "))
                ),
                (&[], Some(at)) if column.naming == Naming::Renamable => format!(
                    "there is a column {} but no \"{name}\"; correct it, or name the right one with --columns",
                    excerpt(&header.cells[at])
                ),
                (&[], Some(at)) => format!(
                    "there is a column {} but no \"{name}\"; correct it, or give it a more distinct name",
                    excerpt(&header.cells[at])
                ),
                (&[], None) if column.naming == Naming::Renamable => format!(
                    "there is no column \"{name}\" among {}; give the file's heading for it, as in --columns \
                     {name}=HEADING",
                    excerpt(&header.cells.join(", "))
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
        let positions: Vec<_> = columns.iter().map(position).collect::<Result<_, _>>()?;
        let required = columns.iter().zip(&positions).filter(|(column, _)| column.required);
        let least_width = required.filter_map(|(_, at)| *at).max().map_or(1, |last| last + 1);
        Ok(Self {
            separator: sample.separator,
            header_line: header.line,
            header: Some(header.cells.iter().map(|cell| cell.to_string()).collect()),
            has_row_labels: header.lacks_row_names(rows),
            tagged_widths: least_width..=header.cells.len(),
            opens_with_names: false,
            positions,
        })
    }
}

/// The required columns' names, for a message.
pub(crate) fn required_names(columns: &[Column]) -> String {
    columns.iter().filter(|column| column.required).map(|column| column.name).collect::<Vec<_>>().join(", ")
}

/// The sample that splits the rows as wide as the header, which may have been typed with another separator.
fn body<'s, 'a>(samples: &'s [Sample<'a>], own: &'s Sample<'a>, header: &Line) -> &'s Sample<'a> {
    let has_width = |sample: &Sample, width| sample.below(header.line).iter().all(|row| row.cells.len() == width);
    let fits = |other: &&Sample| !other.below(header.line).is_empty() && has_width(other, header.cells.len());
    samples.iter().find(fits).filter(|_| has_width(own, 1)).unwrap_or(own)
}

/// A header written as the last comment above the rows, as NumPy and SNAP do.
fn commented_header<'a>(text: &'a str, sample: &Sample, columns: &[Column]) -> Option<Line<'a>> {
    let first = sample.rows.first()?;
    let line = first.line - 1;
    let comment = text.lines().nth(line.checked_sub(1)?)?.strip_prefix(['#', '%'])?;
    let header = Line { line, ..Sample::of(comment, sample.separator).rows.pop()? };
    (header.cells.len() == first.cells.len() && header.names_all(columns)).then_some(header)
}
