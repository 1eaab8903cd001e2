use serde_json::Value;
use study_report::{ModelEntry, Report};

use super::cell::StudyCell;
use super::header::Header;
use super::step::AnyPlan;
use crate::glossary::TERMS;
use crate::models::{ModelSpec, Models};
use crate::sweep::Combined;
use crate::{Context, Event, Observer, Result, Run, Subject};

/// A study whose inputs have been read and whose settings are sound.
pub struct Checked {
    pub(super) name: String,
    pub(super) header: Header,
    pub(super) needs_model: bool,
    pub(super) cells: Vec<StudyCell>,
    /// A lone cell's. Those of a sweep are made again as each cell runs, since together they may not fit in memory.
    pub(super) plans: Option<Vec<Box<dyn AnyPlan>>>,
    /// The `[[experiment]]` tables, with every default written out.
    pub(super) experiments: String,
    pub(super) context: Context,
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
    pub async fn rehearse(&mut self, subjects: &[Subject]) -> Result<()> {
        let subjects = Subject::told_apart(&self.labelled(subjects.to_vec()));
        for cell in &mut self.cells {
            for plan in cell.check(&self.header, &mut self.context)?.iter().filter(|plan| plan.needs_model()) {
                plan.run(&subjects).await?;
            }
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
        let Self { name, mut header, needs_model, mut cells, mut plans, experiments, mut context, observer } = self;
        let subjects = Subject::told_apart(if needs_model { subjects } else { &[] });
        let planted = header.planted || subjects.iter().any(|subject| subject.planting().is_some());
        let mut sweep = (!cells[0].values.is_empty()).then(|| Combined::new(cells.len(), planted));
        let (total, mut numbers, mut steps) = (cells.len() * cells[0].steps.len(), 1.., Vec::new());
        for cell in &mut cells {
            for plan in plans.take().map_or_else(|| cell.check(&header, &mut context), Ok)? {
                observer(Event::Experiment { name: &plan.step().name, number: numbers.next().unwrap_or(total), total });
                steps.push(plan.run(&subjects).await?);
            }
            sweep.iter_mut().try_for_each(|sweep| sweep.add(cell.place(&header), std::mem::take(&mut steps)))?;
        }

        let mut files: Vec<_>;
        (header.inputs, files) =
            context.inputs.into_copies().map(|(named, copy, bytes)| ((named, copy.clone()), (copy, bytes))).unzip();
        let json = sweep.map(|sweep| sweep.finish(&mut steps, &mut files));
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
        let Header { title, description, seed, .. } = header;
        let report = Report { title, description, seed, planted, models, settings, terms: TERMS, ..Report::default() };
        let mut run = Run::new(name, report, steps, files);
        run.json = json.unwrap_or(run.json);
        Ok(run)
    }
}
