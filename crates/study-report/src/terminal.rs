//! The summary that the terminal shows.

use std::fmt::{self, Display, Formatter};

use console::{Alignment, Style, Term, pad_str};

use crate::brief::Answer;
use crate::grid::Grid;
use crate::section::distinct;
use crate::text::{length, printable, wrap};
use crate::{Chapter, Report};

const NARROWEST: usize = 44;
const WIDEST: usize = 100;
/// The most answers and cautions that the brief of a report gives, so that it fits on about one screen.
const MOST_ANSWERS: usize = 12;
const MOST_CAUTIONS: usize = 7;

/// A report as text of one width.
struct Summary<'a> {
    report: &'a Report,
    width: usize,
    is_styled: bool,
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Summary { report: self, width: WIDEST, is_styled: false }.fmt(f)
    }
}

impl Report {
    /// The summary for standard output: fitted to its width and with bold headings, if it is a terminal.
    pub fn for_terminal(&self) -> impl Display {
        let width = Term::stdout().size_checked().map_or(WIDEST, |(_, columns)| columns.into());
        Summary { report: self, width: width.clamp(NARROWEST, WIDEST), is_styled: console::colors_enabled() }
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.report;
        self.lines(f, "", &report.title, Style::new().bold())?;
        writeln!(f, "{}", "=".repeat(length(&report.title).min(self.width)))?;
        for model in &report.models {
            writeln!(f, "Model: {}", printable(&model.name))?;
        }
        self.paragraph(f, "", &report.description)?;
        report.notices().try_for_each(|notice| self.paragraph(f, "! ", notice))?;
        let mut unexplained = report.terms.to_vec();
        let terms = match &report.chapters[..] {
            // A lone experiment may have no page, so this is all that there is to read.
            [only] if distinct(only.section.findings.iter().filter_map(|it| it.subject.as_ref())).len() <= 2 => {
                Report::explain(&mut unexplained, &self.in_full(f, only)?)
            }
            _ => Report::explain(&mut unexplained, &self.in_brief(f)?),
        };
        let terms = terms.iter().map(|(term, meaning)| format!("{term}: {meaning}."));
        let key = report.interval_key().map(String::from).into_iter().chain(terms).collect::<Vec<_>>().join(" ");
        if !key.is_empty() {
            writeln!(f)?;
        }
        self.lines(f, "", &key, Style::new().dim())
    }
}

impl Summary<'_> {
    /// Writes the findings and key numbers, and returns their text.
    fn in_full(&self, f: &mut Formatter<'_>, chapter: &Chapter) -> Result<Vec<String>, fmt::Error> {
        let findings: Vec<_> = chapter.section.findings.iter().collect();
        let (groups, grids) = (self.report.groups(&findings), self.report.grids(chapter));
        for group in &groups {
            if let Some(name) = group.name.or((groups.len() > 1).then_some("Overall")) {
                writeln!(f, "{}:", printable(name))?;
            }
            for finding in &group.findings {
                self.paragraph(f, if finding.caution { "! " } else { "- " }, &finding.text)?;
            }
        }
        grids.iter().try_for_each(|grid| self.grid(f, grid))?;
        Ok(findings.iter().map(|it| &it.text).chain(grids.iter().flat_map(Grid::lines).flatten()).cloned().collect())
    }

    /// Writes each question with its answers and then the cautions, and returns their text.
    fn in_brief(&self, f: &mut Formatter<'_>) -> Result<Vec<String>, fmt::Error> {
        let (report, mut said) = (self.report, Vec::new());
        let named = |name: Option<&str>, text: &str| name.map_or(text.into(), |name| format!("{name}: {text}"));
        writeln!(f)?;
        for brief in report.briefs((MOST_ANSWERS / report.chapters.len().max(1)).max(1)) {
            let more =
                if brief.omitted > 0 { format!(" ({} more in the report)", brief.omitted) } else { String::new() };
            self.lines(f, "", &format!("{}{more}", brief.question), Style::new().bold())?;
            for Answer { name, text, cautions } in brief.answers {
                self.paragraph(f, "  ", &(named(name, &text) + if cautions > 0 { " (!)" } else { "" }))?;
                said.push(text);
            }
        }
        // Each experiment's first caution comes before any one's second.
        let ranked = report.sections().flat_map(|it| it.findings.iter().filter(|finding| finding.caution).enumerate());
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        let cautions = distinct(ranked.iter().map(|(_, it)| named(report.name_of(it.subject.as_deref()), &it.text)));
        if !cautions.is_empty() {
            writeln!(f)?;
        }
        cautions.iter().take(MOST_CAUTIONS).try_for_each(|caution| self.paragraph(f, "! ", caution))?;
        if cautions.len() > MOST_CAUTIONS {
            writeln!(f, "! The report has {} more cautions.", cautions.len() - MOST_CAUTIONS)?;
        }
        Ok(said.into_iter().chain(cautions.into_iter().take(MOST_CAUTIONS)).collect())
    }

    fn paragraph(&self, f: &mut Formatter<'_>, bullet: &str, text: &str) -> fmt::Result {
        self.lines(f, bullet, text, Style::new())
    }

    fn lines(&self, f: &mut Formatter<'_>, bullet: &str, text: &str, style: Style) -> fmt::Result {
        let style = style.force_styling(self.is_styled);
        for (number, line) in wrap(text, self.width - bullet.len()).iter().enumerate() {
            writeln!(f, "{:2$}{}", if number == 0 { bullet } else { "" }, style.apply_to(line), bullet.len())?;
        }
        Ok(())
    }

    fn grid(&self, f: &mut Formatter<'_>, grid: &Grid) -> fmt::Result {
        let widths = widths(grid, self.width);
        writeln!(f)?;
        self.paragraph(f, "  ", &grid.caption)?;
        for row in grid.lines() {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| (wrap(cell, width), width)).collect();
            for line in 0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0) {
                let pieces = cells.iter().map(|(lines, width)| {
                    pad_str(lines.get(line).map_or("", String::as_str), *width, Alignment::Left, None)
                });
                writeln!(f, "  {}", pieces.collect::<Vec<_>>().join("  ").trim_end())?;
            }
        }
        if grid.omitted > 0 {
            writeln!(f, "  and {} more rows, which the table's file in the result folder has", grid.omitted)?;
        }
        Ok(())
    }
}

/// Each column's width: its longest cell, less what the widest columns must give up for the table to fit.
fn widths(grid: &Grid, room: usize) -> Vec<usize> {
    let longest = |column: usize| grid.lines().filter_map(|row| row.get(column)).map(|cell| length(cell)).max();
    let natural: Vec<usize> = (0..grid.header.len()).map(|column| longest(column).unwrap_or(0)).collect();
    let fits = |cap: &usize| natural.iter().map(|width| width.min(cap) + 2).sum::<usize>() <= room;
    let cap = (1..=room).rev().find(fits).unwrap_or(1);
    natural.into_iter().map(|width| width.min(cap)).collect()
}
