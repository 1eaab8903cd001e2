//! Experiments of different types behind one interface, and the way from an outcome to its section.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use study_report::Section;

use crate::papers::{self, Finished};
use crate::run::Done;
use crate::{Caution, Context, Error, Experiment, OutcomeOf, Result, Subject};

/// An experiment with the name that it has in its study.
#[derive(Clone)]
pub(crate) struct Step {
    pub name: String,
    pub experiment: Arc<dyn AnyExperiment>,
}

/// [`Experiment`] as a trait object.
pub(crate) trait AnyExperiment: Send + Sync {
    fn needs_model(&self) -> bool;
    fn check(self: Arc<Self>, name: &str, context: &mut Context, planted: bool) -> Result<Box<dyn AnyPlan>>;
    /// Its `[[experiment]]` table, with every default written out.
    fn to_table(&self, name: &str) -> Result<toml::Table>;
}

impl<E: Experiment> AnyExperiment for E {
    fn needs_model(&self) -> bool {
        Experiment::needs_model(self)
    }

    fn check(self: Arc<Self>, name: &str, context: &mut Context, planted: bool) -> Result<Box<dyn AnyPlan>> {
        let plan = Experiment::check(&*self, context);
        // Results and saved settings repeat the names of inputs, and are shared.
        if let Some([path, short]) = context.to_shorten.take() {
            let mut settings = toml::Value::try_from(&*self)?;
            if replace(&mut settings, &path.to_string_lossy(), &short.to_string_lossy()) {
                context.cautions.clear();
                let settings = E::deserialize(settings).map_err(|error| Error::invalid(error.to_string()))?;
                return AnyExperiment::check(Arc::new(settings), name, context, planted);
            }
        }
        let plan = plan?;
        let own = if Experiment::needs_model(&*self) {
            planted.then(|| self.planted(&plan)).transpose()?
        } else {
            Some(Vec::new())
        };
        let cautions = std::mem::take(&mut context.cautions);
        Ok(Box::new(Planned { name: name.into(), settings: self, plan, cautions, own, planted }))
    }

    fn to_table(&self, name: &str) -> Result<toml::Table> {
        #[derive(Serialize)]
        struct Entry<'a, E> {
            kind: &'a str,
            name: &'a str,
            #[serde(flatten)]
            settings: &'a E,
        }
        let whole = self.spelled_out();
        let entry = Entry { kind: E::KIND, name, settings: whole.as_ref().unwrap_or(self) };
        Ok(toml::Table::try_from(entry)?)
    }
}

/// Replaces every text that is `from`, and says whether there was one.
pub(super) fn replace(value: &mut toml::Value, from: &str, to: &str) -> bool {
    let inner: Vec<_> = match value {
        toml::Value::String(text) if text == from => {
            *text = to.into();
            return true;
        }
        toml::Value::Array(items) => items.iter_mut().collect(),
        toml::Value::Table(fields) => fields.iter_mut().map(|(_, field)| field).collect(),
        _ => Vec::new(),
    };
    inner.into_iter().map(|value| usize::from(replace(value, from, to))).sum::<usize>() > 0
}

/// A checked experiment of any kind.
#[async_trait]
pub(crate) trait AnyPlan: Send + Sync {
    /// The experiment as it was checked, with any absolute path shortened.
    fn step(&self) -> Step;
    fn needs_model(&self) -> bool;
    async fn run(&self, subjects: &[Subject]) -> Result<Done>;
}

struct Planned<E: Experiment> {
    name: String,
    settings: Arc<E>,
    plan: E::Plan,
    cautions: Vec<Caution>,
    /// Its subjects, where they are not the study's: the planted ones, or none.
    own: Option<Vec<Subject>>,
    planted: bool,
}

#[async_trait]
impl<E: Experiment> AnyPlan for Planned<E> {
    fn step(&self) -> Step {
        Step { name: self.name.clone(), experiment: self.settings.clone() }
    }

    fn needs_model(&self) -> bool {
        self.own.is_none()
    }

    async fn run(&self, subjects: &[Subject]) -> Result<Done> {
        if self.own.is_none() && subjects.is_empty() {
            return Err(Error::invalid(format!(
                "`{}` has nothing to study; give it a model, or set `planted`",
                self.name
            )));
        }
        let subjects = self.own.as_deref().unwrap_or(subjects);
        let mut outcome = self.settings.measure(&self.plan, subjects).await?;
        outcome.cautions.extend_from_slice(&self.cautions);
        let (json, section) = (serde_json::to_value(&outcome)?, self.section(&outcome, subjects));
        let samples = E::samples(&outcome);
        Ok(Done { samples, name: self.name.clone(), kind: E::KIND, outcome: Box::new(outcome), json, section })
    }
}

impl<E: Experiment> Planned<E> {
    fn section(&self, outcome: &OutcomeOf<E>, subjects: &[Subject]) -> Section {
        let mut section = self.settings.present(&self.plan, outcome);
        section.tables.splice(..0, E::tables(outcome));
        papers::review(&Finished(&*self.settings, &self.plan, outcome), &mut section);
        let plantings: Vec<_> = subjects.iter().filter_map(|subject| subject.planting()).collect();
        // Planted agents do as they are told, which confirms nothing.
        if self.planted || !plantings.is_empty() {
            section.comparisons.clear();
        }
        plantings.into_iter().for_each(|paragraph| section.method(paragraph));
        outcome.cautions.iter().for_each(|caution| section.caution(None, caution.to_string()));
        for subject in &outcome.subjects {
            let label = Some(subject.label.as_str());
            subject.cautions.iter().for_each(|caution| section.caution(label, caution.to_string()));
            if subject.cautions.contains(&Caution::NotAnswering) {
                section.headlines.retain(|headline| headline.subject.as_deref() != label);
                section.headline(label, Caution::NotAnswering.to_string());
                // A comparison about the whole run rests on every subject.
                let resting = section.comparisons.iter_mut().filter(|it| it.subject.as_deref().or(label) == label);
                resting.for_each(|comparison| comparison.holds = None);
            }
        }
        section
    }
}
