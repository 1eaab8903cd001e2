//! Putting a study together, and running it.

use std::sync::Arc;

use llm_backend::LanguageModel;
use study_stats::Seed;

use super::Checked;
use super::cell::{self, StudyCell};
use super::header::Header;
use super::step::{AnyExperiment, Step};
use crate::inputs::Inputs;
use crate::models::{ModelSpec, Models};
use crate::{Context, Experiment, Observer, Result, Run, Subject};

/// Experiments to run, on whom, and from which seed. Commands, examples and study files all make one of these.
#[must_use]
pub struct Study {
    /// What its result folders are called.
    pub(crate) name: String,
    pub(crate) header: Header,
    /// At least one. Without a sweep, exactly one.
    pub(crate) cells: Vec<StudyCell>,
    pub(crate) inputs: Inputs,
    observer: Observer,
}

impl Study {
    /// A study with no experiments yet. Its result folders are called `name`.
    pub fn new(name: impl Into<String>, title: impl Into<String>) -> Self {
        let header = Header { title: title.into(), ..Header::default() };
        Self {
            name: name.into(),
            header,
            cells: vec![StudyCell::default()],
            inputs: Inputs::default(),
            observer: Arc::new(|_| {}),
        }
    }

    /// A study of one experiment, which gives it its name and title.
    pub fn of<E: Experiment>(experiment: E) -> Self {
        Self::new(E::KIND, "").with(experiment)
    }

    /// Adds an experiment, named after its kind.
    pub fn with<E: Experiment>(self, experiment: E) -> Self {
        self.with_named(E::KIND, experiment)
    }

    /// Adds an experiment whose results `--json` prints under `name`.
    pub fn with_named(mut self, name: &str, experiment: impl Experiment) -> Self {
        self.push(name, Arc::new(experiment));
        self
    }

    /// Sets what its result folders are called.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the paragraph under the report's title.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.header.description = description.into();
        self
    }

    /// Sets the seed, which fixes every result unless the study sweeps it.
    pub fn seed(mut self, seed: Seed) -> Self {
        self.header.seed = seed;
        self
    }

    /// Studies planted agents, whose responses are stated in the settings, and no model.
    pub fn planted(mut self, planted: bool) -> Self {
        self.header.planted = planted;
        self
    }

    /// Sets the models to study. With none, a study that needs one uses the default model.
    pub fn models(mut self, models: Vec<ModelSpec>) -> Self {
        self.header.models = models;
        self
    }

    /// Whether running it opens a model.
    pub fn needs_model(&self) -> bool {
        !self.header.planted && self.cells.iter().flat_map(|cell| &cell.steps).any(|step| step.experiment.needs_model())
    }

    /// Tells `observer` as each experiment begins.
    pub fn observed_by(mut self, observer: Observer) -> Self {
        self.observer = observer;
        self
    }

    /// Opens the study's models through `models`, which holds the store and the budget, and runs every experiment.
    pub async fn run(self, models: &Models) -> Result<Run> {
        self.check()?.run(models).await
    }

    /// Runs every experiment on models of your own, with no store, budget or record of answers around them.
    pub async fn run_on(self, models: &[Arc<dyn LanguageModel>]) -> Result<Run> {
        self.run_with(&models.iter().cloned().map(Subject::from_model).collect::<Vec<_>>()).await
    }

    /// Runs every experiment on subjects of any kind.
    pub async fn run_with(self, subjects: &[Subject]) -> Result<Run> {
        let labels = Subject::labels(subjects).filter(|_| !self.header.planted);
        self.check_for(labels)?.run_with(subjects).await
    }

    /// Reads every input and checks every experiment, with no model.
    pub fn check(self) -> Result<Checked> {
        let labels = self.header.labels()?;
        self.check_for(labels)
    }

    fn check_for(self, labels: Option<Vec<String>>) -> Result<Checked> {
        let needs_model = self.needs_model();
        let Self { name, header, mut cells, mut inputs, observer } = self;
        inputs.copies.clone_from(&header.inputs);
        let mut context = Context { inputs, labels, shortens_paths: true, ..Context::new(header.seed) };
        let mut plans = Vec::new();
        for cell in &mut cells {
            plans = cell.check(&header, &mut context)?;
        }
        let (experiments, plans) = (cell::to_toml(&cells)?, (cells.len() == 1).then_some(plans));
        Ok(Checked { name, header, needs_model, cells, plans, experiments, context, observer })
    }

    /// The study as a study file, with every default written out.
    pub fn to_toml(&self) -> Result<String> {
        self.header.to_toml(&cell::to_toml(&self.cells)?)
    }

    pub(super) fn push(&mut self, name: &str, experiment: Arc<dyn AnyExperiment>) {
        let is_free = |name: &String| self.cells[0].steps.iter().all(|step| step.name != *name);
        let step = Step { name: study_report::text::numbered(name).find(is_free).unwrap_or_default(), experiment };
        self.cells.iter_mut().for_each(|cell| cell.steps.push(step.clone()));
    }
}
