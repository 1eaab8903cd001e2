//! Sampled replies, asked for again while they are unreadable.

use std::fmt::Display;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use study_stats::Seed;

use crate::{ChatModel, ChatQuery, Error, Failure, FailureKind, Message, Outcome, Reply};

/// How replies are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// 1 is the model's own distribution. It applies to exact readouts too, token by token.
    pub temperature: f64,
    /// The longest reply, in tokens. A model that reasons first needs many more than the default.
    pub max_tokens: u32,
    /// How many replies to try before a query counts as failed.
    pub attempts: NonZeroU32,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { temperature: 1.0, max_tokens: 32, attempts: const { NonZeroU32::new(6).unwrap() } }
    }
}

impl Sampling {
    /// The query for one reply to `messages`.
    pub fn query(&self, messages: &[Message], seed: u64) -> ChatQuery {
        ChatQuery { messages: messages.to_vec(), max_tokens: self.max_tokens, temperature: self.temperature, seed }
    }
}

/// What was read from a reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Read<T> {
    /// The reading.
    pub value: T,
    /// The reply as written.
    pub raw: String,
    /// The replies that it took to get a readable one.
    pub attempts: u32,
}

/// Reads a reply to each query, asking again with a fresh seed while `read` rejects it.
///
/// A query that is still unreadable after `attempts` replies fails, with the last of them kept. A failed call or a
/// refusal is not repeated.
pub async fn read_replies<M, T, E>(
    model: &M,
    queries: &[ChatQuery],
    attempts: NonZeroU32,
    read: impl Fn(&Reply) -> Result<T, E>,
) -> Result<Vec<Outcome<Read<T>>>, Error>
where
    M: ChatModel + ?Sized,
    E: Display,
{
    let judge = |outcome: Outcome<Reply>, attempts: u32| {
        let reply = outcome?;
        match read(&reply) {
            Ok(value) => Ok(Read { value, raw: reply.text, attempts }),
            Err(why) => Err(Failure { kind: FailureKind::Unreadable, detail: why.to_string(), raw: Some(reply.text) }),
        }
    };
    let mut outcomes: Vec<_> = model.chat(queries).await?.into_iter().map(|outcome| judge(outcome, 1)).collect();
    for attempt in 2..=attempts.get() {
        let unreadable = |&index: &usize| matches!(outcomes[index], Err(Failure { kind: FailureKind::Unreadable, .. }));
        let pending: Vec<usize> = (0..queries.len()).filter(unreadable).collect();
        if pending.is_empty() {
            break;
        }
        let again = |&index: &usize| {
            let seed = Seed::new(queries[index].seed).child("ask again").index(attempt.into()).value();
            ChatQuery { seed, ..queries[index].clone() }
        };
        let replies = model.chat(&pending.iter().map(again).collect::<Vec<_>>()).await?;
        for (index, outcome) in pending.into_iter().zip(replies) {
            outcomes[index] = judge(outcome, attempt);
        }
    }
    Ok(outcomes)
}
