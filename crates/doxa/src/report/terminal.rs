//! The summary that the terminal shows.

use std::fmt::{self, Display, Formatter};

use super::Report;
use super::grid::Grid;
use crate::text::{length, printable, wrap};

const WIDTH: usize = 100;
/// Columns are not squeezed below this, even if the table is then wider than the rest.
const NARROWEST: usize = 22;

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        heading(f, &self.title, "=")?;
        for model in &self.models {
            writeln!(f, "Model: {}", printable(&model.name))?;
        }
        paragraph(f, "", &self.description)?;
        for notice in self.notices() {
            paragraph(f, "! ", notice)?;
        }
        for part in &self.parts {
            if part.section.title != self.title {
                writeln!(f)?;
                heading(f, &part.section.title, "-")?;
            }
            let groups = self.groups(part);
            for group in &groups {
                if let Some(name) = group.name.or((groups.len() > 1).then_some("Overall")) {
                    writeln!(f, "{}:", printable(name))?;
                }
                for finding in &group.findings {
                    paragraph(f, if finding.caution { "! " } else { "- " }, &finding.text)?;
                }
            }
            for grid in self.grids(part) {
                write!(f, "\n{grid}")?;
            }
        }
        Ok(())
    }
}

fn heading(f: &mut Formatter<'_>, title: &str, rule: &str) -> fmt::Result {
    writeln!(f, "{}\n{}", printable(title), rule.repeat(length(title).min(WIDTH)))
}

fn paragraph(f: &mut Formatter<'_>, bullet: &str, text: &str) -> fmt::Result {
    for (number, line) in wrap(text, WIDTH - bullet.len()).iter().enumerate() {
        writeln!(f, "{:1$}{line}", if number == 0 { bullet } else { "" }, bullet.len())?;
    }
    Ok(())
}

impl Grid {
    /// Each column's width: its longest cell, less what the widest columns must give up for the table to fit.
    fn widths(&self) -> Vec<usize> {
        let longest = |column: usize| self.lines().filter_map(|row| row.get(column)).map(|cell| length(cell)).max();
        let natural: Vec<usize> = (0..self.header.len()).map(|column| longest(column).unwrap_or(0)).collect();
        let fits = |cap: &usize| natural.iter().map(|width| width.min(cap) + 2).sum::<usize>() <= WIDTH;
        let cap = (NARROWEST..=WIDTH).rev().find(fits).unwrap_or(NARROWEST);
        natural.into_iter().map(|width| width.min(cap)).collect()
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }
}

impl Display for Grid {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        paragraph(f, "  ", &self.caption)?;
        let widths = self.widths();
        for row in self.lines() {
            let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| wrap(cell, width)).collect();
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let pieces = cells.iter().map(|cell| cell.get(line).map_or("", String::as_str));
                let text: String = pieces.zip(&widths).map(|(piece, width)| format!("  {piece:width$}")).collect();
                writeln!(f, "{}", text.trim_end())?;
            }
        }
        if self.omitted > 0 {
            writeln!(f, "  and {} more rows, which `--out` writes to the result folder", self.omitted)?;
        }
        Ok(())
    }
}
