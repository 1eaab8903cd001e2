//! Gives a model another identity above the store than below it.

use async_trait::async_trait;

use super::ModelStack;
use super::source::{Call, Deliver, Query, Source};
use crate::{Error, Identity};

impl ModelStack {
    /// Shows `identity` to the layers above, and passes through `rename` each model's name that a server reports. What
    /// is shared can then leave out what only this machine should know, such as a folder's path.
    #[must_use]
    pub fn known_as(self, identity: Identity, rename: fn(&str) -> String) -> Self {
        Self { identity, ..self.wrap(|below| Alias { below, rename }) }
    }
}

struct Alias {
    below: Box<dyn Source>,
    rename: fn(&str) -> String,
}

#[async_trait]
impl Source for Alias {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let renamed = |mut block: Vec<(usize, Call)>| {
            for name in block.iter_mut().filter_map(|(_, call)| call.responder.as_mut()?.model.as_mut()) {
                *name = (self.rename)(name);
            }
            deliver(block)
        };
        self.below.ask(queries, &renamed).await
    }
}
