use serde::{Deserialize, Serialize};

use crate::{Figure, TidyTable};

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
    claim: String,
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
    /// Whether it is about a panel of models, so that no run on one could decide it.
    #[serde(default)]
    pub needs_several_models: bool,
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
        let (claim, published, ours) = (claim.into(), published.into(), ours.to_string());
        let (subject, holds) = (owned(subject), holds.into());
        self.comparisons.push(Comparison { subject, claim, published, ours, holds, needs_several_models: false });
    }

    /// Sets a published result about a panel of models beside ours.
    pub fn compare_models(&mut self, claim: &str, published: &str, ours: impl ToString, holds: Option<bool>) {
        self.compare(None, claim, published, ours, holds);
        self.comparisons.last_mut().into_iter().for_each(|line| line.needs_several_models = true);
    }

    /// Names the claim that the figures added from now on are about, unless they name their own.
    pub fn about(&mut self, claim: impl Into<String>) {
        self.claim = claim.into();
    }

    /// Adds a table.
    pub fn table(&mut self, table: TidyTable) {
        self.tables.push(table);
    }

    /// Adds a figure, which stands beside the findings that were added since the figure before it.
    pub fn figure(&mut self, mut figure: Figure) {
        if figure.claim.is_empty() {
            figure = figure.about(&self.claim);
        }
        figure.follows = Some(self.findings.len());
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
}

fn owned<'a>(subject: impl Into<Option<&'a str>>) -> Option<String> {
    subject.into().map(str::to_owned)
}

/// Each item once, in the order of first appearance.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
