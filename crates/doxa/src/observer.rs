//! Progress, for whoever wants to show it. The library prints nothing.

/// Something that happened during a run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in each variant's sentence")]
pub enum Event<'a> {
    /// The experiment `name` begins. It is `number` of `total`, counted from 1.
    Experiment { name: &'a str, number: usize, total: usize },
    /// A batch of new `calls` to `model` begins.
    Batch { model: &'a str, calls: usize },
    /// This many more of its calls have ended.
    Calls(usize),
    /// The batch is over, complete or not.
    BatchEnded,
    /// Something that the user should know now.
    Note(&'a str),
}

/// Follows a run.
pub type Observer = std::sync::Arc<dyn Fn(Event<'_>) + Send + Sync>;
