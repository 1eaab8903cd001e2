//! One table as several, by the values of some of its columns.

use std::{collections::HashMap, fmt};

use serde::{Serialize, Serializer};

use crate::column::find;
use crate::{Row, Rows, Table, TableError};

/// Each part gets its own result and figure.
const MAX_PARTS: usize = 1000;

/// The headings and values that the rows of one part share. It is empty for a table that is not split.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Key(pub Vec<(String, String)>);

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |(heading, value): &(String, String)| {
            format!("{heading} = {}", if value.is_empty() { "(empty)" } else { value })
        };
        f.write_str(&self.0.iter().map(pair).collect::<Vec<_>>().join(", "))
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(heading, value)| (heading, value)))
    }
}

/// What a reader gathers, once for each combination of values in the columns `by`.
pub struct Split<T> {
    by: Vec<(usize, String)>,
    numbers: HashMap<String, usize>,
    parts: Vec<(Key, T)>,
    joined: String,
}

impl<T> Split<T> {
    /// Finds the columns. With none, every row is in one part.
    pub fn new(table: &Table, rows: &Rows, by: &[String]) -> Result<Self, TableError> {
        let (columns, headings): (Vec<_>, Vec<_>) = rows.headings().unzip();
        let mut found = Vec::new();
        for name in by {
            for at in find(name, &headings, "to split by").map_err(|problem| table.error(problem))? {
                if found.iter().all(|(_, heading)| heading != headings[at]) {
                    found.push((columns[at], headings[at].to_owned()));
                }
            }
        }
        Ok(Self { by: found, numbers: HashMap::new(), parts: Vec::new(), joined: String::new() })
    }

    /// The part that a row belongs to, which `new` makes for its first row.
    #[inline]
    pub fn part(&mut self, row: &Row, new: impl FnOnce() -> T) -> Result<&mut T, TableError> {
        if self.by.is_empty() && !self.parts.is_empty() {
            return Ok(&mut self.parts[0].1);
        }
        self.joined.clear();
        self.joined.extend(self.by.iter().flat_map(|(column, _)| [row.label(*column), "\0".into()]));
        let at = self.numbers.get(&self.joined).copied().unwrap_or(self.parts.len());
        if at == MAX_PARTS {
            return Err(
                row.error(format!("--by gives more than the limit of {MAX_PARTS} results; choose fewer values"))
            );
        } else if at == self.parts.len() {
            self.numbers.insert(self.joined.clone(), at);
            let key = self.by.iter().map(|(column, heading)| (heading.clone(), row.label(*column).into_owned()));
            self.parts.push((Key(key.collect()), new()));
        }
        Ok(&mut self.parts[at].1)
    }

    /// The parts, in the order of their first rows.
    pub fn into_parts(self) -> Vec<(Key, T)> {
        self.parts
    }
}
