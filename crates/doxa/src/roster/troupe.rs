//! Which subject plays each class of a roster.

use super::members::{Class, Roster};
use crate::{Caution, Error, Measured, Result, Subject};

/// The subjects that make one society together. It is one entry of an outcome.
#[derive(Clone)]
pub struct Troupe {
    /// Their labels, joined by " + ".
    pub label: String,
    /// One for each of [`Roster::models`], or the only one.
    pub subjects: Vec<Subject>,
}

impl Troupe {
    /// A society of one subject.
    pub fn of(subject: &Subject) -> Self {
        Self { label: subject.label.clone(), subjects: vec![subject.clone()] }
    }

    /// The subject that plays a class.
    pub fn subject(&self, class: &Class) -> &Subject {
        &self.subjects[class.model.unwrap_or(0)]
    }

    /// This society's share of an outcome.
    pub fn measured<Found>(&self, found: Found, cautions: impl IntoIterator<Item: Into<Caution>>) -> Measured<Found> {
        Measured { label: self.label.clone(), found, cautions: cautions.into_iter().map(Into::into).collect() }
    }
}

fn planted(model: &str) -> String {
    format!("planted {model}")
}

impl Roster {
    /// One society for each subject or, with the column `model`, one society of them all.
    pub fn troupes(&self, subjects: &[Subject]) -> Result<Vec<Troupe>> {
        if !self.has("model") {
            return Ok(subjects.iter().map(Troupe::of).collect());
        }
        let find = |model: &str| {
            let found = subjects.iter().find(|subject| subject.label == model || subject.label == planted(model));
            found.cloned().ok_or_else(|| {
                let labels = Vec::from_iter(subjects.iter().map(|subject| subject.label.as_str())).join(", ");
                Error::invalid(format!("{} names the model {model:?}, but the labels are {labels}", self.file))
            })
        };
        let subjects: Vec<_> = self.models().into_iter().map(find).collect::<Result<_>>()?;
        let label = Vec::from_iter(subjects.iter().map(|subject| subject.label.as_str())).join(" + ");
        Ok(vec![Troupe { label, subjects }])
    }

    /// The subjects of a planted run, from an experiment's `panel`.
    ///
    /// Each of the roster's models gets the planted agent of its name, or else the next that no model names.
    pub fn stand_ins(&self, panel: Vec<Subject>) -> Vec<Subject> {
        let models = self.models();
        if models.is_empty() {
            return panel;
        }
        let is_named = |subject: &&Subject| models.iter().any(|model| subject.label == planted(model));
        let mut spare = panel.iter().filter(|subject| !is_named(subject)).chain(panel.iter().cycle());
        let stand_in = |model: &&str| {
            let mut subject = panel.iter().find(|it| it.label == planted(model)).or_else(|| spare.next())?.clone();
            subject.label = planted(model);
            Some(subject)
        };
        models.iter().filter_map(stand_in).collect()
    }
}
