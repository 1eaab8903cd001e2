//! What an experiment is, and what it is given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use llm_backend::LanguageModel;
use serde::Serialize;
use serde::de::DeserializeOwned;
use study_stats::Seed;

use crate::{Error, Result, Section};

/// Settings that can be run.
///
/// The struct is also the experiment's table in a study file. Derive serde's traits with
/// `#[serde(default, deny_unknown_fields)]`, and do not flatten, which would let misspelt keys through.
pub trait Experiment: Serialize + DeserializeOwned + 'static {
    /// The experiment's `kind` in a study file.
    const KIND: &'static str;

    /// Whether these settings study a model. If no experiment of a study does, no model is opened.
    fn needs_model(&self) -> bool {
        true
    }

    /// Runs the experiment on every subject of the context.
    fn run(&self, context: &Context) -> impl Future<Output = Result<Section>>;
}

/// A model under study.
#[derive(Clone)]
pub struct Subject {
    /// A short name that no other subject of the run has.
    pub label: String,
    /// The model, behind the run's store and budget.
    pub model: Arc<dyn LanguageModel>,
}

/// What a run gives each of its experiments.
pub struct Context {
    seed: Seed,
    subjects: Vec<Subject>,
    planted: bool,
    base: PathBuf,
    copies: BTreeMap<PathBuf, PathBuf>,
    used: Mutex<BTreeMap<PathBuf, Option<Vec<u8>>>>,
}

impl Context {
    /// A run on these models, or on none.
    pub fn new(seed: Seed, models: &[Arc<dyn LanguageModel>]) -> Self {
        let names: Vec<&str> = models.iter().map(|model| model.identity().name.as_str()).collect();
        let subjects =
            labels(&names).into_iter().zip(models).map(|(label, model)| Subject { label, model: model.clone() });
        Self {
            seed,
            subjects: subjects.collect(),
            planted: false,
            base: PathBuf::new(),
            copies: BTreeMap::new(),
            used: Mutex::default(),
        }
    }

    /// A run on planted agents.
    pub fn planted(seed: Seed) -> Self {
        Self { planted: true, ..Self::new(seed, &[]) }
    }

    /// The run's seed. Every experiment gets the same one, and derives its own named children.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Whether the run studies planted agents, which the experiment builds from its own settings, and no model.
    pub fn is_planted(&self) -> bool {
        self.planted
    }

    /// The models under study. There is at least one.
    pub fn models(&self) -> Result<&[Subject]> {
        if self.subjects.is_empty() {
            return Err(Error::invalid("this experiment needs a language model; name one, and leave out `planted`"));
        }
        Ok(&self.subjects)
    }

    /// Where to read a file that the settings name.
    ///
    /// Pass every input through here: it makes paths relative to the study file, and gets the file copied into the
    /// result folder.
    pub fn input(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let actual = self.base.join(self.copies.get(path).map_or(path, PathBuf::as_path));
        self.used
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(path.to_owned())
            .or_insert_with(|| snapshot(&actual));
        actual
    }

    /// Reads inputs relative to `base`, and from their copies where a result folder has them.
    pub(crate) fn reading_from(self, base: &Path, copies: &BTreeMap<PathBuf, PathBuf>) -> Self {
        Self { base: base.to_owned(), copies: copies.clone(), ..self }
    }

    pub(crate) fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// Each input as the settings name it, with its contents.
    pub(crate) fn into_inputs(self) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
        let used = self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        used.into_iter().filter_map(|(path, contents)| Some((path, contents?)))
    }
}

/// An input's contents now, since it may be edited or moved before a long run ends.
///
/// The experiment's own reader reports a file that is missing or too large. A pipe can be read only once.
fn snapshot(path: &Path) -> Option<Vec<u8>> {
    let file = path.metadata().ok().filter(|file| file.is_file() && file.len() <= study_tables::MAX_FILE_BYTES);
    file.and_then(|_| std::fs::read(path).ok())
}

/// The last part of each name, numbered where that would not tell two models apart.
fn labels(names: &[&str]) -> Vec<String> {
    let short: Vec<&str> =
        names.iter().map(|name| name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(name)).collect();
    let is_shared = |name: &str| short.iter().filter(|other| **other == name).count() > 1;
    (1..)
        .zip(&short)
        .map(|(n, &name)| if is_shared(name) { format!("{name} ({n})") } else { name.to_owned() })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn labels_are_short_and_distinct() {
        assert_eq!(super::labels(&["org/a", "models/b/", "other/a"]), ["a (1)", "b", "a (3)"]);
    }
}
