//! Further columns, whose values sort a table's observations into groups.

use std::{borrow::Cow, collections::HashMap};

use crate::column::find;
use crate::{Row, Rows, TableError};

/// The most distinct values in all further columns together.
const MAX_GROUPS: usize = 20_000_000;
/// A column with more distinct fractions than this is a measurement, and no grouping.
const MAX_FRACTIONS: usize = 50;

/// One column, or the combinations of several.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    name: String,
    numbers: HashMap<Box<str>, u32>,
    of_each: Vec<u32>,
    /// How many of the distinct values are numbers with a fraction.
    fractions: usize,
    /// The first line without a value.
    gap: Option<usize>,
    /// The first line that disagrees with an earlier row of its observation.
    change: Option<usize>,
    /// The latest value that was confirmed, with its group. Most rows repeat it.
    latest: Option<(u32, String)>,
}

fn as_number(value: &str) -> Option<f64> {
    value.replacen(',', ".", 1).parse().ok()
}

impl Grouping {
    /// The column's heading. Several are joined by `+`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each observation's group, numbered from 0.
    pub fn of_each(&self) -> &[u32] {
        &self.of_each
    }

    /// Each group's value, if all are numbers.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let mut values = vec![0.0; self.numbers.len()];
        for (value, &group) in &self.numbers {
            values[group as usize] = as_number(value)?;
        }
        Some(values)
    }

    fn is_measurement(&self) -> bool {
        self.fractions > MAX_FRACTIONS
    }

    fn is_usable(&self) -> bool {
        !self.is_measurement() && self.change.is_none()
    }

    fn joined(&self, other: &Self) -> Self {
        let mut numbers = HashMap::new();
        let number = |pair| {
            let next = numbers.len() as u32;
            *numbers.entry(pair).or_insert(next)
        };
        let of_each = self.of_each.iter().zip(&other.of_each).map(number).collect();
        Self { name: format!("{}+{}", self.name, other.name), of_each, gap: self.gap.or(other.gap), ..Self::default() }
    }
}

/// The columns that could group a table's observations. An observation is a row, or several rows such as a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Groupings(Vec<(usize, Grouping)>);

impl Groupings {
    /// The columns that were not asked for, and those in `also`.
    pub fn of(rows: &Rows, also: &[usize]) -> Self {
        let others: Vec<_> = rows.others().map(|(column, _)| column).collect();
        let wanted = |(column, _): &(usize, &str)| others.binary_search(column).is_ok() || also.contains(column);
        let named = |(column, name): (usize, &str)| (column, Grouping { name: name.into(), ..Grouping::default() });
        Self(rows.headings().filter(wanted).map(named).collect())
    }

    /// Adds the observation that starts with this row. `distinct` counts the values kept from the whole table.
    pub fn push(&mut self, row: &Row, distinct: &mut usize) -> Result<(), TableError> {
        for (column, grouping) in self.0.iter_mut().filter(|(_, grouping)| grouping.is_usable()) {
            let value = &*row.label(*column);
            let group = grouping.numbers.get(value).copied().unwrap_or_else(|| {
                *distinct += 1;
                grouping.fractions += usize::from(as_number(value).is_some_and(|x| x.fract().abs() > 0.0));
                grouping.gap = grouping.gap.or(row.optional_name(*column).is_none().then(|| row.line()));
                grouping.numbers.insert(value.into(), grouping.numbers.len() as u32);
                grouping.numbers.len() as u32 - 1
            });
            grouping.of_each.push(group);
        }
        if *distinct > MAX_GROUPS {
            let problem = format!("the further columns have more than the limit of {MAX_GROUPS} values; remove some");
            return Err(row.error(problem));
        }
        Ok(())
    }

    /// Takes a further row of an observation. A column that changes within one cannot group them.
    #[inline]
    pub fn confirm(&mut self, row: &Row, observation: usize) {
        for (column, grouping) in self.0.iter_mut().filter(|(_, grouping)| grouping.is_usable()) {
            let (value, group) = (&*row.label(*column), grouping.of_each.get(observation));
            if grouping.latest.as_ref().is_some_and(|(of, latest)| Some(of) == group && latest == value) {
                continue;
            }
            match group.filter(|_| grouping.numbers.get(value) == group) {
                Some(&group) => grouping.latest = Some((group, value.to_owned())),
                None => grouping.change = Some(row.line()),
            }
        }
    }

    /// The columns that have several groups, with two observations each or more on average.
    pub fn candidates(&self) -> impl Iterator<Item = &Grouping> {
        let all = self.0.iter().map(|(_, grouping)| grouping);
        all.filter(|it| it.is_usable() && (2..=it.of_each.len() / 2).contains(&it.numbers.len()))
    }

    /// The groups of a column to control for, or of several joined by `+`. The error says why there are none.
    pub fn control(&self, name: &str) -> Result<Cow<'_, Grouping>, String> {
        self.find(name, "to control for")
    }

    /// The same to cluster by, for which every observation needs a value.
    pub fn clusters(&self, name: &str) -> Result<Cow<'_, Grouping>, String> {
        let grouping = self.find(name, "to cluster by")?;
        match grouping.gap {
            Some(line) => Err(format!("line {line} has no {} to cluster by; fill it in", grouping.name)),
            None => Ok(grouping),
        }
    }

    fn find(&self, name: &str, purpose: &str) -> Result<Cow<'_, Grouping>, String> {
        let headings: Vec<_> = self.0.iter().map(|(_, grouping)| grouping.name()).collect();
        let mut found: Option<Cow<Grouping>> = None;
        for at in find(name, &headings, purpose)? {
            let (grouping, name) = (&self.0[at].1, headings[at]);
            if let Some(line) = grouping.change {
                return Err(format!(
                    "the column {name:?} changes within a run, on line {line}, so it cannot group runs"
                ));
            } else if grouping.is_measurement() {
                return Err(format!("the column {name:?} holds measurements, not groups; round it to a few values"));
            }
            found = Some(found.map_or(Cow::Borrowed(grouping), |others| Cow::Owned(others.joined(grouping))));
        }
        found.ok_or_else(|| format!("name a column {purpose}"))
    }
}
