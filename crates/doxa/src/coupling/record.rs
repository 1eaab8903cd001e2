//! What is kept of an interview with one subject.

use coupling_gain::{Observation, ScenePrompts};
use llm_backend::Replies;
use opinion_dynamics::Planted;
use serde::Serialize;

use super::census::Census;

/// An experiment's results on one subject, to which it derefs, with the replies behind them.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
pub struct Interviewed<T> {
    /// What the experiment found.
    #[serde(flatten)]
    #[deref]
    pub results: T,
    /// The results by class, name and group, if there is a roster.
    #[serde(flatten)]
    pub census: Census,
    /// How the ratings were read.
    pub readout: Ratings,
    /// Whether its replies were opened for it, as with `Answer:`.
    pub opened: bool,
    /// The chance that it replies with a rating when its reply is not opened.
    pub unaided_answer_mass: Option<f64>,
    /// Whether it answered the probes of every topic and persona.
    pub answering: bool,
    /// How well it answered them all together.
    pub replies: Replies,
    /// The replies that could not be read, in probes and societies, whether or not a later attempt succeeded.
    pub unreadable: usize,
    /// Every reply to a probe.
    #[serde(skip)]
    pub probes: Vec<Probed>,
    /// The wordings that they were put in.
    #[serde(skip)]
    pub prompts: ScenePrompts,
    /// Its parameters in the experiment's first scene, if they are known.
    #[serde(skip)]
    pub truth: Option<Planted>,
}

/// How a subject's ratings are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ratings {
    /// From stated parameters.
    Planted,
    /// As the mean of a distribution.
    Exact,
    /// From sampled replies.
    Sampled,
}

/// The replies behind one measure.
#[derive(Clone, Debug)]
pub struct Probed {
    /// The label of the subject that gave them.
    pub model: String,
    /// The topic's name.
    pub topic: String,
    /// The persona's name.
    pub persona: String,
    /// What was measured.
    pub measure: String,
    /// Each reply.
    pub observations: Vec<Observation>,
}
