//! Why a measurement could not be made.

use opinion_dynamics::AgentError;

use crate::{MAX_MARKS, MAX_NEIGHBOURS, MAX_SAMPLES, MIN_WORDINGS};

/// Why a measurement could not be made. A reply that fails is no error: it is counted in [`Replies`](crate::Replies).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CouplingError {
    /// A number is off the scale.
    #[error("an opinion or stance must be from 0 to 100, but this one is {0}")]
    OffScale(f64),
    /// No built-in topic or persona has the name.
    #[error(transparent)]
    UnknownName(#[from] llm_backend::prompts::UnknownName),
    /// A prompts file is not TOML of the right shape.
    #[error("the prompts cannot be read: {0}")]
    Toml(#[from] Box<toml::de::Error>),
    /// A template cannot be used.
    #[error("the `{key}` template of wording \"{wording}\" cannot be used: {reason}")]
    Template {
        /// The wording's name.
        wording: String,
        /// The template's key.
        key: &'static str,
        /// The cause.
        reason: String,
    },
    /// There are too few paraphrases for an interval.
    #[error("an interval that covers wording needs at least {MIN_WORDINGS} wordings, not {0}")]
    TooFewWordings(usize),
    /// The number of samples is out of range.
    #[error("the samples a point must number from 1 to {MAX_SAMPLES}, not {0}")]
    Samples(usize),
    /// The number of neighbours is out of range.
    #[error("a probe must have from 1 to {MAX_NEIGHBOURS} neighbours, not {0}")]
    Neighbours(usize),
    /// A list of starting opinions is empty or too long.
    #[error("give from 1 to {MAX_MARKS} starting opinions, such as [10, 90] for a range, not {0}")]
    Marks(usize),
    /// The neighbours' opinions hardly vary, so no slope can be fitted.
    #[error("the neighbours' opinions span only {0:.0} points; give values or arguments at least 20 points apart")]
    NarrowGrid(f64),
    /// The topic lacks arguments for a free-text probe.
    #[error("topic \"{topic}\" has {found} arguments, but this free-text probe needs {needed} or more on each side")]
    TooFewArguments {
        /// The topic's name.
        topic: String,
        /// The size of its bank.
        found: usize,
        /// The size of a group.
        needed: usize,
    },
    /// The topic has no such axis.
    #[error("topic \"{topic}\" has no axis number {}; list its aspects under `axes`", axis + 1)]
    NoAxis {
        /// The topic's name.
        topic: String,
        /// The position asked for.
        axis: usize,
    },
    /// A society has weighted ties, which no prompt conveys.
    #[error("a language model is not shown the weights of its ties; use a network without weights")]
    WeightedTies,
    /// Recorded updates do not identify γ.
    #[error("these updates cannot give gamma: {0}")]
    Unidentified(String),
    /// γ of recorded updates depends on whether a column of their table is controlled for.
    #[error(
        "γ is {pooled:.3} over all rows, but {within:.3} within each {control}, so what a group shares may pass for \
         influence; choose with --control {control}, or --control none for the pooled fit"
    )]
    Confounded {
        /// γ over all rows.
        pooled: study_stats::Estimate,
        /// γ with fixed effects.
        within: study_stats::Estimate,
        /// The columns, with commas between them.
        control: String,
    },
    /// A table of recorded updates cannot be read.
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    /// The model stopped a whole batch.
    #[error(transparent)]
    Model(#[from] llm_backend::Error),
    /// The agent stopped a whole batch.
    #[error(transparent)]
    Agent(AgentError),
}
