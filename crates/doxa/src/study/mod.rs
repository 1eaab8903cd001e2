//! A study: experiments to run, on whom, and from which seed.

mod file;
mod kinds;
mod mistakes;
mod shared;
mod step;

use std::path::PathBuf;
use std::sync::Arc;

use llm_backend::LanguageModel;
use study_stats::Seed;

use crate::models::{ModelSpec, Models};
use crate::{Context, Experiment, Result, Run};
pub(crate) use file::Header;
use step::Step;

/// Experiments to run, on whom, and from which seed. Commands, examples and study files all make one of these.
pub struct Study {
    /// What its result folders are called.
    pub(crate) name: String,
    pub(crate) header: file::Header,
    pub(crate) steps: Vec<Step>,
    /// The folder that its paths are relative to.
    pub(crate) base: PathBuf,
}

impl Study {
    /// A study with no experiments yet. Its result folders are called `name`.
    pub fn new(name: impl Into<String>, title: impl Into<String>) -> Self {
        let header = file::Header { title: title.into(), ..file::Header::default() };
        Self { name: name.into(), header, steps: Vec::new(), base: PathBuf::new() }
    }

    /// A study of one experiment, which gives it its name and title.
    pub fn of<E: Experiment>(experiment: E) -> Self {
        Self::new(E::KIND, "").with(experiment)
    }

    /// Adds an experiment, named after its kind.
    #[must_use]
    pub fn with<E: Experiment>(self, experiment: E) -> Self {
        self.with_named(E::KIND, experiment)
    }

    /// Adds an experiment whose results `--json` prints under `name`.
    #[must_use]
    pub fn with_named(mut self, name: &str, experiment: impl Experiment) -> Self {
        self.push(name, Box::new(experiment));
        self
    }

    /// Sets what its result folders are called.
    #[must_use]
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Sets the paragraph under the report's title.
    #[must_use]
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.header.description = description.into();
        self
    }

    /// Sets the seed, which fixes every result.
    #[must_use]
    pub fn seed(mut self, seed: Seed) -> Self {
        self.header.seed = seed;
        self
    }

    /// Studies planted agents, whose responses are stated in the settings, and no model.
    #[must_use]
    pub fn planted(mut self, planted: bool) -> Self {
        self.header.planted = planted;
        self
    }

    /// Sets the models to study. With none, a study that needs one uses the default model.
    #[must_use]
    pub fn models(mut self, models: Vec<ModelSpec>) -> Self {
        self.header.models = models;
        self
    }

    /// Whether running it opens a model.
    pub fn needs_model(&self) -> bool {
        !self.header.planted && self.steps.iter().any(|step| step.experiment.needs_model())
    }

    /// Opens the study's models through `models`, which holds the store and the budget, and runs every experiment.
    pub async fn run(mut self, models: &Models) -> Result<Run> {
        if !self.needs_model() {
            self.header.models.clear();
            return self.run_on(&[]).await;
        }
        if self.header.models.is_empty() {
            self.header.models.push(ModelSpec::default());
        }
        self.header.models = self.header.models.into_iter().map(ModelSpec::resolved).collect();
        let mut opened = Vec::new();
        for spec in &self.header.models {
            opened.push(models.open(spec).await?);
        }
        let mut run = self.run_on(&opened).await?;
        run.note_calls(models)?;
        Ok(run)
    }

    /// Runs every experiment on models of your own, with no store, budget or record of answers around them.
    pub async fn run_on(mut self, models: &[Arc<dyn LanguageModel>]) -> Result<Run> {
        let seed = self.header.seed;
        let context = if self.header.planted { Context::planted(seed) } else { Context::new(seed, models) };
        let context = context.reading_from(&self.base, &self.header.inputs);
        if self.header.title.is_empty() && self.steps.len() > 1 {
            self.header.title.clone_from(&self.name);
        }
        // Settings that cannot be saved should fail before the work, not after it.
        self.to_toml()?;
        let mut sections = Vec::new();
        for (number, step) in (1..).zip(&self.steps) {
            if self.steps.len() > 1 {
                crate::cli::say(format_args!("[{number}/{}] {}", self.steps.len(), step.name));
            }
            sections.push(step.experiment.run(&context).await?);
        }
        let subjects = context.subjects().to_vec();
        let copies = self.note_inputs(context.into_inputs());
        Run::new(&self, &subjects, sections, copies)
    }

    /// Gives each input a place in the result folder, and returns those places with their contents.
    fn note_inputs(&mut self, inputs: impl Iterator<Item = (PathBuf, Vec<u8>)>) -> Vec<(PathBuf, Vec<u8>)> {
        let mut names = crate::text::Names::default();
        self.header.inputs.clear();
        let mut copies = Vec::new();
        for (named, contents) in inputs {
            let name = names.claim_file(&named.file_name().unwrap_or_default().to_string_lossy());
            let copy = PathBuf::from(format!("{}/{name}", crate::folder::INPUTS));
            self.header.inputs.insert(named, copy.clone());
            copies.push((copy, contents));
        }
        copies
    }

    fn push(&mut self, name: &str, experiment: Box<dyn step::AnyExperiment>) {
        let name = crate::text::numbered(name).find(|name| self.steps.iter().all(|step| step.name != *name));
        self.steps.push(Step { name: name.unwrap_or_default(), experiment });
    }
}
