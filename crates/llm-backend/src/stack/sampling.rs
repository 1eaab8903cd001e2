//! Measures choices by sampling replies, where a model shows no log-probabilities.

use std::num::NonZeroU32;
use std::sync::Mutex;

use async_trait::async_trait;
use study_stats::Seed;

use super::ModelStack;
use super::source::{Answer, Call, Deliver, Query, Source};
use crate::rating::parse_choice;
use crate::{ChatQuery, Error, Failure, FailureKind, Outcome, Probability, ReadoutQuery, lock};

/// Room for a choice and the punctuation that shows it to be the whole answer.
pub(crate) const SAMPLED_TOKENS: u32 = 16;
/// Bounds the memory that the copies of a large batch take.
const REPLIES_AT_ONCE: usize = 16_384;

impl ModelStack {
    /// Where log-probabilities are not shown or do not settle the choices, counts the choices in `draws` replies instead. The answers are then
    /// [`Probability::Sampled`].
    #[must_use]
    pub fn with_sampling(self, draws: NonZeroU32) -> Self {
        self.wrap(|below| Sampled { below, draws: draws.get() as usize })
    }
}

struct Sampled {
    below: Box<dyn Source>,
    draws: usize,
}

#[async_trait]
impl Source for Sampled {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let hidden = Mutex::new(Vec::new());
        let sorted = |mut block: Vec<(usize, Call)>| {
            block.retain(|(index, call)| match (queries[*index], &call.outcome) {
                (Query::Choices(query), Err(Failure { kind: FailureKind::NoLogprobs, .. })) => {
                    lock(&hidden).push((*index, query));
                    false
                }
                _ => true,
            });
            deliver(block)
        };
        self.below.ask(queries, &sorted).await?;
        let mut hidden = std::mem::take(&mut *lock(&hidden));
        hidden.sort_unstable_by_key(|&(index, _)| index);
        for part in hidden.chunks(REPLIES_AT_ONCE.div_ceil(self.draws)) {
            deliver(self.sample(part).await?)?;
        }
        Ok(())
    }
}

impl Sampled {
    async fn sample(&self, part: &[(usize, &ReadoutQuery)]) -> Result<Vec<(usize, Call)>, Error> {
        let chats: Vec<_> = part.iter().flat_map(|(_, query)| self.chats(query)).collect();
        let queries: Vec<_> = chats.iter().map(Query::Chat).collect();
        let outcomes = Mutex::new(vec![None; chats.len()]);
        let collect = |block: Vec<(usize, Call)>| {
            let mut outcomes = lock(&outcomes);
            for (index, call) in block {
                outcomes[index] = Some(call.outcome);
            }
            Ok(())
        };
        let owners: Vec<_> = part.iter().flat_map(|&(index, _)| std::iter::repeat_n(index, self.draws)).collect();
        self.below.ask(&queries, &collect).await.map_err(|error| error.renumber(&owners))?;
        let outcomes = lock(&outcomes);
        let counted = part.iter().zip(outcomes.chunks(self.draws));
        Ok(counted.map(|(&(index, query), replies)| (index, Call::free(count(&query.choices, replies)))).collect())
    }

    fn chats(&self, query: &ReadoutQuery) -> impl Iterator<Item = ChatQuery> {
        // Prompts that share a seed still get independent draws, as their intervals assume.
        let seed = query.messages.iter().fold(Seed::new(query.seed), |seed, message| seed.child(&message.content));
        (0..self.draws as u64).map(move |draw| ChatQuery {
            messages: query.messages.clone(),
            max_tokens: SAMPLED_TOKENS,
            temperature: query.temperature.value(),
            seed: seed.index(draw).value(),
        })
    }
}

/// A call that did not complete is no draw. A refusal is a draw that gave no choice.
fn count(choices: &[String], replies: &[Option<Outcome<Answer>>]) -> Outcome<Answer> {
    let (mut hits, mut draws) = (vec![0; choices.len()], 0);
    let mut failure = Failure::new(FailureKind::Unreadable, "no sampled reply was one of the choices");
    for outcome in replies.iter().flatten() {
        match outcome {
            Ok(Answer::Chat(reply)) => {
                draws += 1;
                match parse_choice(choices, &reply.text) {
                    Some(choice) => hits[choice] += 1,
                    None => failure.raw = Some(reply.text.clone()),
                }
            }
            Ok(_) => {}
            Err(cause) => {
                draws += u32::from(cause.kind != FailureKind::Call);
                failure = cause.clone();
            }
        }
    }
    if hits.iter().all(|&hits| hits == 0) {
        return Err(failure);
    }
    Ok(Answer::Choices(hits.into_iter().map(|hits| Probability::Sampled { hits, draws }).collect()))
}
