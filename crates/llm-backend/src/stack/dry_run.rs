//! Counts the calls that a study would make, without making them.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde::Serialize;
use study_stats::Seed;

use super::ModelStack;
use super::source::{Answer, Call, Deliver, Query, Source};
use crate::{AnswerDistribution, Error, Message, Probability, Readout, Reply, Usage, lock};

const BYTES_PER_TOKEN: usize = 3;
/// The markers that a chat template puts around a message.
const TOKENS_PER_MESSAGE: usize = 8;
/// The tokens that a local model follows to see whether a reply is a choice.
const TOKENS_PER_CHOICE: u64 = 4;

/// A prompt's length without its tokenizer. It errs on the high side for English prose.
pub fn estimate_tokens(messages: &[Message]) -> usize {
    messages.iter().map(|message| TOKENS_PER_MESSAGE + message.content.len().div_ceil(BYTES_PER_TOKEN)).sum()
}

/// The calls that a study needs if every reply is readable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Plan {
    /// Calls of every kind.
    pub calls: u64,
    /// The calls that read the probabilities of choices.
    pub choice_calls: u64,
    /// The calls that write a reply.
    pub reply_calls: u64,
    /// Tokens read, with every earlier reply taken to be as long as it may be.
    pub prompt_tokens: u64,
    /// The part of them that `choice_calls` read.
    pub choice_prompt_tokens: u64,
    /// Tokens written, at most.
    pub completion_tokens: u64,
    /// Roughly the most tokens that a local model computes, which reads what a batch's prompts share only once.
    pub distinct_tokens: u64,
}

/// The running count of a dry run.
#[derive(Debug, Default)]
pub struct DryRun(Mutex<Plan>);

impl DryRun {
    /// The calls counted so far.
    pub fn plan(&self) -> Plan {
        *lock(&self.0)
    }
}

impl ModelStack {
    /// Replaces the model with one that counts its calls and gives placeholders, so that a study can go on to its
    /// later steps. Results built on them mean nothing: discard them. A store on top is read, but never written.
    #[must_use]
    pub fn into_dry_run(
        self,
        dry_run: Arc<DryRun>,
        prompt_tokens: impl Fn(&[Message]) -> Result<usize, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { is_dry_run: true, ..self.wrap(|_| Placeholders { dry_run, prompt_tokens }) }
    }
}

struct Placeholders<F> {
    dry_run: Arc<DryRun>,
    prompt_tokens: F,
}

#[async_trait]
impl<F: Fn(&[Message]) -> Result<usize, Error> + Send + Sync> Source for Placeholders<F> {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let mut block = Vec::with_capacity(queries.len());
        for ((index, &query), unshared) in queries.iter().enumerate().zip(unshared_shares(queries)) {
            let prompt_tokens = (self.prompt_tokens)(query.messages()).map_err(|error| error.renumber(&[index]))?;
            let mut plan = lock(&self.dry_run.0);
            plan.calls += 1;
            plan.prompt_tokens += prompt_tokens as u64;
            plan.distinct_tokens += (unshared * prompt_tokens as f64) as u64 + tokens_after_prompt(query);
            match query {
                Query::Choices(_) => {
                    plan.choice_calls += 1;
                    plan.choice_prompt_tokens += prompt_tokens as u64;
                    plan.completion_tokens += 1;
                }
                Query::Chat(chat) => {
                    plan.reply_calls += 1;
                    plan.completion_tokens += u64::from(chat.max_tokens);
                }
                Query::Distribution(_) | Query::Draw(_) => {}
            }
            block.push((index, Call::free(Ok(placeholder(query)))));
        }
        deliver(block)
    }
}

/// For each prompt, the share of its text that does not also begin a prompt that sorts before it.
fn unshared_shares(queries: &[Query<'_>]) -> Vec<f64> {
    let text = |query: &Query<'_>| query.messages().iter().map(|message| message.content.as_str()).collect::<String>();
    let mut sorted: Vec<(String, usize)> = queries.iter().map(text).zip(0..).collect();
    sorted.sort_unstable();
    let mut shares = vec![1.0; queries.len()];
    for [(earlier, _), (text, index)] in sorted.array_windows() {
        let shared = earlier.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        shares[*index] = 1.0 - shared as f64 / text.len().max(1) as f64;
    }
    shares
}

/// The tokens that a local model adds to a prompt to read its answer.
fn tokens_after_prompt(query: Query<'_>) -> u64 {
    match query {
        Query::Choices(query) if query.readout == Readout::Reply => TOKENS_PER_CHOICE * query.choices.len() as u64,
        Query::Choices(_) => 0,
        Query::Distribution(query) => query.answers.len() as u64,
        Query::Draw(draw) => draw.query.answers.iter().map(String::len).max().unwrap_or(0) as u64,
        Query::Chat(chat) => chat.max_tokens.into(),
    }
}

/// An answer that every reader accepts. It varies with the seed, so that later prompts differ as real ones would.
fn placeholder(query: Query<'_>) -> Answer {
    let below = |count: usize, seed: u64| (Seed::new(seed).uniform() * count as f64) as usize;
    match query {
        Query::Choices(query) => {
            let count = query.choices.len();
            Answer::Choices(vec![Probability::Exact { logprob: -(count as f64).ln() }; count])
        }
        Query::Distribution(query) => {
            let count = query.answers.len();
            let probabilities = vec![1.0 / count as f64; count];
            Answer::Distribution(AnswerDistribution { probabilities, other: 0.0, pruned: 0.0 })
        }
        Query::Draw(draw) => Answer::Draw(below(draw.query.answers.len(), draw.seed)),
        Query::Chat(chat) => {
            let text = format!("{}\n{}", "word ".repeat(chat.max_tokens as usize), below(101, chat.seed));
            Answer::Chat(Reply { text, cut_off: false, usage: Usage::default() })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ChoiceQuery;

    #[test]
    fn what_prompts_begin_with_alike_counts_once() {
        let query = |text: &str| ChoiceQuery { messages: vec![Message::user(text)], choices: Vec::new(), seed: 0 };
        let queries = ["abcx", "zzzz", "abcd"].map(|text| (&query(text)).into());
        assert_eq!(unshared_shares(&queries.each_ref().map(Query::Choices)), [0.25, 1.0, 1.0]);
    }
}
