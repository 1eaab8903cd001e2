//! The traits that every model and wrapper implements.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    AnswerDistribution, AnswerQuery, ChatQuery, ChoiceQuery, DrawQuery, Error, Outcome, Probability, ReadoutQuery,
    Reply,
};

/// Receives outcomes as they arrive, in any order, each with its query's position in the batch.
///
/// An error from the sink stops the batch, and the model returns it.
pub type Sink<'a, T> = dyn Fn(Vec<(usize, Outcome<T>)>) -> Result<(), Error> + Send + Sync + 'a;

/// Everything about a model that affects its answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// The name that the user gave.
    pub name: String,
    /// Whatever else tells this model from another of that name, such as its revision, precision or server.
    pub details: BTreeMap<String, String>,
}

impl Identity {
    /// An identity with no details.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), details: BTreeMap::new() }
    }

    /// Adds a detail.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.details.insert(key.into(), value.into());
        self
    }

    pub(crate) fn lacks(&self, readout: &'static str) -> Error {
        Error::Unsupported { model: self.name.clone(), readout }
    }
}

/// What [`LogitModel`] and [`ChatModel`] have in common.
pub trait Model: Send + Sync {
    /// Which model this is. It is known without loading any weights.
    fn identity(&self) -> &Identity;

    /// Whether it continues a reply's [`opening`](crate::opening). A model that does not is never to be given one.
    fn continues_replies(&self) -> bool {
        false
    }
}

/// A model whose probabilities can be read.
///
/// Implement the `_into` methods, which hand over outcomes as they arrive so that a long batch can be stored and
/// resumed. Call the others, which return them in order.
#[async_trait]
pub trait LogitModel: Model {
    /// Gives the probability of each choice's first token.
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error>;

    /// Gives the probability of each choice, read as its query says.
    ///
    /// By default a choice is taken to be one token, so that [`Self::score_into`] gives either readout, and a
    /// temperature other than 1 is refused.
    async fn read_into(&self, queries: &[ReadoutQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        if queries.iter().any(|query| !query.temperature.is_one()) {
            return Err(self.identity().lacks("the probabilities of choices at a temperature other than 1"));
        }
        let plain = |ReadoutQuery { messages, choices, seed, .. }| ChoiceQuery { messages, choices, seed };
        self.score_into(&queries.iter().cloned().map(plain).collect::<Vec<_>>(), sink).await
    }

    /// Whether the model gives distributions over whole answers, and draws from them.
    fn has_distributions(&self) -> bool {
        false
    }

    /// Whether those distributions and draws follow [`AnswerQuery::temperature`]. If not, it must be 1.
    fn tempers_distributions(&self) -> bool {
        false
    }

    /// Gives the distribution over each query's whole answers.
    async fn distribution_into(
        &self,
        _queries: &[AnswerQuery],
        _sink: &Sink<'_, AnswerDistribution>,
    ) -> Result<(), Error> {
        Err(self.identity().lacks("a distribution over whole answers"))
    }

    /// Draws one of each query's answers, and gives its position among them.
    ///
    /// A draw that is none of the answers is repeated a bounded number of times, and then fails.
    async fn draw_into(&self, _queries: &[DrawQuery], _sink: &Sink<'_, usize>) -> Result<(), Error> {
        Err(self.identity().lacks("a draw from a distribution over whole answers"))
    }

    /// [`Self::score_into`], in the order of the queries.
    async fn score(&self, queries: &[ChoiceQuery]) -> Result<Vec<Outcome<Vec<Probability>>>, Error> {
        let slots = Slots::new(queries.len());
        self.score_into(queries, &|block| slots.fill(block)).await?;
        slots.finish()
    }

    /// [`Self::read_into`], in the order of the queries.
    async fn read(&self, queries: &[ReadoutQuery]) -> Result<Vec<Outcome<Vec<Probability>>>, Error> {
        let slots = Slots::new(queries.len());
        self.read_into(queries, &|block| slots.fill(block)).await?;
        slots.finish()
    }

    /// [`Self::distribution_into`], in the order of the queries.
    async fn distribution(&self, queries: &[AnswerQuery]) -> Result<Vec<Outcome<AnswerDistribution>>, Error> {
        let slots = Slots::new(queries.len());
        self.distribution_into(queries, &|block| slots.fill(block)).await?;
        slots.finish()
    }

    /// [`Self::draw_into`], in the order of the queries.
    async fn draw(&self, queries: &[DrawQuery]) -> Result<Vec<Outcome<usize>>, Error> {
        let slots = Slots::new(queries.len());
        self.draw_into(queries, &|block| slots.fill(block)).await?;
        slots.finish()
    }
}

/// A model that writes replies.
#[async_trait]
pub trait ChatModel: Model {
    /// Writes a reply to each query.
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error>;

    /// [`Self::chat_into`], in the order of the queries.
    async fn chat(&self, queries: &[ChatQuery]) -> Result<Vec<Outcome<Reply>>, Error> {
        let slots = Slots::new(queries.len());
        self.chat_into(queries, &|block| slots.fill(block)).await?;
        slots.finish()
    }
}

/// A model with both traits, for use as `Arc<dyn LanguageModel>`.
pub trait LanguageModel: LogitModel + ChatModel {}

impl<M: LogitModel + ChatModel + ?Sized> LanguageModel for M {}

/// Puts outcomes back in the order of their queries.
struct Slots<T>(Mutex<Vec<Option<Outcome<T>>>>);

impl<T> Slots<T> {
    fn new(queries: usize) -> Self {
        Self(Mutex::new((0..queries).map(|_| None).collect()))
    }

    fn fill(&self, block: Vec<(usize, Outcome<T>)>) -> Result<(), Error> {
        let mut slots = crate::lock(&self.0);
        for (index, outcome) in block {
            *slots.get_mut(index).ok_or_else(|| Error::unasked(index))? = Some(outcome);
        }
        Ok(())
    }

    fn finish(self) -> Result<Vec<Outcome<T>>, Error> {
        let slots = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        slots.into_iter().enumerate().map(|(index, slot)| slot.ok_or(Error::Unanswered { index })).collect()
    }
}
