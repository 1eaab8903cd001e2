//! What an experiment returns: plain data, from which every kind of output is made.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Figure, Result, TidyTable};

/// Everything that one experiment found.
///
/// Methods that take a `subject` want the label of a model or planted agent, or `None` for the run as a whole.
/// Subjects appear side by side, in the order of their first mention.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Section {
    /// The question that the experiment answers, as a heading.
    pub title: String,
    /// The answer to that question, for a report's opening.
    #[serde(default)]
    pub headlines: Vec<Finding>,
    /// Plain sentences, the most important first.
    pub findings: Vec<Finding>,
    /// The key numbers.
    pub measures: Vec<Measure>,
    /// Published results beside ours.
    pub comparisons: Vec<Comparison>,
    /// Tidy tables, each of which becomes a CSV file.
    #[serde(skip)]
    pub tables: Vec<TidyTable>,
    /// Figures, each of which becomes an SVG file.
    pub figures: Vec<Figure>,
    /// Paragraphs that say what was done.
    pub methods: Vec<String>,
    /// Other files for the result folder, as names and contents.
    #[serde(skip)]
    pub files: Vec<(String, String)>,
    #[serde(skip)]
    values: Vec<(Option<String>, Value)>,
    #[serde(skip)]
    unjudged: Vec<String>,
}

/// A result in a plain sentence or two, with its uncertainty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Whom it is about.
    pub subject: Option<String>,
    /// What was found.
    pub text: String,
    /// Whether it warns against trusting the other findings.
    pub caution: bool,
}

/// A key number. Those of one name form a row, with a column for each subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measure {
    /// Whom it is about.
    pub subject: Option<String>,
    /// What was measured.
    pub name: String,
    /// The value as it should be read, with its interval.
    pub value: String,
}

/// A published result beside ours.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// Whom ours is about.
    pub subject: Option<String>,
    /// What the paper found.
    pub claim: String,
    /// The paper's number.
    pub published: String,
    /// Our number, with its interval.
    pub ours: String,
    /// Whether the finding holds here, or `None` where this run cannot tell.
    pub holds: Option<bool>,
}

/// False if any part is false, true if there are parts and all are true, and otherwise `None`.
pub(crate) fn all_hold(parts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.contains(&Some(false)) {
        Some(false)
    } else {
        (!parts.is_empty() && !parts.contains(&None)).then_some(true)
    }
}

impl Section {
    /// An empty section.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Answers the section's question in one short sentence, without symbols.
    ///
    /// A report of several experiments opens with these. A subject without one is represented by its first finding.
    pub fn headline<'a>(&mut self, subject: impl Into<Option<&'a str>>, text: impl Into<String>) {
        self.headlines.push(Finding { subject: owned(subject), text: text.into(), caution: false });
    }

    /// Adds a finding.
    pub fn finding<'a>(&mut self, subject: impl Into<Option<&'a str>>, text: impl Into<String>) {
        self.findings.push(Finding { subject: owned(subject), text: text.into(), caution: false });
    }

    /// Adds a finding that warns against trusting the others, such as that the model is not answering.
    pub fn caution<'a>(&mut self, subject: impl Into<Option<&'a str>>, text: impl Into<String>) {
        self.findings.push(Finding { subject: owned(subject), text: text.into(), caution: true });
    }

    /// Adds a key number.
    pub fn measure<'a>(&mut self, subject: impl Into<Option<&'a str>>, name: impl Into<String>, value: impl ToString) {
        self.measures.push(Measure { subject: owned(subject), name: name.into(), value: value.to_string() });
    }

    /// Sets a published result beside ours. `holds` is `None` where this run cannot tell.
    pub fn compare<'a>(
        &mut self,
        subject: impl Into<Option<&'a str>>,
        claim: impl Into<String>,
        published: impl Into<String>,
        ours: impl ToString,
        holds: impl Into<Option<bool>>,
    ) {
        let subject = owned(subject);
        let is_judged = !self.unjudged.iter().any(|unjudged| rests_on(&subject, unjudged));
        self.comparisons.push(Comparison {
            subject,
            claim: claim.into(),
            published: published.into(),
            ours: ours.to_string(),
            holds: holds.into().filter(|_| is_judged),
        });
    }

    /// Counts nothing that rests on this subject for or against a published result, whenever it is compared.
    pub(crate) fn withhold_verdicts(&mut self, subject: &str) {
        self.comparisons.iter_mut().filter(|line| rests_on(&line.subject, subject)).for_each(|line| line.holds = None);
        self.unjudged.push(subject.to_owned());
    }

    /// Adds a table.
    pub fn table(&mut self, table: TidyTable) {
        self.tables.push(table);
    }

    /// Adds a figure.
    pub fn figure(&mut self, figure: Figure) {
        self.figures.push(figure);
    }

    /// Adds a paragraph of methods, unless the section has it already.
    pub fn method(&mut self, paragraph: impl Into<String>) {
        let paragraph = paragraph.into();
        if !self.methods.contains(&paragraph) {
            self.methods.push(paragraph);
        }
    }

    /// Adds a file that is neither a table nor a figure.
    pub fn file(&mut self, name: impl Into<String>, contents: impl Into<String>) {
        self.files.push((name.into(), contents.into()));
    }

    /// Adds the fields of `value` to what `--json` prints.
    pub fn json<'a>(&mut self, subject: impl Into<Option<&'a str>>, value: impl Serialize) -> Result<()> {
        self.values.push((owned(subject), serde_json::to_value(value)?));
        Ok(())
    }

    /// What `--json` prints. A lone subject's fields are at the top level; several are listed under `models`.
    pub fn to_json(&self) -> Map<String, Value> {
        let fields_of = |subject: Option<&str>| {
            let mut fields: Map<_, _> = subject.map(|label| ("model".to_owned(), label.into())).into_iter().collect();
            for (_, value) in self.values.iter().filter(|(owner, _)| owner.as_deref() == subject) {
                match value {
                    Value::Object(object) => fields.extend(object.clone()),
                    other => drop(fields.insert("value".into(), other.clone())),
                }
            }
            fields
        };
        let mut json = fields_of(None);
        match distinct(self.values.iter().filter_map(|(subject, _)| subject.as_deref()))[..] {
            [] => {}
            [only] => json.extend(fields_of(Some(only))),
            ref several => {
                let models = several.iter().map(|&label| Value::Object(fields_of(Some(label))));
                json.insert("models".into(), models.collect());
            }
        }
        json
    }
}

/// A comparison about the whole run rests on every subject.
fn rests_on(about: &Option<String>, subject: &str) -> bool {
    about.as_deref().is_none_or(|about| about == subject)
}

fn owned<'a>(subject: impl Into<Option<&'a str>>) -> Option<String> {
    subject.into().map(str::to_owned)
}

/// Each item once, in the order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
