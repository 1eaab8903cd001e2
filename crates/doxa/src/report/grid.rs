//! Arranges a section's results with its subjects side by side, for the page and the terminal alike.

use serde::Serialize;

use super::{Part, Report};
use crate::section::distinct;
use crate::{Comparison, Finding, Section};

/// The most subjects that are each given a sentence in the opening.
const MOST_BRIEFED: usize = 4;

/// Cells of text under a header.
#[derive(Serialize)]
pub(super) struct Grid {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many rows are left to the table's file.
    pub omitted: usize,
}

/// The findings about one subject, or about the run as a whole.
#[derive(Serialize)]
pub(super) struct Group<'a> {
    pub name: Option<&'a str>,
    pub findings: Vec<&'a Finding>,
}

/// One experiment's question and its short answers.
#[derive(Serialize)]
pub(super) struct Brief<'a> {
    pub question: &'a str,
    pub answers: Vec<Answer<'a>>,
}

#[derive(Serialize)]
pub(super) struct Answer<'a> {
    pub name: Option<&'a str>,
    pub text: &'a str,
    /// How many of the subject's findings are warnings.
    pub cautions: usize,
}

impl Report {
    /// What a report of several experiments says first. A lone experiment's findings are brief already.
    pub(super) fn briefs(&self) -> Vec<Brief<'_>> {
        if self.parts.len() > 1 { self.parts.iter().map(|part| self.brief(part)).collect() } else { Vec::new() }
    }

    fn brief<'a>(&self, part: &'a Part) -> Brief<'a> {
        let Section { title, headlines, findings, .. } = &part.section;
        let about = |name, finding: &Finding| self.name_of(finding.subject.as_deref()) == name;
        let sources = if headlines.is_empty() { findings } else { headlines };
        let answer = |name| {
            let own = || sources.iter().filter(|finding| about(name, finding));
            let text = &own().find(|finding| !finding.caution).or(own().next())?.text;
            let is_warning = |finding: &&Finding| finding.caution && (name.is_none() || about(name, finding));
            Some(Answer { name, text, cautions: findings.iter().filter(is_warning).count() })
        };
        let mut names = distinct(sources.iter().map(|finding| self.name_of(finding.subject.as_deref())));
        // Where there is a statement about everyone, it stands for a long list.
        if names.len() > MOST_BRIEFED && names.contains(&None) {
            names = vec![None];
        }
        Brief { question: title, answers: names.into_iter().filter_map(answer).collect() }
    }

    pub(super) fn groups<'a>(&self, part: &'a Part) -> Vec<Group<'a>> {
        let findings = &part.section.findings;
        let name = |finding: &'a Finding| self.name_of(finding.subject.as_deref());
        let group = |of| Group { name: of, findings: findings.iter().filter(|&finding| name(finding) == of).collect() };
        distinct(findings.iter().map(name)).into_iter().map(group).collect()
    }

    /// The key numbers, the comparisons and the shown tables, where there are any.
    pub(super) fn grids(&self, part: &Part) -> Vec<Grid> {
        let (measures, comparisons) = (&part.section.measures, &part.section.comparisons);
        let measures = measures.iter().map(|line| (vec![&*line.name], line.subject.as_deref(), line.value.clone()));
        let comparisons =
            comparisons.iter().map(|line| (vec![&*line.claim, &*line.published], line.subject.as_deref(), ours(line)));
        let tables = part.tables.iter().map(|table| Grid {
            caption: table.caption.clone(),
            header: table.columns.clone(),
            rows: table.shown.clone(),
            omitted: table.rows.saturating_sub(table.shown.len()),
        });
        let pivots = [
            self.pivot("", &["Measure"], "Value", measures.collect()),
            self.pivot("Published results beside ours", &["Finding", "Published"], "Ours", comparisons.collect()),
        ];
        pivots.into_iter().chain(tables).filter(|grid| !grid.rows.is_empty()).collect()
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
