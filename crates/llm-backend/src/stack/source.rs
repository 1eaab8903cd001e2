//! The one method that each layer of a stack implements, whichever readout is asked for.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    AnswerDistribution, AnswerQuery, ChatQuery, DrawQuery, Error, Message, Outcome, Probability, ReadoutQuery, Reply,
    Usage,
};

/// A query for any readout. Its JSON is part of the store's format.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Query<'a> {
    Choices(&'a ReadoutQuery),
    Distribution(&'a AnswerQuery),
    Draw(&'a DrawQuery),
    Chat(&'a ChatQuery),
}

impl<'a> Query<'a> {
    pub(crate) fn messages(self) -> &'a [Message] {
        match self {
            Self::Choices(query) => &query.messages,
            Self::Distribution(query) => &query.messages,
            Self::Draw(draw) => &draw.query.messages,
            Self::Chat(query) => &query.messages,
        }
    }
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    Choices(Vec<Probability>),
    Distribution(AnswerDistribution),
    Draw(usize),
    Chat(Reply),
}

/// A kind of query, tied to its kind of answer.
pub(crate) trait QueryKind: Clone + Sync {
    type Answer;

    fn erase(&self) -> Query<'_>;
    fn pick(query: Query<'_>) -> Option<&Self>;
    fn erase_answer(answer: Self::Answer) -> Answer;
    fn pick_answer(answer: Answer) -> Option<Self::Answer>;
}

macro_rules! readouts {
    ($($variant:ident: $query:ty => $answer:ty;)*) => {$(
        impl QueryKind for $query {
            type Answer = $answer;

            fn erase(&self) -> Query<'_> {
                Query::$variant(self)
            }

            fn pick(query: Query<'_>) -> Option<&Self> {
                if let Query::$variant(query) = query { Some(query) } else { None }
            }

            fn erase_answer(answer: $answer) -> Answer {
                Answer::$variant(answer)
            }

            fn pick_answer(answer: Answer) -> Option<$answer> {
                if let Answer::$variant(answer) = answer { Some(answer) } else { None }
            }
        }
    )*};
}

readouts! {
    Choices: ReadoutQuery => Vec<Probability>;
    Distribution: AnswerQuery => AnswerDistribution;
    Draw: DrawQuery => usize;
    Chat: ChatQuery => Reply;
}

/// Who a server says really answered, which may not be who was asked.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Responder {
    /// The server's name for the model that ran.
    pub model: Option<String>,
    /// The provider that a router such as OpenRouter chose.
    pub provider: Option<String>,
    /// The server's mark for its build or configuration.
    pub fingerprint: Option<String>,
}

/// What became of one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub(crate) outcome: Outcome<Answer>,
    /// Covers every attempt.
    pub(crate) usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) responder: Option<Responder>,
}

impl Call {
    /// A call that no one bills.
    pub(crate) fn free(outcome: Outcome<Answer>) -> Self {
        Self { outcome, usage: Usage { cost: Some(0.0), ..Usage::default() }, responder: None }
    }
}

/// Receives finished calls, each with its query's position in the batch.
pub(crate) type Deliver<'a> = dyn Fn(Vec<(usize, Call)>) -> Result<(), Error> + Send + Sync + 'a;

/// A model, or a layer over one.
#[async_trait]
pub(crate) trait Source: Send + Sync {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error>;

    /// Asks only the queries at `positions`. Calls and errors keep their positions in `queries`.
    async fn ask_some(&self, queries: &[Query<'_>], positions: &[usize], deliver: &Deliver<'_>) -> Result<(), Error> {
        if positions.is_empty() {
            return Ok(());
        }
        let some: Vec<_> = positions.iter().map(|&position| queries[position]).collect();
        self.ask(&some, &|block| deliver(renumber(block, positions)?)).await.map_err(|error| error.renumber(positions))
    }
}

/// Moves a block from its positions in part of a batch to those in the whole.
pub(crate) fn renumber<T>(block: Vec<(usize, T)>, positions: &[usize]) -> Result<Vec<(usize, T)>, Error> {
    let moved = |(index, item): (usize, T)| Ok((*positions.get(index).ok_or_else(|| Error::unasked(index))?, item));
    block.into_iter().map(moved).collect()
}
