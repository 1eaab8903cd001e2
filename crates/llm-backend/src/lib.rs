//! Language models behind two batch traits: [`LogitModel`] reads probabilities and [`ChatModel`] writes text.
//!
//! Without features this crate is only traits and types. `local` adds an in-process engine, `http` a client for
//! OpenAI-compatible servers, `store` a response store that wraps any model, and `prompts` personas and templates.
//!
//! In every kind of query, a final assistant message is the [`opening`] of the reply, which the model continues.
//!
//! ```
//! use llm_backend::{ChoiceQuery, Error, Identity, LogitModel, Message, Model, Probability, Sink, async_trait};
//!
//! /// Gives every choice the same probability.
//! struct Indifferent(Identity);
//!
//! impl Model for Indifferent {
//!     fn identity(&self) -> &Identity {
//!         &self.0
//!     }
//! }
//!
//! #[async_trait]
//! impl LogitModel for Indifferent {
//!     async fn score_into(&self, queries: &[ChoiceQuery], sink: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
//!         let share = |query: &ChoiceQuery| Probability::Exact { logprob: -(query.choices.len() as f64).ln() };
//!         sink(queries.iter().map(|query| Ok(vec![share(query); query.choices.len()])).enumerate().collect())
//!     }
//! }
//!
//! let model = Indifferent(Identity::named("indifferent"));
//! let query = ChoiceQuery { messages: vec![Message::user("Tea?")], choices: vec!["YES".into(), "NO".into()], seed: 0 };
//! let outcomes = pollster::block_on(model.score(&[query]))?;
//! assert_eq!(outcomes[0].as_ref().unwrap()[0], Probability::Exact { logprob: 0.5_f64.ln() });
//! # Ok::<(), Error>(())
//! ```

mod answer;
mod answering;
mod error;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "local")]
pub mod local;
mod model;
#[cfg(feature = "prompts")]
pub mod prompts;
mod query;
pub mod rating;
#[cfg_attr(not(feature = "http"), allow(dead_code, reason = "only the client hears keys repeated"))]
mod secrets;
mod stack;
#[cfg(feature = "store")]
pub mod store;
#[cfg(any(feature = "http", feature = "local"))]
mod verdict;

pub use answer::{AnswerDistribution, Failure, FailureKind, Outcome, Probability, Reply, Usage};
pub use answering::Replies;
pub use async_trait::async_trait;
pub use error::Error;
pub use model::{ChatModel, Identity, LanguageModel, LogitModel, Model, Sink};
pub use query::{
    AnswerQuery, ChatQuery, ChoiceQuery, DrawQuery, InvalidTemperature, Message, Readout, ReadoutQuery, Role,
    Temperature, opening,
};
pub use secrets::without_keys;
pub use stack::{Budget, BudgetError, DryRun, ModelStack, Plan, Progress, Responder, estimate_tokens};

/// Locks a mutex even if a thread panicked with it: none here guards data that a panic leaves half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
