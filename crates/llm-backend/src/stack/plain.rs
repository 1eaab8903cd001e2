//! Puts any model at the bottom of a stack.

use std::sync::Arc;

use async_trait::async_trait;

use super::Meter;
use super::source::{Answer, Call, Deliver, Query, QueryKind, Source, renumber};
use crate::{ChatModel, Error, Failure, FailureKind, LogitModel, Outcome, Probability};

pub(super) struct Plain {
    pub(super) model: Arc<dyn LogitModel>,
    /// The same model, if it writes replies.
    pub(super) writer: Option<Arc<dyn ChatModel>>,
    pub(super) meter: Arc<Meter>,
}

#[async_trait]
impl Source for Plain {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let deliver = |block: Vec<(usize, Call)>| {
            block.iter().for_each(|(index, call)| self.meter.record(queries[*index], call.usage.cost));
            deliver(block)
        };
        macro_rules! ask_with {
            ($model:expr; $($method:ident),*) => {$(
                let part = Part::of(queries);
                if !part.queries.is_empty() {
                    let asked = $model.$method(&part.queries, &|block| deliver(part.calls(block)?)).await;
                    asked.map_err(|error| error.renumber(&part.positions))?;
                }
            )*};
        }
        ask_with!(self.model; read_into, distribution_into, draw_into);
        ask_with!(self.writer.as_ref().ok_or_else(|| self.model.identity().lacks("a written reply"))?; chat_into);
        Ok(())
    }
}

/// The queries of one readout within a batch.
struct Part<Q> {
    positions: Vec<usize>,
    queries: Vec<Q>,
}

impl<Q: QueryKind> Part<Q> {
    fn of(queries: &[Query<'_>]) -> Self {
        let picked = queries.iter().enumerate().filter_map(|(index, &query)| Some((index, Q::pick(query)?.clone())));
        let (positions, queries) = picked.unzip();
        Self { positions, queries }
    }

    fn calls(&self, block: Vec<(usize, Outcome<Q::Answer>)>) -> Result<Vec<(usize, Call)>, Error> {
        let calls = block.into_iter().map(|(index, outcome)| (index, call(outcome.map(Q::erase_answer))));
        renumber(calls.collect(), &self.positions)
    }
}

fn call(outcome: Outcome<Answer>) -> Call {
    let mut call = Call::free(outcome.and_then(finite));
    if let Ok(Answer::Chat(reply)) = &call.outcome {
        call.usage.add(reply.usage);
    }
    call
}

/// JSON holds only finite numbers. The least of them stands for the logarithm of zero; any other is no measurement.
fn finite(mut answer: Answer) -> Outcome<Answer> {
    let sound = match &mut answer {
        Answer::Choices(choices) => choices.iter_mut().all(|choice| match choice {
            Probability::Exact { logprob } | Probability::AtMost { logprob } => {
                if *logprob == f64::NEG_INFINITY {
                    *logprob = f64::MIN;
                }
                logprob.is_finite()
            }
            Probability::Sampled { .. } => true,
        }),
        Answer::Distribution(spread) => {
            spread.probabilities.iter().chain([&spread.other, &spread.pruned]).all(|p| p.is_finite())
        }
        Answer::Draw(_) | Answer::Chat(_) => true,
    };
    if sound { Ok(answer) } else { Err(Failure::new(FailureKind::Call, "the model's probabilities are not numbers")) }
}
