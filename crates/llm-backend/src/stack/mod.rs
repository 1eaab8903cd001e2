//! Wrappers that add a budget, a store, progress or sampling to any model, and implement the same traits.

mod abilities;
mod alias;
mod budget;
mod dry_run;
mod meter;
mod plain;
mod progress;
mod sampling;
pub(crate) mod source;

use std::sync::Arc;

use async_trait::async_trait;

pub(crate) use abilities::Abilities;
pub use budget::{Budget, BudgetError};
pub use dry_run::{DryRun, Plan, estimate_tokens};
#[cfg(feature = "http")]
pub(crate) use meter::Bill;
pub(crate) use meter::Meter;
pub use progress::Progress;
#[cfg(feature = "http")]
pub(crate) use sampling::SAMPLED_TOKENS;
pub use source::Responder;
use source::{Call, QueryKind, Source};

use crate::{
    AnswerDistribution, AnswerQuery, ChatModel, ChatQuery, ChoiceQuery, DrawQuery, Error, Identity, LanguageModel,
    LogitModel, Model, Probability, ReadoutQuery, Reply, Sink,
};

/// A model under any number of wrappers. Each `with_` method adds one on top.
///
/// The usual order is budget, progress, store, transcript, sampling. Stored answers then cost nothing, and each
/// sampled reply is stored and counted on its own.
///
/// ```
/// use std::sync::Arc;
/// use llm_backend::{Budget, LanguageModel, ModelStack};
///
/// fn at_most_500_calls(model: Arc<dyn LanguageModel>) -> Arc<dyn LanguageModel> {
///     Arc::new(ModelStack::new(model).with_budget(Arc::new(Budget::calls(500))))
/// }
/// ```
pub struct ModelStack {
    identity: Identity,
    abilities: Abilities,
    /// Whether the answers are a dry run's placeholders.
    pub(crate) is_dry_run: bool,
    /// What the model at the bottom reports its costs to.
    meter: Arc<Meter>,
    top: Box<dyn Source>,
}

impl ModelStack {
    /// A stack with no wrappers yet.
    pub fn new(model: Arc<dyn LanguageModel>) -> Self {
        Self::plain(model.clone(), Some(model))
    }

    /// A stack on a model that writes no replies, and refuses to when asked.
    pub fn of_logits(model: Arc<dyn LogitModel>) -> Self {
        Self::plain(model, None)
    }

    fn plain(model: Arc<dyn LogitModel>, writer: Option<Arc<dyn ChatModel>>) -> Self {
        let (identity, abilities) = (model.identity().clone(), Abilities::of(model.as_ref()));
        Self::from_source(identity, abilities, |meter| plain::Plain { model, writer, meter })
    }

    pub(crate) fn from_source<S: Source + 'static>(
        identity: Identity,
        abilities: Abilities,
        source: impl FnOnce(Arc<Meter>) -> S,
    ) -> Self {
        let meter = Arc::<Meter>::default();
        Self { identity, abilities, is_dry_run: false, top: Box::new(source(meter.clone())), meter }
    }

    pub(crate) fn wrap<S: Source + 'static>(self, layer: impl FnOnce(Box<dyn Source>) -> S) -> Self {
        Self { top: Box::new(layer(self.top)), ..self }
    }

    async fn ask<Q: QueryKind>(&self, queries: &[Q], sink: &Sink<'_, Q::Answer>) -> Result<(), Error> {
        let typed = |(index, call): (usize, Call)| match call.outcome {
            Ok(answer) => Ok((index, Ok(Q::pick_answer(answer).ok_or(Error::Unanswered { index })?))),
            Err(failure) => Ok((index, Err(failure))),
        };
        let queries: Vec<_> = queries.iter().map(Q::erase).collect();
        for (index, &query) in queries.iter().enumerate() {
            self.abilities.check(&self.identity, index, query)?;
        }
        self.top.ask(&queries, &|block| sink(block.into_iter().map(typed).collect::<Result<_, Error>>()?)).await
    }
}

impl Model for ModelStack {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn continues_replies(&self) -> bool {
        self.abilities.continues_replies
    }
}

#[async_trait]
impl LogitModel for ModelStack {
    async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        self.read_into(&queries.iter().map(ReadoutQuery::from).collect::<Vec<_>>(), sink).await
    }

    async fn read_into(&self, queries: &[ReadoutQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        self.ask(queries, sink).await
    }

    fn has_distributions(&self) -> bool {
        self.abilities.has_distributions
    }

    fn tempers_distributions(&self) -> bool {
        self.abilities.tempers_distributions
    }

    async fn distribution_into(
        &self,
        queries: &[AnswerQuery],
        sink: &Sink<'_, AnswerDistribution>,
    ) -> Result<(), Error> {
        self.ask(queries, sink).await
    }

    async fn draw_into(&self, queries: &[DrawQuery], sink: &Sink<'_, usize>) -> Result<(), Error> {
        self.ask(queries, sink).await
    }
}

#[async_trait]
impl ChatModel for ModelStack {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error> {
        self.ask(queries, sink).await
    }
}
