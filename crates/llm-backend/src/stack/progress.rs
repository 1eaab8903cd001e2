//! Reports calls as they are made.

use async_trait::async_trait;

use super::ModelStack;
use super::source::{Deliver, Query, Source};
use crate::Error;

/// Follows a model's batches, for instance to draw a bar.
pub trait Progress: Send + Sync {
    /// A batch of this many calls begins. An error stops it.
    fn started(&self, calls: usize) -> Result<(), Error>;
    /// This many more calls have ended.
    fn advanced(&self, calls: usize);
    /// The batch is over, complete or not.
    fn ended(&self);
}

impl ModelStack {
    /// Tells `progress` of the calls that reach this level of the stack.
    #[must_use]
    pub fn with_progress(self, progress: impl Progress + 'static) -> Self {
        self.wrap(|below| Watched { below, progress })
    }
}

struct Watched<P> {
    below: Box<dyn Source>,
    progress: P,
}

#[async_trait]
impl<P: Progress> Source for Watched<P> {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        self.progress.started(queries.len())?;
        let counted = |block: Vec<_>| {
            self.progress.advanced(block.len());
            deliver(block)
        };
        let result = self.below.ask(queries, &counted).await;
        self.progress.ended();
        result
    }
}
