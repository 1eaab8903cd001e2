//! Tells an observer of one model's batches.

use llm_backend::{Error, Progress};

use crate::{Event, Observer};

pub(super) struct Watch {
    pub model: String,
    pub observer: Observer,
    /// Comes before each batch, so that loading weights is not counted in it.
    pub prepare: Box<dyn Fn() -> Result<(), Error> + Send + Sync>,
}

impl Progress for Watch {
    fn started(&self, calls: usize) -> Result<(), Error> {
        (self.prepare)()?;
        (self.observer)(Event::Batch { model: &self.model, calls });
        Ok(())
    }

    fn advanced(&self, calls: usize) {
        (self.observer)(Event::Calls(calls));
    }

    fn ended(&self) {
        (self.observer)(Event::BatchEnded);
    }
}
