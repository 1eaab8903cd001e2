//! A finished study, with each of its tables and figures given a file of its own.

use std::mem::take;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::models::Models;
use crate::report::{Listing, ModelEntry, Part};
use crate::text::Names;
use crate::{Report, Result, Section, Study, Subject, TidyTable, folder, row};

/// A finished study, ready to print or to [`save`](Self::save).
pub struct Run {
    pub(crate) name: String,
    pub(crate) report: Report,
    pub(crate) json: Value,
    /// Each is named after its file.
    pub(crate) tables: Vec<TidyTable>,
    pub(crate) files: Vec<(String, String)>,
    /// Each input's place in the result folder, and its contents.
    pub(crate) inputs: Vec<(PathBuf, Vec<u8>)>,
}

impl Run {
    pub(crate) fn new(
        study: &Study,
        subjects: &[Subject],
        sections: Vec<Section>,
        inputs: Vec<(PathBuf, Vec<u8>)>,
    ) -> Result<Self> {
        let mut run = Self {
            name: study.name.clone(),
            report: Report::new(&study.header, study.to_toml()?, subjects.iter().map(ModelEntry::of).collect()),
            json: json(study, &sections),
            tables: Vec::new(),
            files: Vec::new(),
            inputs,
        };
        let mut names = Names::default();
        for name in folder::RESERVED {
            names.claim_file(name);
        }
        for (step, mut section) in study.steps.iter().zip(sections) {
            let kind = step.experiment.kind();
            let is_repeated = study.steps.iter().filter(|other| other.experiment.kind() == kind).count() > 1;
            let prefix = if is_repeated && step.name != kind {
                // Its files already say their kind.
                let name = step.name.strip_suffix(&format!("-{kind}")).unwrap_or(&step.name);
                section.title = format!("{} ({name})", section.title);
                format!("{name}-")
            } else {
                String::new()
            };
            for figure in &mut section.figures {
                figure.name = format!("{prefix}{}", figure.name);
            }
            let mut tables = Vec::new();
            for mut table in take(&mut section.tables) {
                table.name = names.claim(&format!("{prefix}{}", table.name), ".csv");
                tables.push(Listing::of(&table));
                run.tables.push(table);
            }
            let mut other_files = Vec::new();
            for (name, contents) in take(&mut section.files) {
                let name = names.claim_file(&format!("{prefix}{name}"));
                other_files.push(name.clone());
                run.files.push((name, contents));
            }
            run.report.parts.push(Part { name: step.name.clone(), section, tables, other_files });
        }
        run.tables.extend(published(&run.report.parts));
        if let ("", [only]) = (run.report.title.as_str(), &run.report.parts[..]) {
            run.report.title = only.section.title.clone();
        }
        Ok(run)
    }

    /// The findings, figures and methods.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// What `--json` prints: a lone experiment's fields, or each experiment's under its name.
    pub fn json(&self) -> &Value {
        &self.json
    }

    /// The tidy tables, each named after its file.
    pub fn tables(&self) -> &[TidyTable] {
        &self.tables
    }

    /// Adds what `models` knows about the calls behind the results.
    pub(crate) fn note_calls(&mut self, models: &Models) -> Result<()> {
        self.report.notes = models.notes();
        for (entry, record) in self.report.models.iter_mut().zip(models.records()) {
            entry.calls = serde_json::to_value(record)?;
        }
        Ok(())
    }
}

fn json(study: &Study, sections: &[Section]) -> Value {
    let mut json: Map<String, Value> = match sections {
        [only] => only.to_json(),
        _ => study
            .steps
            .iter()
            .zip(sections)
            .map(|(step, section)| (step.name.clone(), section.to_json().into()))
            .collect(),
    };
    if study.header.planted {
        json.entry("planted").or_insert(true.into());
    }
    json.into()
}

/// Every comparison with a paper, if there is one.
fn published(parts: &[Part]) -> Option<TidyTable> {
    let columns = ["experiment", "model", "finding", "published", "ours", "holds"];
    let mut table = TidyTable::new(folder::PUBLISHED, "Published results beside ours", columns);
    for part in parts {
        for line in &part.section.comparisons {
            table.push(row![part.name, line.subject, line.claim, line.published, line.ours, line.holds]);
        }
    }
    (!table.rows.is_empty()).then_some(table)
}
