use std::any::Any;
use std::mem::take;
use std::path::PathBuf;

use serde_json::Value;
use study_report::files::{PAGE, REPORT};
use study_report::text::Names;
use study_report::{Chapter, Report, Section, TidyTable, table};

use crate::inputs::INPUTS;
use crate::models::ANSWERS;
use crate::{Experiment, OutcomeOf, Sample};

pub(crate) const STUDY: &str = "study.toml";
pub(crate) const RESULTS: &str = "results.json";
pub(crate) const PUBLISHED: &str = "published.csv";

/// A finished study, ready to print or to [`save`](Self::save).
pub struct Run {
    pub(crate) name: String,
    pub(crate) report: Report,
    pub(crate) json: Value,
    /// Each is named after its file.
    pub(crate) tables: Vec<TidyTable>,
    /// The other files' places in the result folder, and their contents.
    pub(crate) files: Vec<(PathBuf, Vec<u8>)>,
    outcomes: Vec<Box<dyn Any + Send + Sync>>,
}

/// One finished experiment.
pub(crate) struct Done {
    pub name: String,
    pub kind: &'static str,
    pub outcome: Box<dyn Any + Send + Sync>,
    pub json: Value,
    pub section: Section,
    pub samples: Vec<Sample>,
}

impl Run {
    pub(crate) fn new(name: String, report: Report, mut steps: Vec<Done>, files: Vec<(PathBuf, Vec<u8>)>) -> Self {
        let json = take_json(&mut steps, report.planted);
        let mut run = Self { name, report, json, tables: Vec::new(), files, outcomes: Vec::new() };
        let mut names = Names::default();
        for reserved in [STUDY, PAGE, REPORT, PUBLISHED, INPUTS, "figures", RESULTS, ANSWERS] {
            names.claim_file(reserved);
        }
        let kinds: Vec<_> = steps.iter().map(|step| step.kind).collect();
        for Done { name, kind, outcome, mut section, .. } in steps {
            let mut prefix = String::new();
            if name != kind && kinds.iter().filter(|other| **other == kind).count() > 1 {
                // Its files already say their kind.
                let name = name.strip_suffix(&format!("-{kind}")).unwrap_or(&name);
                (section.title, prefix) = (format!("{} ({name})", section.title), format!("{name}-"));
            }
            section.figures.iter_mut().for_each(|figure| figure.name.insert_str(0, &prefix));
            let mut chapter = Chapter::new(name, section);
            for mut table in take(&mut chapter.section.tables) {
                table.name = names.claim(&format!("{prefix}{}", table.name), ".csv");
                chapter.tables.push((&table).into());
                run.tables.push(table);
            }
            for (name, contents) in take(&mut chapter.section.files) {
                let name = names.claim_file(&format!("{prefix}{name}"));
                run.files.push((PathBuf::from(&name), contents.into()));
                chapter.other_files.push(name);
            }
            run.report.chapters.push(chapter);
            run.outcomes.push(outcome);
        }
        let published = table!(PUBLISHED, "Published results beside ours",
            for chapter in &run.report.chapters, for line in &chapter.section.comparisons => {
            "experiment": chapter.name, "model": line.subject, "finding": line.claim, "published": line.published,
            "ours": line.ours, "holds": line.holds, "needs_several_models": line.needs_several_models,
        });
        run.tables.extend(Some(published).filter(|table| !table.rows.is_empty()));
        if let ("", [only]) = (run.report.title.as_str(), &run.report.chapters[..]) {
            run.report.title = only.section.title.clone();
        }
        run
    }

    /// The outcome of the experiment of this name, if it is an `E`. A sweep keeps only its tables and JSON.
    pub fn outcome<E: Experiment>(&self, name: &str) -> Option<&OutcomeOf<E>> {
        self.outcomes[self.report.chapters.iter().position(|chapter| chapter.name == name)?].downcast_ref()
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
}

/// What `--json` prints for these experiments.
pub(crate) fn take_json(steps: &mut [Done], planted: bool) -> Value {
    let mut json = match steps {
        [only] => only.json.take(),
        _ => Value::Object(steps.iter_mut().map(|step| (step.name.clone(), step.json.take())).collect()),
    };
    if planted {
        json["planted"] = true.into();
    }
    json
}
