//! The cells of a study: one for each combination of its swept values, or a single one.

use study_stats::Seed;
use toml::{Table, Value};

use super::header::Header;
use super::step::{AnyPlan, Step, replace};
use crate::sweep::{Place, describe};
use crate::{Context, Error, Result};

/// The experiments under one combination of swept values.
#[derive(Clone, Default)]
pub(crate) struct StudyCell {
    /// Each swept key with its value here.
    pub values: Table,
    /// Its seed, if that is swept.
    pub seed: Option<Seed>,
    pub steps: Vec<Step>,
}

impl StudyCell {
    pub fn place(&self, header: &Header) -> Place {
        Place::new(&self.values, self.seed.unwrap_or(header.seed))
    }

    /// Checks every experiment, and takes the short names that stand for absolute paths.
    pub fn check(&mut self, header: &Header, context: &mut Context) -> Result<Vec<Box<dyn AnyPlan>>> {
        context.seed = self.seed.unwrap_or(header.seed);
        let blame = |step: &Step, error: Error| match (self.steps.len(), self.values.is_empty()) {
            (1, true) => error,
            (_, true) => Error::invalid(format!("{}: {error}", step.name)),
            (_, false) => {
                Error::invalid(format!("{} with {}: {error}", step.name, describe(&self.place(header).labels)))
            }
        };
        let check = |step: &Step| {
            step.experiment.clone().check(&step.name, context, header.planted).map_err(|error| blame(step, error))
        };
        let plans: Vec<_> = self.steps.iter().map(check).collect::<Result<_>>()?;
        self.steps = plans.iter().map(|plan| plan.step()).collect();
        for (short, path) in &context.inputs.shortened {
            self.values
                .iter_mut()
                .for_each(|(_, value)| _ = replace(value, &path.to_string_lossy(), &short.to_string_lossy()));
        }
        Ok(plans)
    }
}

/// The `[[experiment]]` tables with every default written out and, for a sweep, what each `[[cell]]` has of its own.
pub(super) fn to_toml(cells: &[StudyCell]) -> Result<String> {
    let tables = |cell: &StudyCell| cell.steps.iter().map(|step| step.experiment.to_table(&step.name)).collect();
    let mut each: Vec<Vec<Table>> = cells.iter().map(tables).collect::<Result<_>>()?;
    let mut common = each[0].clone();
    for (at, experiment) in common.iter_mut().enumerate() {
        experiment.retain(|key, value| each.iter().all(|cell| cell[at].get(key) == Some(value)));
        each.iter_mut().for_each(|cell| cell[at].retain(|key, _| !experiment.contains_key(key)));
    }
    refuse_idle_keys(cells, &each)?;
    let saved = |(cell, own): (&StudyCell, Vec<Table>)| {
        let own = cell.steps.iter().zip(own).filter(|(_, own)| !own.is_empty());
        let own = Table::from_iter(own.map(|(step, own)| (step.name.clone(), own.into())));
        Value::from(Table::from_iter([("values".into(), cell.values.clone().into()), ("settings".into(), own.into())]))
    };
    let mut file = Table::from_iter([("experiment".into(), common.into())]);
    if !cells[0].values.is_empty() {
        file.insert("cell".into(), Value::Array(cells.iter().zip(each).map(saved).collect()));
    }
    Ok(format!("\n{}", toml::to_string(&file)?))
}

/// Two cells that are alike would be shown as a contrast of nothing.
fn refuse_idle_keys(cells: &[StudyCell], own: &[Vec<Table>]) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    for (cell, own) in cells.iter().zip(own) {
        if let Some(twin) =
            seen.insert((cell.seed.map(Seed::value), own.iter().map(Table::to_string).collect::<Vec<_>>()), cell)
        {
            let key = cell
                .values
                .iter()
                .find(|(key, value)| twin.values.get(*key) != Some(value))
                .map_or("a key", |(key, _)| key);
            let advice = "remove it from [sweep], or from the experiments that set it themselves";
            return Err(Error::invalid(format!(
                "two values of `{key}` give every experiment the same settings; {advice}"
            )));
        }
    }
    Ok(())
}
