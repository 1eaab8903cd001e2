use serde_json::Value;
use study_report::{ModelEntry, Report};

use super::header::Header;
use super::step::AnyPlan;
use crate::glossary::TERMS;
use crate::inputs::Inputs;
use crate::models::{ModelSpec, Models};
use crate::{Event, Observer, Result, Run, Subject};

/// A study whose inputs have been read and whose settings are sound.
pub struct Checked {
    pub(super) name: String,
    pub(super) header: Header,
    pub(super) needs_model: bool,
    pub(super) plans: Vec<Box<dyn AnyPlan>>,
    /// The `[[experiment]]` tables, with every default written out.
    pub(super) experiments: String,
    pub(super) inputs: Inputs,
    pub(super) observer: Observer,
}

impl Checked {
    /// The models that running it opens.
    pub fn models(&self) -> Vec<ModelSpec> {
        match &self.header.models[..] {
            _ if !self.needs_model => Vec::new(),
            [] => vec![ModelSpec::default().resolved()],
            named => named.iter().cloned().map(ModelSpec::resolved).collect(),
        }
    }

    /// Measures `subjects` and keeps nothing, so that a dry run can count the calls.
    pub async fn rehearse(&self, subjects: &[Subject]) -> Result<()> {
        let subjects = Subject::told_apart(&self.labelled(subjects.to_vec()));
        for plan in self.plans.iter().filter(|plan| plan.needs_model()) {
            plan.run(&subjects).await?;
        }
        Ok(())
    }

    /// Opens the study's models through `models`, and runs every experiment.
    pub async fn run(mut self, models: &Models) -> Result<Run> {
        let (specs, opened): (_, Vec<_>) = models.open_all(&self.models()).await?.into_iter().unzip();
        self.header.models = specs;
        let subjects = self.labelled(opened.into_iter().map(Subject::from_model).collect());
        let mut run = self.run_with(&subjects).await?;
        run.report.notes = models.notes();
        for (entry, record) in run.report.models.iter_mut().zip(models.records()) {
            entry.calls = serde_json::to_value(record)?;
        }
        Ok(run)
    }

    /// The study's own models, under the labels that it gives them.
    fn labelled(&self, mut subjects: Vec<Subject>) -> Vec<Subject> {
        for (subject, model) in subjects.iter_mut().zip(&self.header.models) {
            model.label.iter().for_each(|label| subject.label.clone_from(label));
        }
        subjects
    }

    /// Runs every experiment on subjects of any kind.
    pub async fn run_with(self, subjects: &[Subject]) -> Result<Run> {
        let Self { name, mut header, needs_model, plans, experiments, inputs, observer } = self;
        let (subjects, mut steps) = (Subject::told_apart(if needs_model { subjects } else { &[] }), Vec::new());
        for (number, plan) in (1..).zip(&plans) {
            observer(Event::Experiment { name: plan.name(), number, total: plans.len() });
            steps.push(plan.run(&subjects).await?);
        }

        let files;
        (header.inputs, files) =
            inputs.into_copies().map(|(named, copy, bytes)| ((named, copy.clone()), (copy, bytes))).unzip();
        if header.title.is_empty() && steps.len() > 1 {
            header.title.clone_from(&name);
        }
        let entry = |subject: &Subject| {
            let identity = subject.model()?.identity().clone();
            Some(ModelEntry {
                label: subject.label.clone(),
                name: identity.name,
                details: identity.details,
                calls: Value::Null,
            })
        };
        let (settings, models) = (header.to_toml(&experiments)?, subjects.iter().filter_map(entry).collect());
        let Header { title, description, seed, planted, .. } = header;
        let planted = planted || subjects.iter().any(|subject| subject.planting().is_some());
        let report = Report { title, description, seed, planted, models, settings, terms: TERMS, ..Report::default() };
        Ok(Run::new(name, report, steps, files))
    }
}
