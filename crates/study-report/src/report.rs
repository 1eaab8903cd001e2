use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use smart_default::SmartDefault;
use study_stats::Seed;

use crate::text::words;
use crate::{Section, TidyTable};

/// The newest format of result folder that this release reads, and the one that it writes.
pub(crate) const FORMAT: u32 = 2;
/// The most rows of a table that are printed. Its file has them all.
const SHOWN_ROWS: usize = 60;
const INTERVALS: &str = "A range in brackets after a number is its 95% interval, unless the text says otherwise.";
const PLANTED: &str = "These results come from planted agents, whose responses are stated in the settings. \
    They show that the methods recover a known truth, and say nothing about any language model.";

/// A run's findings, figures and methods. It displays as the summary that the terminal shows.
#[derive(Clone, Debug, Serialize, Deserialize, SmartDefault)]
pub struct Report {
    /// The format of the result folder.
    #[default(FORMAT)]
    pub format: u32,
    /// The release that computed the results.
    #[default(env!("CARGO_PKG_VERSION").into())]
    pub doxa: String,
    /// The heading.
    pub title: String,
    /// A paragraph under it.
    pub description: String,
    /// The seed that fixed the results.
    pub seed: Seed,
    /// Whether the results are about planted agents.
    pub planted: bool,
    /// The models that were asked.
    pub models: Vec<ModelEntry>,
    /// What a reader should know about the calls, such as that some failed.
    pub notes: Vec<String>,
    /// One for each experiment.
    #[serde(rename = "experiments")]
    pub chapters: Vec<Chapter>,
    /// The resolved study file.
    pub settings: String,
    /// The symbols to explain where they first appear.
    #[serde(skip)]
    pub terms: &'static [Term],
}

/// A symbol or a technical word, and its meaning.
pub type Term = (&'static str, &'static str);

/// A model that was asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelEntry {
    /// What the findings call it.
    pub label: String,
    /// Its whole name.
    pub name: String,
    /// Whatever else identifies it, such as its revision.
    pub details: BTreeMap<String, String>,
    /// The record of its calls, or null.
    pub calls: Value,
}

/// One experiment's share of the report.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chapter {
    /// The experiment's name in its study.
    pub name: String,
    /// What it found.
    #[serde(flatten)]
    pub section: Section,
    /// Its tables.
    pub tables: Vec<Listing>,
    /// Its files that are neither tables nor figures.
    #[serde(default)]
    pub other_files: Vec<String>,
}

impl Chapter {
    /// A chapter that lists no files.
    pub fn new(name: impl Into<String>, section: Section) -> Self {
        Self { name: name.into(), section, tables: Vec::new(), other_files: Vec::new() }
    }
}

/// What the report keeps of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    file: String,
    pub(crate) caption: String,
    pub(crate) columns: Vec<String>,
    pub(crate) rows: usize,
    /// The rows to print, rounded for reading.
    pub(crate) shown: Vec<Vec<String>>,
}

impl From<&TidyTable> for Listing {
    fn from(table: &TidyTable) -> Self {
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
    /// Each experiment's findings, key numbers, figures and methods.
    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.chapters.iter().map(|chapter| &chapter.section)
    }

    /// Takes from `unexplained` the terms that `texts` use as whole words.
    pub(crate) fn explain<'a>(unexplained: &mut Vec<Term>, texts: impl IntoIterator<Item = &'a String>) -> Vec<Term> {
        let text: String = texts.into_iter().flat_map(|text| [" ", text]).chain([" "]).collect();
        let text = text.replace(|c: char| !(c.is_alphanumeric() || "_-²".contains(c)), " ").to_lowercase();
        unexplained.extract_if(.., |(term, _)| text.contains(&format!(" {} ", term.to_lowercase()))).collect()
    }

    /// What must be read before the findings.
    pub(crate) fn notices(&self) -> impl Iterator<Item = &str> {
        self.planted.then_some(PLANTED).into_iter().chain(self.notes.iter().map(String::as_str))
    }

    /// How to read an interval, if the findings or key numbers have one.
    pub(crate) fn interval_key(&self) -> Option<&'static str> {
        let has_interval = |section: &Section| {
            let findings = section.findings.iter().map(|finding| &finding.text);
            let mut texts = findings.chain(section.measures.iter().map(|measure| &measure.value));
            texts.any(|text| words(text).iter().any(|word| word.contains(" [")))
        };
        self.sections().any(has_interval).then_some(INTERVALS)
    }

    /// Whom the results are about, unless it is the only model or planted agent, which the report's heading covers.
    pub(crate) fn name_of<'a>(&self, subject: Option<&'a str>) -> Option<&'a str> {
        let is_alone = |label: &str| match &self.models[..] {
            [only] => only.label == label,
            _ => {
                self.planted
                    && self.sections().flat_map(|it| &it.findings).flat_map(|it| &it.subject).all(|it| it == label)
            }
        };
        subject.filter(|label| !is_alone(label))
    }
}
