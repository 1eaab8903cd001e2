//! The summary that the terminal shows.

use std::fmt::{self, Display, Formatter};

use console::{Alignment, Style, Term, pad_str};

use super::Report;
use super::brief::Answer;
use super::grid::Grid;
use crate::text::{length, printable, wrap};

const WIDEST: usize = 100;
/// Columns are not squeezed below this, even if the table must then be split.
const NARROWEST: usize = 22;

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
    pub(crate) fn for_terminal(&self) -> impl Display {
        let width = Term::stdout().size_checked().map_or(WIDEST, |(_, columns)| columns.into());
        Summary { report: self, width: width.clamp(2 * NARROWEST, WIDEST), is_styled: console::colors_enabled() }
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let report = self.report;
        self.heading(f, &report.title, "=")?;
        for model in &report.models {
            writeln!(f, "Model: {}", printable(&model.name))?;
        }
        self.paragraph(f, "", &report.description)?;
        self.paragraph(f, "", report.interval_key().unwrap_or_default())?;
        self.notices(f)?;
        for part in &report.parts {
            if part.section.title != report.title {
                writeln!(f)?;
                self.heading(f, &part.section.title, "-")?;
            }
            let groups = report.groups(part);
            for group in &groups {
                if let Some(name) = group.name.or((groups.len() > 1).then_some("Overall")) {
                    writeln!(f, "{}:", printable(name))?;
                }
                for finding in &group.findings {
                    self.paragraph(f, if finding.caution { "! " } else { "- " }, &finding.text)?;
                }
            }
            report.grids(part).iter().try_for_each(|grid| self.grid(f, grid))?;
        }
        self.in_brief(f)
    }
}

impl Summary<'_> {
    /// Comes last, since the end is what stays on the screen. A lone experiment fits on one.
    fn in_brief(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.report.parts.len() < 2 {
            return Ok(());
        }
        writeln!(f)?;
        self.heading(f, "In brief", "=")?;
        self.notices(f)?;
        for brief in self.report.briefs() {
            writeln!(f)?;
            self.lines(f, "", brief.question, Style::new().bold())?;
            for Answer { name, text, cautions } in brief.answers {
                let bullet = if name.is_some() { "- " } else { "  " };
                let name = name.map(|name| format!("{name}: ")).unwrap_or_default();
                let cautions = match cautions {
                    0 => String::new(),
                    1 => " (1 caution above)".into(),
                    several => format!(" ({several} cautions above)"),
                };
                self.paragraph(f, bullet, &format!("{name}{text}{cautions}"))?;
            }
            if brief.omitted > 0 {
                writeln!(f, "  and {} more above", brief.omitted)?;
            }
        }
        Ok(())
    }

    fn notices(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.report.notices().try_for_each(|notice| self.paragraph(f, "! ", notice))
    }

    fn heading(&self, f: &mut Formatter<'_>, title: &str, rule: &str) -> fmt::Result {
        self.lines(f, "", title, Style::new().bold())?;
        writeln!(f, "{}", rule.repeat(length(title).min(self.width)))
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
        for (number, columns) in blocks(&widths, self.width).iter().enumerate() {
            writeln!(f)?;
            self.paragraph(f, "  ", if number == 0 { &grid.caption } else { "" })?;
            for row in grid.lines() {
                let cell = |&at: &usize| (wrap(row.get(at).map_or("", String::as_str), widths[at]), widths[at]);
                let cells: Vec<_> = columns.iter().map(cell).collect();
                for line in 0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0) {
                    let pieces = cells.iter().map(|(lines, width)| {
                        pad_str(lines.get(line).map_or("", String::as_str), *width, Alignment::Left, None)
                    });
                    writeln!(f, "  {}", pieces.collect::<Vec<_>>().join("  ").trim_end())?;
                }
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
    let cap = (NARROWEST..=room).rev().find(fits).unwrap_or(NARROWEST);
    natural.into_iter().map(|width| width.min(cap)).collect()
}

/// The columns in groups that fit the room, each led by the first column.
fn blocks(widths: &[usize], room: usize) -> Vec<Vec<usize>> {
    let mut blocks = vec![Vec::from_iter(0..widths.len().min(2))];
    for column in 2..widths.len() {
        match blocks.last_mut() {
            Some(block) if block.iter().chain([&column]).map(|&at| widths[at] + 2).sum::<usize>() <= room => {
                block.push(column);
            }
            _ => blocks.push(vec![0, column]),
        }
    }
    blocks
}
