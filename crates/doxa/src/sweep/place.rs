//! Where a cell lies in its sweep.

use serde_json::Value;
use study_report::Cell;
use study_stats::Seed;

/// A swept key, and what results call its value in one cell.
pub(crate) type Label = (String, Value);

/// A cell's swept values, and the seed that it ran under.
pub(crate) struct Place {
    pub labels: Vec<Label>,
    pub seed: Seed,
}

impl Place {
    /// A table goes by its `name`, and a list as it is written.
    pub fn new(values: &toml::Table, seed: Seed) -> Self {
        let label = |value: &toml::Value| match value.get("name").unwrap_or(value) {
            toml::Value::Array(_) | toml::Value::Table(_) | toml::Value::Datetime(_) => value.to_string().into(),
            plain => serde_json::json!(plain),
        };
        Self { labels: values.iter().map(|(key, value)| (key.clone(), label(value))).collect(), seed }
    }

    /// Its labels but for the seed, which only repeats a condition.
    pub fn condition(&self) -> Vec<Label> {
        self.labels.iter().filter(|(key, _)| key != "seed").cloned().collect()
    }
}

/// Some labels, as part of a sentence.
pub(crate) fn describe(labels: &[Label]) -> String {
    labels.iter().map(|(key, value)| format!("{key} {}", quoted(value))).collect::<Vec<_>>().join(" and ")
}

pub(super) fn quoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| format!("“{text}”"))
}

pub(super) fn cell(value: &Value) -> Cell {
    let other = || value.as_bool().map(Cell::Flag).or(value.as_str().map(|text| Cell::Text(text.into())));
    value.as_u64().map(Cell::Count).or(value.as_f64().map(Cell::Number)).or_else(other).unwrap_or(Cell::Missing)
}
