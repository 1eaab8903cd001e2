//! Runs a batch against a server: many calls at once, each retried on its own.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use study_stats::Seed;
use tokio::time::{Instant, timeout_at};

use super::completion::{Completion, no_logprobs};
use super::fault::{Fault, LATE};
use super::gate::{Gate, Slot};
use super::request::{Form, Requests};
use super::spelling::Spelling;
use super::transport::Transport;
use super::{HttpError, HttpOptions, Limits, Prices};
use crate::stack::source::{Call, Deliver, Query, QueryKind, Source};
use crate::{Error, Failure, FailureKind, ReadoutQuery, Usage, lock};

/// The calls that must fail, with no answer to any other meanwhile, for the server to count as down.
const FAILURES_WHEN_DOWN: usize = 64;
/// The server has hung if this many calls have missed a deadline, and none was answered for `DEADLINES_WHEN_HUNG`.
const LATE_CALLS_WHEN_HUNG: usize = 8;
const DEADLINES_WHEN_HUNG: u32 = 4;
/// The retries after which a server that has never shown log-probabilities is taken to have none.
const RETRIES_FOR_LOGPROBS: u16 = 2;
/// Rate limits last longer than other faults.
const OVERLOAD_PATIENCE: u32 = 4;
/// After a fatal fault, how long answers that are already paid for have to arrive.
const GRACE: Duration = Duration::from_secs(2);

impl Limits {
    /// A server that asks for a longer wait stops the run instead.
    pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(300);

    pub(super) fn backoff(self, retry: u16) -> Duration {
        self.first_wait.min(Self::LONGEST_WAIT) * (1 << retry.min(6))
    }
}

pub(super) struct Client {
    transport: Transport,
    requests: Requests,
    spelling: Spelling,
    limits: Limits,
    prices: Option<Prices>,
    gate: Gate,
    learnt: Mutex<Learnt>,
}

/// What the calls so far have shown about the server.
#[derive(Default)]
struct Learnt {
    /// The accepted form of requests for choices, and for replies.
    forms: [Form; 2],
    has_logprobs: Option<bool>,
    answers: u64,
    failures_in_a_row: usize,
    /// The calls that have missed a deadline since the last answer, and when the first did.
    late: Option<(HashSet<usize>, Instant)>,
}

/// A finished call. It keeps its slot until it is delivered, so a crash repeats no more calls than there are slots.
type Finished<'a> = (Call, Option<Slot<'a>>);

#[async_trait]
impl Source for Client {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        for (index, &query) in queries.iter().enumerate() {
            self.requests.check(index, query)?;
        }
        for query in queries.iter().filter_map(|&query| ReadoutQuery::pick(query)) {
            for choice in &query.choices {
                self.spelling.learn(&self.transport, choice).await?;
            }
        }
        let stopped = &AtomicBool::new(false);
        // Calls that wait to retry hold no slot, so more are under way than in flight.
        let under_way = (4 * usize::from(self.limits.concurrency.get())).max(FAILURES_WHEN_DOWN);
        let mut blocks = stream::iter((0..queries.len()).take_while(|_| !stopped.load(Ordering::Relaxed)))
            .map(|index| async move { (index, self.call(index, queries[index], stopped).await) })
            .buffer_unordered(under_way)
            .ready_chunks(under_way);

        let mut fatal: Option<(HttpError, Instant)> = None;
        loop {
            let next = match fatal {
                Some((_, deadline)) => timeout_at(deadline, blocks.next()).await.unwrap_or(None),
                None => blocks.next().await,
            };
            let Some(results) = next else { return fatal.map_or(Ok(()), |(error, _)| Err(error.into())) };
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
    pub(super) fn new(transport: Transport, requests: Requests, spelling: Spelling, options: &HttpOptions) -> Self {
        let learnt = Learnt { has_logprobs: requests.omits_logprobs().then_some(false), ..Learnt::default() };
        let (limits, prices) = (options.limits, options.prices);
        let gate = Gate::new(limits.concurrency.get().into());
        Self { transport, requests, spelling, limits, prices, gate, learnt: Mutex::new(learnt) }
    }

    /// Sees one call to its end. It gives `None` if another call has `stopped` the batch.
    async fn call(
        &self,
        index: usize,
        query: Query<'_>,
        stopped: &AtomicBool,
    ) -> Result<Option<Finished<'_>>, HttpError> {
        let stop = |error| {
            stopped.store(true, Ordering::Relaxed);
            Err(error)
        };
        let wants_logprobs = matches!(query, Query::Choices(_));
        let answers_before = lock(&self.learnt).answers;
        let mut call = Call { outcome: Err(no_logprobs()), usage: Usage::default(), responder: None };
        let mut retry = 0;
        loop {
            let slot = self.gate.enter().await;
            if stopped.load(Ordering::Relaxed) {
                return Ok(None);
            }
            if wants_logprobs && lock(&self.learnt).has_logprobs == Some(false) {
                return Ok(Some((Call { outcome: Err(no_logprobs()), ..call }, None)));
            }
            let Err(fault) = self.attempt(query, retry, &mut call).await else {
                slot.answered();
                return Ok(Some((call, Some(slot))));
            };
            let last = retry >= self.limits.retries;
            // Spread out, so that calls which failed together do not return together.
            let spread = 0.5 + Seed::new(index as u64).index(retry.into()).uniform() / 2.0;
            let backoff = self.limits.backoff(retry).mul_f64(spread);
            let (detail, wait) = match fault {
                Fault::Fatal(error) => return stop(error),
                Fault::Unreachable(detail) if last => return stop(self.transport.unreachable(detail)),
                Fault::Overloaded { detail, wait: Some(wait) } if wait > Limits::LONGEST_WAIT => {
                    return stop(HttpError::Down(format!("{detail}; it asks for a wait of {} s", wait.as_secs())));
                }
                Fault::Field { .. } => continue,
                Fault::Overloaded { detail, wait } => {
                    slot.overloaded(wait);
                    (detail, Some(wait.map_or(backoff * OVERLOAD_PATIENCE, |wait| wait.max(backoff))))
                }
                Fault::Late if self.has_hung(index) => return stop(HttpError::Down(LATE.into())),
                Fault::Late => {
                    slot.overloaded(None);
                    (LATE.into(), Some(backoff))
                }
                Fault::Passing(detail) | Fault::Unreachable(detail) => (detail, Some(backoff)),
                Fault::Rejected(detail) => (detail, None),
                Fault::Query(failure) => return Ok(Some((Call { outcome: Err(failure), ..call }, Some(slot)))),
            };
            match wait.filter(|_| !last) {
                Some(wait) => {
                    drop(slot);
                    tokio::time::sleep(wait).await;
                    retry += 1;
                }
                None if self.is_down(answers_before) => return stop(HttpError::Down(detail)),
                None => {
                    return Ok(Some((Call { outcome: Err(Failure::new(FailureKind::Call, detail)), ..call }, None)));
                }
            }
        }
    }

    /// Sends one request and records it in `call`. A rejected field comes back only if another form is left to try.
    async fn attempt(&self, query: Query<'_>, retry: u16, call: &mut Call) -> Result<(), Fault> {
        let wants_logprobs = matches!(query, Query::Choices(_));
        let readout = usize::from(!wants_logprobs);
        let form = lock(&self.learnt).forms[readout];
        let response = self.transport.complete(&self.requests.body(query, form)).await;

        let mut learnt = lock(&self.learnt);
        let completion = match response {
            Err(Fault::Field { detail, maybe_logprobs }) => {
                match form.next() {
                    Some(next) => learnt.forms[readout] = learnt.forms[readout].max(next),
                    None if wants_logprobs && maybe_logprobs => learnt.has_logprobs = Some(false),
                    None => {
                        let fix = "leave out the field that it names with --omit, or change it with --extra-body";
                        return Err(Fault::Fatal(HttpError::Rejected { detail, fix }));
                    }
                }
                return Err(Fault::Field { detail, maybe_logprobs });
            }
            response => Completion(response?),
        };
        let usage = completion.usage(self.prices);
        call.usage.add(usage);
        let outcome = completion.answer(query, &self.spelling, usage)?;
        match &outcome {
            // One provider behind a router may drop them, so a single response without them proves nothing.
            Err(Failure { kind: FailureKind::NoLogprobs, detail, .. }) => {
                if learnt.has_logprobs == Some(true) || retry < self.limits.retries.min(RETRIES_FOR_LOGPROBS) {
                    return Err(Fault::Passing(detail.clone()));
                }
                learnt.has_logprobs = Some(false);
            }
            Ok(_) if wants_logprobs => learnt.has_logprobs = Some(true),
            _ => {}
        }
        learnt.answers += 1;
        learnt.failures_in_a_row = 0;
        learnt.late = None;
        call.outcome = outcome;
        call.responder = Some(completion.responder());
        Ok(())
    }

    /// Counts a missed deadline. Waiting for every call to run out of retries would take hours.
    fn has_hung(&self, index: usize) -> bool {
        let mut learnt = lock(&self.learnt);
        let (calls, since) = learnt.late.get_or_insert_with(|| (HashSet::new(), Instant::now()));
        calls.insert(index);
        calls.len() >= LATE_CALLS_WHEN_HUNG && since.elapsed() / DEADLINES_WHEN_HUNG >= self.limits.timeout
    }

    /// Counts a failed call, which began when the server had given `answers_before` answers.
    fn is_down(&self, answers_before: u64) -> bool {
        let mut learnt = lock(&self.learnt);
        learnt.failures_in_a_row += usize::from(learnt.answers == answers_before);
        learnt.failures_in_a_row >= FAILURES_WHEN_DOWN
    }
}
