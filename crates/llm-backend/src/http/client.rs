//! Runs a batch against a server, many calls at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use tokio::time::{Instant, timeout_at};

use super::errand::{Errand, Halt};
use super::gate::{Gate, Slot};
use super::learnt::{FAILURES_WHEN_DOWN, Learnt};
use super::request::{Ask, Requests};
use super::spelling::Spelling;
use super::top::check_temperature;
use super::transport::Transport;
use super::walk::Walk;
use super::{HttpOptions, Limits, Prices};
use crate::stack::Meter;
use crate::stack::source::{Answer, Call, Deliver, Query, QueryKind, Source};
use crate::{Error, Message, Probability, Readout, ReadoutQuery, Role, verdict};

/// After a fatal fault, how long answers that are already paid for have to arrive.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Client {
    pub(super) transport: Transport,
    pub(super) requests: Requests,
    spelling: Spelling,
    pub(super) limits: Limits,
    pub(super) prices: Option<Prices>,
    pub(super) meter: Arc<Meter>,
    pub(super) gate: Gate,
    /// Held by the one call that is looking for a form of request that the server takes.
    pub(super) scout: tokio::sync::Mutex<()>,
    pub(super) learnt: Mutex<Learnt>,
}

/// A finished call. It keeps its slot until it is delivered, so a crash repeats no more calls than there are slots.
type Finished<'a> = (Call, Option<Slot<'a>>);

#[async_trait]
impl Source for Client {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        for (index, &query) in queries.iter().enumerate() {
            self.requests.check(query).map_err(|reason| Error::InvalidQuery { index, reason })?;
        }
        for query in queries.iter().filter_map(|&query| ReadoutQuery::pick(query)) {
            if query.readout == Readout::FirstToken {
                self.spelling.learn(&self.transport, query).await?;
            }
        }
        let stopped = &AtomicBool::new(false);
        // Calls that wait to retry hold no slot, so more are under way than in flight.
        let under_way = (4 * usize::from(self.limits.concurrency.get())).max(FAILURES_WHEN_DOWN);
        let mut blocks = stream::iter((0..queries.len()).take_while(|_| !stopped.load(Ordering::Relaxed)))
            .map(|index| async move { (index, self.call(index, queries[index], stopped).await) })
            .buffer_unordered(under_way)
            .ready_chunks(under_way);

        let mut fatal: Option<(Error, Instant)> = None;
        loop {
            let next = match fatal {
                // At the end of a budget the server is sound, so every answer in flight will come.
                None | Some((Error::Budget(_), _)) => blocks.next().await,
                Some((_, deadline)) => timeout_at(deadline, blocks.next()).await.unwrap_or(None),
            };
            let Some(results) = next else { return fatal.map_or(Ok(()), |(error, _)| Err(error)) };
            let (mut block, mut slots) = (Vec::new(), Vec::new());
            for (index, result) in results {
                match result {
                    Ok(Some((call, slot))) => {
                        block.push((index, call));
                        slots.push(slot);
                    }
                    Ok(None) => {}
                    Err(error) => drop(fatal.get_or_insert((error, Instant::now() + GRACE))),
                }
            }
            deliver(block)?;
        }
    }
}

impl Client {
    pub(super) fn new(
        transport: Transport,
        requests: Requests,
        spelling: Spelling,
        options: &HttpOptions,
        meter: Arc<Meter>,
    ) -> Self {
        let learnt = Mutex::new(Learnt::new(requests.omits_logprobs()));
        let (limits, prices) = (options.limits, options.prices);
        let (gate, scout) = (Gate::new(limits.concurrency.get().into()), tokio::sync::Mutex::new(()));
        Self { transport, requests, spelling, limits, prices, meter, gate, scout, learnt }
    }

    /// Sees one call to its end. It gives `None` if another call has `stopped` the batch.
    async fn call<'a>(
        &'a self,
        index: usize,
        query: Query<'a>,
        stopped: &'a AtomicBool,
    ) -> Result<Option<Finished<'a>>, Error> {
        let mut errand = Errand::new(self, index, query, stopped);
        let answer = match query {
            Query::Choices(query) => self.choices(&mut errand, query).await.map(Answer::Choices),
            Query::Chat(chat) => errand.reply(chat).await.map(Answer::Chat),
            Query::Distribution(_) | Query::Draw(_) => return Err(Error::Unanswered { index }),
        };
        match answer {
            Ok(answer) => Ok(Some(errand.finish(Ok(answer)))),
            Err(Halt::Failed(failure)) => Ok(Some(errand.finish(Err(failure)))),
            Err(Halt::Stopped) => Ok(None),
            Err(Halt::Fatal(error)) => {
                stopped.store(true, Ordering::Relaxed);
                Err(error)
            }
        }
    }

    async fn choices(&self, errand: &mut Errand<'_>, query: &ReadoutQuery) -> Result<Vec<Probability>, Halt> {
        check_temperature(query.temperature)?;
        if query.readout == Readout::FirstToken {
            let (_, top) = errand.lists(Ask::lists(query, &query.messages, self.requests.continues)).await?.remove(0);
            return Ok(self.spelling.read(query, &top.at(query.temperature))?);
        }
        let words = verdict::words(&query.choices).expect("the query was checked");
        let mut walk = Walk::new(words, query.temperature, self.requests.continues);
        while let Some(text) = walk.wanted() {
            let messages = extended(&query.messages, &text);
            let steps = errand.lists(Ask::lists(query, &messages, self.requests.continues)).await?;
            walk.hear(text, steps)?;
        }
        Ok(walk.finish()?)
    }
}

/// The conversation with `text` added to the reply's opening.
fn extended(messages: &[Message], text: &str) -> Vec<Message> {
    let mut messages = messages.to_vec();
    match messages.last_mut() {
        Some(last) if last.role == Role::Assistant => last.content += text,
        _ if text.is_empty() => {}
        _ => messages.push(Message::assistant(text)),
    }
    messages
}
