use opinion_dynamics::AgentError;

use crate::{MAX_MARKS, MAX_NEIGHBOURS, MAX_SAMPLES, MIN_WORDINGS};

pub(crate) type Result<T, E = CouplingError> = std::result::Result<T, E>;

/// Why a measurement could not be made. A reply that fails is no error: it is counted in [`Replies`](crate::Replies).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum CouplingError {
    #[error("an opinion or stance must be from 0 to 100, but this one is {0}")]
    OffScale(f64),
    #[error(transparent)]
    UnknownName(#[from] llm_backend::prompts::UnknownName),
    #[error("the prompts cannot be read: {0}")]
    Toml(#[from] Box<toml::de::Error>),
    #[error("the `{key}` template of wording \"{wording}\" cannot be used: {reason}")]
    Template { wording: String, key: &'static str, reason: String },
    #[error("an interval that covers wording needs at least {MIN_WORDINGS} wordings, not {0}")]
    TooFewWordings(usize),
    #[error("the samples a point must number from 1 to {MAX_SAMPLES}, not {0}")]
    Samples(usize),
    #[error("a probe must have from 1 to {MAX_NEIGHBOURS} neighbours, not {0}")]
    Neighbours(usize),
    #[error("give from 1 to {MAX_MARKS} starting opinions, such as [10, 90] for a range, not {0}")]
    Marks(usize),
    #[error("the neighbours' opinions span only {0:.0} points; give values or arguments at least 20 points apart")]
    NarrowGrid(f64),
    #[error("topic \"{topic}\" has {found} arguments, but this free-text probe needs {needed} or more on each side")]
    TooFewArguments { topic: String, found: usize, needed: usize },
    #[error("topic \"{topic}\" has no axis number {}; list its aspects under `axes`", axis + 1)]
    NoAxis { topic: String, axis: usize },
    #[error("a language model is not shown the weights of its ties; use a network without weights")]
    WeightedTies,
    #[error("these updates cannot give gamma: {0}")]
    Unidentified(String),
    #[error(
        "γ is {pooled:.3} over all rows, but {within:.3} within each {control}, so what a group shares may pass for \
         influence; choose with --control {control}, or --control none for the pooled fit"
    )]
    Confounded { pooled: study_stats::Estimate, within: study_stats::Estimate, control: String },
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    #[error(transparent)]
    Model(#[from] llm_backend::Error),
    #[error(transparent)]
    Agent(AgentError),
}
