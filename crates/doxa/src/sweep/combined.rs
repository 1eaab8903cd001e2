//! Joins the cells of a sweep as they finish.

use std::mem::take;
use std::path::PathBuf;

use serde_json::{Map, Value, json};
use study_report::text::Names;
use study_report::{Cell, Section, TidyTable, row};

use super::contrasts::{Summary, grouped};
use super::place::{Label, Place, cell};
use super::present;
use crate::run::{Done, take_json};
use crate::{Error, Result};

/// The most values in a sweep's tables and files, which are held until it ends.
const MAX_VALUES: usize = 50_000_000;

/// The finished cells of a sweep.
pub(crate) struct Combined {
    total: usize,
    planted: bool,
    places: Vec<Place>,
    /// For each experiment, its results in each cell.
    experiments: Vec<Vec<Done>>,
    json: Vec<Value>,
    values: usize,
}

impl Combined {
    pub fn new(total: usize, planted: bool) -> Self {
        Self { total, planted, places: Vec::new(), experiments: Vec::new(), json: Vec::new(), values: 0 }
    }

    pub fn add(&mut self, place: Place, mut steps: Vec<Done>) -> Result<()> {
        let results = take_json(&mut steps, self.planted);
        self.json.push(json!({ "settings": Map::from_iter(place.labels.clone()), "results": results }));
        self.experiments.resize_with(steps.len(), Vec::new);
        for (cells, mut step) in self.experiments.iter_mut().zip(steps) {
            let Section { tables, files, figures, .. } = &mut step.section;
            self.values +=
                tables.iter().map(|it| it.rows.len() * (it.columns.len() + place.labels.len())).sum::<usize>();
            self.values += files.iter().map(|(_, text)| text.len() / size_of::<Cell>()).sum::<usize>();
            figures.truncate(usize::from(self.total <= present::MOST_FACETS));
            cells.push(Done { outcome: Box::new(()), ..step });
        }
        // The first cell shows what the rest will need.
        let expected = if self.places.is_empty() { self.values.saturating_mul(self.total) } else { self.values };
        self.places.push(place);
        if expected > MAX_VALUES {
            let advice = "use fewer cells or replicates";
            return Err(Error::invalid(format!(
                "this sweep's tables need {expected} values, over the limit of {MAX_VALUES}; {advice}"
            )));
        }
        Ok(())
    }

    /// Adds one step for each experiment, and each cell's own files, and returns what `--json` prints.
    pub fn finish(self, steps: &mut Vec<Done>, files: &mut Vec<(PathBuf, Vec<u8>)>) -> Value {
        let (mut summarised, mut names) = (Map::new(), Vec::new());
        names.resize_with(self.places.len(), Names::default);
        for mut cells in self.experiments {
            let samples = self.places.iter().zip(&cells).flat_map(|(place, done)| {
                done.samples.iter().map(move |it| ((&it.subject, &it.measure), (place, &it.repeats)))
            });
            let summary = |((model, measure), cells): ((&Option<String>, &String), Vec<_>)| {
                Summary::new(model.clone(), measure.clone(), &self.places[0], &cells)
            };
            let summaries: Vec<_> = grouped(samples).into_iter().map(summary).collect();
            let mut section = present::section(&self.places, &cells, &summaries);
            section.tables = summary_tables(&self.places, &cells, &summaries);
            let mut own = Vec::new();
            for (((number, place), done), names) in (1..).zip(&self.places).zip(&mut cells).zip(&mut names) {
                for (name, text) in take(&mut done.section.files) {
                    files.push((format!("cells/{number}/{}", names.claim_file(&name)).into(), text.into()));
                }
                own.extend(
                    take(&mut done.section.tables)
                        .into_iter()
                        .map(|it| ((it.name.clone(), it.columns.clone()), (place, it))),
                );
            }
            section.tables.extend(grouped(own).into_iter().map(|(_, parts)| lengthened(parts)));
            summarised.insert(cells[0].name.clone(), json!(summaries));
            steps.push(Done { section, ..cells.swap_remove(0) });
        }
        let keys: Vec<_> = self.places[0].labels.iter().map(|(key, _)| key).collect();
        let mut json = json!({ "sweep": keys, "summaries": summarised });
        json["cells"] = self.json.into();
        if self.planted {
            json["planted"] = true.into();
        }
        json
    }
}

/// One table from each cell's, with a column for each swept key before the rest.
fn lengthened(parts: Vec<(&Place, TidyTable)>) -> TidyTable {
    let (first, table) = &parts[0];
    let mut long = keyed(&first.labels, TidyTable::new(&table.name, &table.caption, &table.columns));
    for (place, table) in parts {
        let keys = cells_of(&place.labels, &place.labels);
        long.rows.extend(table.rows.into_iter().map(|row| keys.iter().cloned().chain(row).collect()));
    }
    long
}

/// Names the columns of the swept keys, with which the table's rows start.
fn keyed(keys: &[Label], mut table: TidyTable) -> TidyTable {
    let name = |(key, _): &Label| if table.columns.contains(key) { format!("swept_{key}") } else { key.clone() };
    table.columns = keys.iter().map(name).chain(table.columns.clone()).collect();
    table
}

/// A cell for each of the `keys`, which is empty where `labels` lack it.
fn cells_of(keys: &[Label], labels: &[Label]) -> Vec<Cell> {
    let value =
        |(key, _): &Label| labels.iter().find(|label| label.0 == *key).map_or(Cell::Missing, |label| cell(&label.1));
    keys.iter().map(value).collect()
}

fn summary_tables(places: &[Place], cells: &[Done], summaries: &[Summary]) -> Vec<TidyTable> {
    let (kind, condition) = (cells[0].kind, places[0].condition());
    let empty = |keys: &[Label], stem: &str, caption: &str, columns: &str| {
        keyed(keys, TidyTable::new(format!("{kind}-{stem}"), caption, study_report::columns(columns)))
    };
    let mut answers = empty(&places[0].labels, "cells", "Each cell's answer", "cell model answer").shown();
    for ((number, place), done) in (1_usize..).zip(places).zip(cells) {
        let Section { headlines, findings, .. } = &done.section;
        for said in if headlines.is_empty() { &findings[..findings.len().min(1)] } else { headlines } {
            answers.push(row![cells_of(&place.labels, &place.labels), number, said.subject, said.text]);
        }
    }
    let mut means = empty(&condition, "means", "Each result in each condition, over its seeds", "model measure mean±");
    let caption = "What changing one key does, paired by run; the other keys are empty for the mean over them";
    let mut contrasts = empty(&condition, "contrasts", caption, "model measure key from to difference±");
    for Summary { model, measure, means: each, contrasts: changes } in summaries {
        each.iter().for_each(|it| means.push(row![cells_of(&condition, &it.settings), model, measure, it.mean]));
        for it in changes {
            let others = cells_of(&condition, &it.settings);
            contrasts.push(row![others, model, measure, it.key, cell(&it.from), cell(&it.to), it.difference]);
        }
    }
    [answers, means, contrasts].into_iter().filter(|table| !table.rows.is_empty()).collect()
}
