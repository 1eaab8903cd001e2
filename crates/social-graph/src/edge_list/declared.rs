//! What an edge list says about itself, in its opening comments or in a column.

use study_tables::{Row, Rows, Table, TableError, fold};

use crate::Direction;

/// What the comments above the rows say, as KONECT and SNAP write them.
#[derive(Default)]
pub(super) struct Declared {
    pub direction: Option<Direction>,
    /// Whether sources and targets are two kinds of node, each numbered by itself.
    pub is_two_mode: bool,
    /// Whether the rows may have a time after the weight.
    pub is_konect: bool,
}

impl Declared {
    pub fn of(table: &Table) -> Self {
        let lines = table.text().split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let mut declared = Self { is_konect: table.text().trim_start().starts_with('%'), ..Self::default() };
        for comment in lines.map_while(|line| line.strip_prefix(['#', '%'])) {
            let mut words = comment.split_whitespace().map(fold);
            let direction = match (words.next().as_deref(), words.next().as_deref()) {
                (Some("asym"), _) | (Some("directed"), None | Some("graph" | "network")) => Direction::Directed,
                (Some("sym"), _) | (Some("undirected"), None | Some("graph" | "network")) => Direction::Undirected,
                (Some("bip"), _) => {
                    declared.is_two_mode = true;
                    continue;
                }
                _ => continue,
            };
            declared.direction = Some(direction);
        }
        declared
    }
}

/// Gephi's column `Type`, or one called `directed`.
pub(super) struct DirectionColumn {
    column: usize,
    is_yes_or_no: bool,
}

impl DirectionColumn {
    pub fn find(rows: &Rows) -> Option<Self> {
        let named = |name| rows.others().find(|(_, heading)| fold(heading) == name).map(|(column, _)| column);
        let stated = named("directed").map(|column| Self { column, is_yes_or_no: true });
        stated.or(named("type").map(|column| Self { column, is_yes_or_no: false }))
    }

    /// Other types, such as `friend`, say nothing of direction.
    pub fn read(&self, row: &Row) -> Result<Option<Direction>, TableError> {
        let Some(cell) = row.optional_text(self.column) else { return Ok(None) };
        let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
        if is(&["directed"]) || self.is_yes_or_no && is(&["true", "yes", "1"]) {
            Ok(Some(Direction::Directed))
        } else if is(&["undirected", "mutual"]) || self.is_yes_or_no && is(&["false", "no", "0"]) {
            Ok(Some(Direction::Undirected))
        } else if self.is_yes_or_no {
            Err(row.error(format!("directed is {cell:?}; write true or false")))
        } else {
            Ok(None)
        }
    }
}
