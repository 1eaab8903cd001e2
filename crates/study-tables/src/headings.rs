//! A file's own names for the columns that a reader wants.

use std::{collections::BTreeMap, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::column::{fold, suggestion};
use crate::{Column, Rows, Table, TableError};

/// The file's headings for our columns, written `own=x_i,neighbour=x_j`. `run=topic+seed` joins several.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub struct Headings(BTreeMap<String, Vec<String>>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected \"own=x_i,neighbour=x_j\", or a table of our names and the file's")]
enum Written {
    Text(String),
    Table(BTreeMap<String, Names>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Names {
    Joined(String),
    Listed(Vec<String>),
}

impl Headings {
    /// Whether no column is renamed.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The headings that were given for a column.
    pub fn of(&self, column: Column) -> &[String] {
        self.0.iter().find(|(ours, _)| column.is_called(ours)).map_or(&[], |(_, headings)| headings)
    }

    /// Refuses a name that is none of the `known` columns, and several headings for one that is not `joinable`.
    pub fn check(&self, table: &Table, known: &[Column], joinable: &[Column]) -> Result<(), TableError> {
        for (ours, headings) in &self.0 {
            let names: Vec<_> = known.iter().map(|column| column.name).collect();
            let problem = match known.iter().find(|column| column.is_called(ours)) {
                None => format!(
                    "{ours:?} is not one of {}{}. Write our name first and the file's second",
                    names.join(", "),
                    suggestion(ours, names.iter().copied())
                ),
                Some(column) if self.0.keys().filter(|name| column.is_called(name)).count() > 1 => {
                    format!("{:?} is given twice", column.name)
                }
                Some(column) if headings.len() > 1 && joinable.iter().all(|other| other.name != column.name) => {
                    format!("{ours:?} is one column, so it cannot be {}", headings.join("+"))
                }
                Some(_) => continue,
            };
            return Err(table.error(format!("in --columns, {problem}")));
        }
        Ok(())
    }

    /// The table's rows, and for each of `ours` the columns that hold it. The first has its position in `ours`.
    pub fn rows<'a>(
        &'a self,
        table: &'a Table,
        ours: &[Column<'a>],
    ) -> Result<(Rows<'a>, Vec<Vec<usize>>), TableError> {
        let first = |&column: &Column<'a>| self.of(column).first().map_or(column.renamable(), |it| Column::given(it));
        let (mut columns, mut places): (Vec<_>, _) = (ours.iter().map(first).collect(), Vec::new());
        for (at, &column) in ours.iter().enumerate() {
            let next = columns.len();
            columns.extend(self.of(column).iter().skip(1).map(|heading| Column::given(heading)));
            places.push([at].into_iter().chain(next..columns.len()).collect::<Vec<_>>());
        }
        let rows = table.rows(&columns)?;
        let cells = |at: usize| places[at].iter().map(|&column| rows.position(column)).collect::<Vec<_>>();
        for (a, b) in (0..ours.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            if cells(a) == cells(b) {
                let (first, second, heading) = (ours[a].name, ours[b].name, rows.heading(a).unwrap_or_default());
                let problem = format!("{heading:?} cannot be both {first} and {second}; name each with --columns");
                return Err(table.error(problem));
            }
        }
        Ok((rows, places))
    }

    fn new<'a>(pairs: impl Iterator<Item = (&'a str, Vec<&'a str>)>) -> Result<Self, String> {
        let mut all = BTreeMap::new();
        for (ours, headings) in pairs {
            let (ours, headings) = (ours.trim(), headings.iter().map(|it| it.trim().to_owned()).collect::<Vec<_>>());
            if fold(ours).is_empty() || headings.is_empty() || headings.contains(&String::new()) {
                return Err(format!("{ours:?} needs our name and the file's, as in own=x_i or run=topic+seed"));
            } else if (1..headings.len()).any(|at| headings[..at].contains(&headings[at])) {
                return Err(format!("{ours:?} names a column twice"));
            } else if all.insert(ours.to_owned(), headings).is_some() {
                return Err(format!("{ours:?} is given twice"));
            }
        }
        Ok(Self(all))
    }
}

impl FromStr for Headings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pairs = text.split(',').filter(|pair| !pair.trim().is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        Self::new(pairs.map(|(ours, headings)| (ours, headings.split('+').collect())))
    }
}

impl TryFrom<Written> for Headings {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        match written {
            Written::Text(text) => text.parse(),
            Written::Table(table) => Self::new(table.iter().map(|(ours, names)| match names {
                Names::Joined(names) => (ours.as_str(), names.split('+').collect()),
                Names::Listed(names) => (ours.as_str(), names.iter().map(String::as_str).collect()),
            })),
        }
    }
}
