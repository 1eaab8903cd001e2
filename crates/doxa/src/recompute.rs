//! Recomputes a result folder from what it holds, and finds where the two disagree.

use std::fs;
use std::path::Path;

use serde_json::Value;
use study_report::files::REPORT;
use study_tables::Table;

use crate::inputs::inside;
use crate::models::ANSWERS;
use crate::run::{PUBLISHED, RESULTS, STUDY};
use crate::{Error, Kinds, Report, Result, Study};

/// Other platforms may round the last digits otherwise.
const ROUNDING: f64 = 1e-9;

impl Kinds {
    /// The study of a result folder, which reads nothing outside it. Run it with `replay` set to the folder.
    pub fn load_folder(&self, folder: impl AsRef<Path>) -> Result<Study> {
        let folder = folder.as_ref();
        if !folder.join(STUDY).is_file() {
            let advice = format!("name a study file, or the folder that holds {STUDY}");
            return Err(Error::invalid(format!("{} is not a result folder; {advice}", folder.display())));
        }
        let mut study = self.load_recorded(inside(folder, STUDY)?)?.named("recomputed");
        study.inputs.is_confined = true;
        if study.needs_model() {
            inside(folder, ANSWERS)?;
        }
        Ok(study)
    }
}

/// The tables and JSON files in `recomputed` whose values `original` has otherwise.
///
/// A later release may add files, columns and fields, and may word its sentences and judge the papers otherwise.
pub fn differences(original: &Path, recomputed: &Path) -> Result<Vec<String>> {
    let format = |folder| Some(inside(folder, REPORT).ok().and(Report::load(folder).ok())?.format);
    let is_older = format(original).is_some_and(|old| Some(old) < format(recomputed));
    let entries = fs::read_dir(recomputed).map_err(Error::file("read", recomputed))?;
    let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| (name.ends_with(".csv") || name.ends_with(".json")) && name != REPORT);
    names.retain(|name| !is_older || name == RESULTS || (name != PUBLISHED && original.join(name).exists()));
    names.retain(|name| {
        let [old, new] = [original, recomputed].map(|folder| fs::read(inside(folder, name).ok()?).ok());
        old != new && old.zip(new).and_then(|(old, new)| agree(name, old, new, is_older)) != Some(true)
    });
    names.sort();
    Ok(names)
}

fn agree(name: &str, old: Vec<u8>, new: Vec<u8>, is_older: bool) -> Option<bool> {
    let values = |bytes: Vec<u8>| match name.ends_with(".csv") {
        true => columns(&Table::from_bytes(name, bytes).ok()?),
        false => serde_json::from_slice(&bytes).ok(),
    };
    Some(is_kept(&values(old)?, &values(new)?, is_older))
}

/// A table's cells by column, with numbers as numbers.
fn columns(table: &Table) -> Option<Value> {
    let rows = table.written_rows().ok()?;
    let (header, rows) = rows.split_first()?;
    let value =
        |cell: &str| cell.parse::<f64>().ok().filter(|it| it.is_finite()).map_or_else(|| cell.into(), Value::from);
    let column = |at: usize| rows.iter().map(|row| row.get(at).map(|cell| value(cell))).collect::<Value>();
    Some(header.iter().enumerate().map(|(at, name)| (name.to_string(), column(at))).collect())
}

fn is_kept(old: &Value, new: &Value, is_older: bool) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let is_field_kept = |(key, old): (&String, _)| {
                (is_older && key == "format") || new.get(key).is_some_and(|new| is_kept(old, new, is_older))
            };
            (is_older || old.len() == new.len()) && old.iter().all(is_field_kept)
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_kept(old, new, is_older))
        }
        (Value::String(sentence), Value::String(_)) if is_older && sentence.contains(' ') => true,
        _ => {
            old == new
                || old
                    .as_f64()
                    .zip(new.as_f64())
                    .is_some_and(|(old, new)| (old - new).abs() <= ROUNDING * old.abs().max(1.0))
        }
    }
}
