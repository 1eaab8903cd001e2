//! What the experiments on other people's logs share: their keys, and one result for each value of `by`.

use serde::{Deserialize, Deserializer, Serialize};
use study_tables::Key;

use crate::caution::OpinionCaution;
use crate::{Caution, Cell, Error, Result, TidyTable};

/// The result of a whole log, or one for each value of `by`.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Grouped<T> {
    /// Without `by`.
    Whole(T),
    /// With it.
    By {
        /// In the order of their first rows.
        groups: Vec<Group<T>>,
    },
}

/// The rows that share a value of `by`.
#[derive(Clone, Debug, Serialize)]
pub struct Group<T> {
    /// The columns and their values.
    pub by: Key,
    /// What those rows give.
    #[serde(flatten)]
    pub result: Option<T>,
    /// Why they give nothing.
    pub problem: Option<String>,
}

impl<T> Grouped<T> {
    /// Analyses each part of a log. One that fails is reported, unless all do.
    pub(crate) fn of<P>(parts: &[(Key, P)], mut analyse: impl FnMut(&P) -> Result<T>) -> Result<Self> {
        if let [(Key(by), whole)] = parts
            && by.is_empty()
        {
            return analyse(whole).map(Self::Whole);
        }
        let group = |(by, part): &(Key, P)| match analyse(part) {
            Ok(result) => Group { by: by.clone(), result: Some(result), problem: None },
            Err(problem) => Group { by: by.clone(), result: None, problem: Some(problem.to_string()) },
        };
        let groups: Vec<_> = parts.iter().map(group).collect();
        match groups.first().filter(|_| groups.iter().all(|group| group.result.is_none())) {
            Some(Group { by, problem: Some(problem), .. }) => {
                Err(Error::invalid(format!("no value of --by gives a result. With {by}, {problem}")))
            }
            _ => Ok(Self::By { groups }),
        }
    }

    /// Each result, with its group's label if there are groups.
    pub fn results(&self) -> Vec<(Option<String>, &T)> {
        match self {
            Self::Whole(result) => vec![(None, result)],
            Self::By { groups } => {
                groups.iter().filter_map(|group| Some((Some(group.by.to_string()), group.result.as_ref()?))).collect()
            }
        }
    }

    /// One for each group without a result.
    pub(crate) fn cautions(&self) -> Vec<Caution> {
        let Self::By { groups } = self else { return Vec::new() };
        let caution = |group: &Group<T>| {
            Some(OpinionCaution::NoResult { group: group.by.to_string(), problem: group.problem.clone()? }.into())
        };
        groups.iter().filter_map(caution).collect()
    }

    /// The results' tables as one, led by a column for each of `by`. `table` gets `None` for a group without a result.
    pub(crate) fn table(&self, table: impl Fn(Option<&T>) -> TidyTable) -> TidyTable {
        let groups = match self {
            Self::Whole(result) => return table(Some(result)),
            Self::By { groups } => groups,
        };
        let TidyTable { name, caption, columns, .. } = table(None);
        let distinct = |(it, _): &(String, String)| if columns.contains(it) { format!("by_{it}") } else { it.clone() };
        let leading = groups.iter().take(1).flat_map(|group| &group.by.0).map(distinct);
        let mut all = TidyTable::new(name, caption, leading.chain(columns.iter().cloned()));
        for group in groups {
            for row in table(group.result.as_ref()).rows {
                all.push(group.by.0.iter().map(|(_, value)| Cell::Text(value.clone())).chain(row).collect());
            }
        }
        all
    }
}

/// The columns of the key `control`. Without the key they are `None`, and the pooled fit is checked against groupings.
pub(crate) fn control(names: &[String]) -> Option<&[String]> {
    match names {
        [] => None,
        [only] if only.eq_ignore_ascii_case("none") => Some(&[]),
        columns => Some(columns),
    }
}

/// A list of names, or one text with commas between them as the flag has.
pub(crate) fn column_names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a column's name, or a list of names")]
    enum Names {
        Joined(String),
        Listed(Vec<String>),
    }
    Ok(match Names::deserialize(deserializer)? {
        Names::Joined(names) => names.split(',').map(str::to_owned).collect(),
        Names::Listed(names) => names,
    })
}

/// How clustered intervals are made, for a report's methods.
pub(crate) fn clustered_method(cluster: &str) -> String {
    format!(
        "The 95% intervals allow for any dependence within each {cluster}. They are Bell and McCaffrey's CR2, with \
         Satterthwaite's degrees of freedom."
    )
}
