//! The report: what a run found, stored as data and shown as a page or in the terminal.

mod brief;
mod grid;
mod page;
mod terminal;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use study_stats::Seed;

use crate::study::Header;
use crate::text::words;
use crate::{Section, Subject, TidyTable};

/// The newest format of result folder that this release reads, and the one that it writes.
const FORMAT: u32 = 1;
/// The most rows of a table that are printed. Its file has them all.
const SHOWN_ROWS: usize = 60;
const INTERVALS: &str = "A range in brackets after a number is its 95% interval, unless the text says otherwise.";
const PLANTED: &str = "These results come from planted agents, whose responses are stated in the settings. \
    They show that the methods recover a known truth, and say nothing about any language model.";

/// A run's findings, figures and methods. It displays as the summary that the terminal shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    format: u32,
    /// The release that computed the results.
    doxa: String,
    pub(crate) title: String,
    description: String,
    seed: Seed,
    planted: bool,
    pub(crate) models: Vec<ModelEntry>,
    /// What a reader should know about the calls, such as that some failed.
    pub(crate) notes: Vec<String>,
    #[serde(rename = "experiments")]
    pub(crate) parts: Vec<Part>,
    /// The resolved study file.
    pub(crate) settings: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ModelEntry {
    label: String,
    name: String,
    details: BTreeMap<String, String>,
    pub calls: Value,
}

impl ModelEntry {
    pub fn of(subject: &Subject) -> Self {
        let identity = subject.model.identity().clone();
        Self { label: subject.label.clone(), name: identity.name, details: identity.details, calls: Value::Null }
    }
}

/// One experiment's share of the report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub name: String,
    #[serde(flatten)]
    pub section: Section,
    pub tables: Vec<Listing>,
    /// Its files that are neither tables nor figures.
    #[serde(default)]
    pub other_files: Vec<String>,
}

/// What the report keeps of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listing {
    file: String,
    caption: String,
    columns: Vec<String>,
    rows: usize,
    /// The rows to print, rounded for reading.
    shown: Vec<Vec<String>>,
}

impl Listing {
    pub fn of(table: &TidyTable) -> Self {
        let shown = table.rows.iter().take(if table.shown { SHOWN_ROWS } else { 0 });
        Self {
            file: table.name.clone(),
            caption: table.caption.clone(),
            columns: table.columns.clone(),
            rows: table.rows.len(),
            shown: shown.map(|row| row.iter().map(ToString::to_string).collect()).collect(),
        }
    }
}

impl Report {
    pub(crate) fn new(header: &Header, settings: String, models: Vec<ModelEntry>) -> Self {
        Self {
            format: FORMAT,
            doxa: env!("CARGO_PKG_VERSION").into(),
            title: header.title.clone(),
            description: header.description.clone(),
            seed: header.seed,
            planted: header.planted,
            models,
            notes: Vec::new(),
            parts: Vec::new(),
            settings,
        }
    }

    /// Each experiment's findings, key numbers, figures and methods. Its tables are [`Run`](crate::Run)'s.
    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.parts.iter().map(|part| &part.section)
    }

    /// The error completes a sentence that starts with the file's name.
    pub(crate) fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let damaged = |error| format!("is damaged ({error}); `doxa run` on its folder recomputes the results");
        match serde_json::from_str::<Version>(text).map_err(damaged)?.format {
            ..=FORMAT => serde_json::from_str(text).map_err(damaged),
            newer => Err(format!("has format {newer}, but this doxa reads only up to {FORMAT}; upgrade doxa")),
        }
    }

    /// What must be read before the findings.
    fn notices(&self) -> impl Iterator<Item = &str> {
        self.planted.then_some(PLANTED).into_iter().chain(self.notes.iter().map(String::as_str))
    }

    /// How to read an interval, if the findings or key numbers have one.
    fn interval_key(&self) -> Option<&'static str> {
        let has_interval = |section: &Section| {
            let findings = section.findings.iter().map(|finding| &finding.text);
            let mut texts = findings.chain(section.measures.iter().map(|measure| &measure.value));
            texts.any(|text| words(text).iter().any(|word| word.contains(" [")))
        };
        self.sections().any(has_interval).then_some(INTERVALS)
    }

    /// Whom the results are about, unless it is the one model that the report's heading names.
    fn name_of<'a>(&self, subject: Option<&'a str>) -> Option<&'a str> {
        subject.filter(|label| !matches!(&self.models[..], [only] if only.label == *label))
    }
}
