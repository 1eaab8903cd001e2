//! Arranges a section's results with its subjects side by side, for the page and the terminal alike.

use serde::Serialize;

use crate::section::distinct;
use crate::{Chapter, Report};
use crate::{Comparison, Finding, Measure};

/// The most subjects that get a column each. More get a row each.
const SIDE_BY_SIDE: usize = 4;

/// Cells of text under a header.
#[derive(Serialize)]
pub(crate) struct Grid {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many rows are left to the table's file.
    pub omitted: usize,
}

impl Grid {
    /// The header and then each row.
    pub fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }
}

/// The findings about one subject, or about the run as a whole.
#[derive(Serialize)]
pub(crate) struct Group<'a> {
    pub name: Option<&'a str>,
    pub findings: Vec<&'a Finding>,
}

impl Report {
    pub(crate) fn groups<'a>(&self, findings: &[&'a Finding]) -> Vec<Group<'a>> {
        let name = |finding: &&'a Finding| self.name_of(finding.subject.as_deref());
        let group = |of| Group { name: of, findings: findings.iter().filter(|it| name(it) == of).copied().collect() };
        distinct(findings.iter().map(name)).into_iter().map(group).collect()
    }

    /// The key numbers, the comparisons and the shown tables, where there are any.
    pub(crate) fn grids(&self, part: &Chapter) -> Vec<Grid> {
        let tables = part.tables.iter().map(|table| Grid {
            caption: table.caption.clone(),
            header: table.columns.clone(),
            rows: table.shown.clone(),
            omitted: table.rows.saturating_sub(table.shown.len()),
        });
        let pivots = [self.measures(&part.section.measures), self.comparisons(&part.section.comparisons)];
        pivots.into_iter().chain(tables).filter(|grid| !grid.rows.is_empty()).collect()
    }

    fn measures(&self, measures: &[Measure]) -> Grid {
        let cells = measures.iter().map(|line| (vec![&*line.name], line.subject.as_deref(), line.value.clone()));
        let grid = self.pivot("", &["Measure"], "Value", cells.collect());
        let subjects = grid.header.len() - 1;
        if subjects <= SIDE_BY_SIDE.max(grid.rows.len()) {
            return grid;
        }
        let column = |at: usize| grid.lines().map(|row| row[at].clone()).collect::<Vec<_>>();
        let mut header = column(0);
        header[0] = self.subject_heading().into();
        Grid { caption: String::new(), header, rows: (1..=subjects).map(column).collect(), omitted: 0 }
    }

    fn comparisons(&self, comparisons: &[Comparison]) -> Grid {
        let cells =
            comparisons.iter().map(|line| (vec![&*line.claim, &*line.published], line.subject.as_deref(), ours(line)));
        let grid = self.pivot("Published results beside ours", &["Finding", "Published"], "Ours", cells.collect());
        let subjects = &grid.header[2..];
        if subjects.len() <= SIDE_BY_SIDE {
            return grid;
        }
        let mut rows = Vec::new();
        for row in &grid.rows {
            let mut start = [row[0].clone(), row[1].clone()];
            for (subject, ours) in subjects.iter().zip(&row[2..]).filter(|(_, ours)| !ours.is_empty()) {
                rows.push(std::mem::take(&mut start).into_iter().chain([subject.clone(), ours.clone()]).collect());
            }
        }
        let header = ["Finding", "Published", self.subject_heading(), "Ours"].map(String::from).into();
        Grid { header, rows, ..grid }
    }

    fn subject_heading(&self) -> &'static str {
        if self.planted { "Agent" } else { "Model" }
    }

    /// A row for each distinct start of a row, and a column for each subject.
    fn pivot(
        &self,
        caption: &str,
        leading: &[&str],
        unnamed: &str,
        cells: Vec<(Vec<&str>, Option<&str>, String)>,
    ) -> Grid {
        let subjects = distinct(cells.iter().map(|(_, subject, _)| self.name_of(*subject)));
        let row = |start: &Vec<&str>| {
            let values = subjects.iter().map(|name| {
                let here = cells.iter().filter(|(of, subject, _)| of == start && self.name_of(*subject) == *name);
                here.map(|(_, _, value)| value.as_str()).collect::<Vec<_>>().join("; ")
            });
            start.iter().map(|&cell| cell.to_owned()).chain(values).collect()
        };
        let names = subjects.iter().map(|name| name.unwrap_or(if subjects.len() > 1 { "All" } else { unnamed }));
        Grid {
            caption: caption.into(),
            header: leading.iter().copied().chain(names).map(str::to_owned).collect(),
            rows: distinct(cells.iter().map(|(start, _, _)| start)).into_iter().map(row).collect(),
            omitted: 0,
        }
    }
}

fn ours(comparison: &Comparison) -> String {
    let verdict = match comparison.holds {
        Some(true) => "Holds",
        Some(false) => "Does not hold",
        None => "Cannot tell",
    };
    if comparison.ours.is_empty() { verdict.into() } else { format!("{verdict}: {}", comparison.ours) }
}
