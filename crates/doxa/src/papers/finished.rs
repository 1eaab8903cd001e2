use std::any::Any;

use crate::{Experiment, OutcomeOf};

/// An experiment's settings, plan and outcome.
pub(crate) struct Finished<'a>(pub &'a dyn Any, pub &'a dyn Any, pub &'a dyn Any);

impl<'a> Finished<'a> {
    /// The three, if the experiment is an `E`.
    pub fn of<E: Experiment>(&self) -> Option<(&'a E, &'a E::Plan, &'a OutcomeOf<E>)> {
        Some((self.0.downcast_ref()?, self.1.downcast_ref()?, self.2.downcast_ref()?))
    }
}
