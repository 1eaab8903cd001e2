//! A roster that has been read, in the order of its network's nodes.

use std::ops::RangeInclusive;

use coupling_gain::Persona;
use study_tables::{TableError, fold};

use super::attribute::{Groups, Interner, MISSING};
use crate::{Error, Result};

/// The columns that may hold numbers.
pub(super) const NUMERIC: [&str; 2] = ["start", "gamma"];

/// Who each node of a network is. Methods that take a node panic if it does not exist, as slices do.
#[derive(Clone, Debug)]
pub struct Roster {
    pub(super) file: String,
    pub(super) lines: Vec<u32>,
    /// Every column but `node`.
    pub(super) columns: Vec<Groups>,
    /// The nodes, in the order of the file.
    pub(super) order: Vec<u32>,
    /// For each column of [`NUMERIC`], its distinct values as numbers, or the message about the first that is none.
    pub(super) numbers: [Result<Vec<f64>, String>; 2],
    pub(super) committed: Vec<bool>,
    pub(super) classes: Vec<Class>,
    pub(super) class_of: Vec<u32>,
    pub(super) overrides_persona: bool,
}

/// The members that have one model and one persona.
#[derive(Clone, Debug, PartialEq)]
pub struct Class {
    /// Their persona. A sentence is its own name.
    pub persona: Persona,
    /// Their model's position in [`Roster::models`], if the roster has that column.
    pub model: Option<usize>,
    /// How many they are, the committed included.
    pub members: usize,
    /// How many of them never change.
    pub committed: usize,
}

impl Roster {
    /// The file's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The classes, in the order of their first rows, and so alike on every network.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// Each node's position in [`Self::classes`].
    pub fn class_of(&self) -> &[u32] {
        &self.class_of
    }

    /// Whether each node never changes.
    pub fn committed(&self) -> &[bool] {
        &self.committed
    }

    /// The distinct values of the column `model`, in the order of the file. There are none without it.
    pub fn models(&self) -> Vec<&str> {
        self.column("model").iter().flat_map(|models| &models.values).map(|model| &**model).collect()
    }

    /// Whether every row has a persona of its own, so that the study's goes unused.
    pub fn overrides_persona(&self) -> bool {
        self.overrides_persona
    }

    /// Whether any row fills in this column.
    pub fn has(&self, heading: &str) -> bool {
        self.column(heading).is_some_and(|column| !column.values.is_empty())
    }

    /// Refuses a column that the experiment would ignore. `because` completes "the column is not used, since".
    pub fn refuse(&self, heading: &str, because: &str) -> Result<()> {
        let message = || format!("{}: the column `{heading}` would not be used, since {because}", self.file);
        if self.has(heading) { Err(Error::invalid(message())) } else { Ok(()) }
    }

    /// Each node's start, if it has one. `parse` sees each distinct text once, and its error says what is expected.
    pub fn starts<T: Clone>(&self, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<Option<T>>> {
        self.parsed("start", |_, text| parse(text))
    }

    /// The starts of an experiment on beliefs: `yes` or `no`.
    pub fn start_flags(&self) -> Result<Vec<Option<bool>>> {
        self.starts(flag)
    }

    /// The starts of an experiment on opinions.
    pub fn start_numbers(&self, scale: RangeInclusive<f64>) -> Result<Vec<Option<f64>>> {
        self.numbers_in(0, scale)
    }

    /// The column `gamma`, which classical dynamics take.
    pub fn gammas(&self) -> Result<Vec<Option<f64>>> {
        self.numbers_in(1, 0.0..=1.0)
    }

    fn numbers_in(&self, column: usize, scale: RangeInclusive<f64>) -> Result<Vec<Option<f64>>> {
        let numbers = self.numbers[column].as_ref().map_err(Error::invalid)?;
        let outside = || format!("a number from {} to {}", scale.start(), scale.end());
        self.parsed(NUMERIC[column], |at, _| {
            Some(numbers[at]).filter(|number| scale.contains(number)).ok_or_else(outside)
        })
    }

    /// The members by their values in any column, for `group_by`. Every member must have one.
    pub fn groups(&self, heading: &str) -> Result<Groups> {
        let derived = |value: &dyn Fn(usize) -> String| {
            let mut column = Interner::new(&fold(heading), self.lines.len());
            self.nodes().for_each(|node| _ = column.set(node, &value(node)));
            Ok(column.groups)
        };
        let column = match (fold(heading).as_str(), self.column(heading)) {
            ("persona", _) => return derived(&|node| self.classes[self.class_of[node] as usize].persona.name.clone()),
            ("committed", Some(_)) => return derived(&|node| if self.committed[node] { "yes" } else { "no" }.into()),
            (_, Some(column)) => column,
            (_, None) => {
                return Err(Error::invalid(format!(
                    "{} has no column {heading:?} to group by; {}",
                    self.file,
                    self.list_columns()
                )));
            }
        };
        match self.first_in_file(|node| column.of[node] == MISSING) {
            Some(node) => Err(self.error(node, missing(&column.by))),
            None => Ok(column.clone()),
        }
    }

    /// An error that gives the line of a node's row.
    pub fn error(&self, node: usize, problem: impl Into<String>) -> Error {
        TableError::Line { file: self.file.clone(), line: self.lines[node] as usize, problem: problem.into() }.into()
    }

    /// The line of each node's row.
    pub fn lines(&self) -> &[u32] {
        &self.lines
    }

    /// The node whose row comes first, of those that are `wanted`.
    pub fn first_in_file(&self, wanted: impl Fn(usize) -> bool) -> Option<usize> {
        self.nodes().find(|&node| wanted(node))
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.order.iter().map(|&node| node as usize)
    }

    pub(super) fn column(&self, heading: &str) -> Option<&Groups> {
        let folded = fold(heading);
        self.columns.iter().find(|column| fold(&column.by) == folded)
    }

    pub(super) fn list_columns(&self) -> String {
        let headings: Vec<_> = self.columns.iter().map(|column| column.by.as_str()).collect();
        if headings.is_empty() { "it has only `node`".into() } else { format!("it has {}", headings.join(", ")) }
    }

    pub(super) fn parsed<T: Clone>(
        &self,
        heading: &str,
        parse: impl Fn(usize, &str) -> Result<T, String>,
    ) -> Result<Vec<Option<T>>> {
        let Some(column) = self.column(heading) else { return Ok(vec![None; self.lines.len()]) };
        let one = |(at, text): (usize, &std::sync::Arc<str>)| {
            parse(at, text).map_err(|expected| {
                let node = self.first_in_file(|node| column.of[node] as usize == at).unwrap_or_default();
                self.error(node, format!("{heading} is {text:?}, but should be {expected}"))
            })
        };
        let values: Vec<T> = column.values.iter().enumerate().map(one).collect::<Result<_>>()?;
        Ok(column.of.iter().map(|&at| values.get(at as usize).cloned()).collect())
    }
}

/// Yes or no, as people, spreadsheets, R and pandas write them.
pub(super) fn flag(text: &str) -> Result<bool, String> {
    match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" => Ok(true),
        "no" | "n" | "false" | "f" | "0" | "0.0" => Ok(false),
        _ => Err("yes or no".into()),
    }
}

pub(super) fn missing(heading: &str) -> String {
    format!("{heading} is missing; fill it in, and put a word such as NA in quotes if it is a value")
}
