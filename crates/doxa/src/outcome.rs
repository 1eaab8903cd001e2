//! What an experiment returns: numbers and cautions, with no sentences.

use serde::{Serialize, Serializer};

use study_stats::Repeats;

use crate::Caution;

/// What an experiment found. It serialises as `--json` prints it.
#[derive(Clone, Debug)]
pub struct Outcome<Found, Overall = ()> {
    /// What was found about the run as a whole.
    pub overall: Overall,
    /// One for each subject, in the order given, even where nothing could be measured.
    pub subjects: Vec<Measured<Found>>,
    /// What bears on every result.
    pub cautions: Vec<Caution>,
}

/// What was found about one subject. It dereferences to that.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
pub struct Measured<Found> {
    /// The subject's label.
    #[serde(rename = "model")]
    pub label: String,
    /// The results.
    #[serde(flatten)]
    #[deref]
    pub found: Found,
    /// Reasons not to trust them.
    pub cautions: Vec<Caution>,
}

/// A result repeat by repeat, which a sweep pairs with the same result in its other cells.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The subject's label, if the result is about one.
    pub subject: Option<String>,
    /// What is measured, to follow "the". It is the same in every cell.
    pub measure: String,
    /// The values.
    pub repeats: Repeats,
}

impl<Found, Overall> Outcome<Found, Overall> {
    /// The samples of every subject, from each one's measures and their values.
    pub fn sampled<'a, Each>(&'a self, measures: impl Fn(&'a Found) -> Each) -> Vec<Sample>
    where
        Each: IntoIterator<Item = (String, Repeats)>,
    {
        let of = |who: &'a Measured<Found>| {
            measures(who).into_iter().map(|(measure, repeats)| Sample {
                subject: Some(who.label.clone()),
                measure,
                repeats,
            })
        };
        self.subjects.iter().flat_map(of).collect()
    }

    /// An outcome with no cautions about the run as a whole.
    pub fn new(overall: Overall, subjects: Vec<Measured<Found>>) -> Self {
        Self { overall, subjects, cautions: Vec::new() }
    }

    /// The subjects' labels.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.subjects.iter().map(|subject| subject.label.as_str())
    }
}

impl<Found> Outcome<Found> {
    /// An outcome that is only about its subjects.
    pub fn each(subjects: Vec<Measured<Found>>) -> Self {
        Self::new((), subjects)
    }
}

impl<Overall> Outcome<(), Overall> {
    /// The outcome of an experiment that has no subjects.
    pub fn of(overall: Overall) -> Self {
        Self::new(overall, Vec::new())
    }
}

/// A lone subject's fields are at the top level, and several are listed under `models`.
impl<Found: Serialize, Overall: Serialize> Serialize for Outcome<Found, Overall> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a, Found, Overall> {
            #[serde(flatten)]
            overall: &'a Overall,
            #[serde(skip_serializing_if = "Option::is_none")]
            model: Option<&'a str>,
            #[serde(flatten)]
            found: Option<&'a Found>,
            #[serde(skip_serializing_if = "Option::is_none")]
            models: Option<&'a [Measured<Found>]>,
            cautions: Vec<&'a Caution>,
        }
        let lone = self.subjects.first().filter(|_| self.subjects.len() == 1);
        let (model, found) = lone.map(|only| (only.label.as_str(), &only.found)).unzip();
        let models = Some(&self.subjects[..]).filter(|all| all.len() > 1);
        let cautions = self.cautions.iter().chain(lone.into_iter().flat_map(|only| &only.cautions)).collect();
        Fields { overall: &self.overall, model, found, models, cautions }.serialize(serializer)
    }
}
