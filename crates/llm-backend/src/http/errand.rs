//! One call's requests, each charged for and sent again until it is answered.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use study_stats::Seed;

use super::client::Client;
use super::completion::{self, Completion, no_logprobs};
use super::dialect::Server;
use super::fault::{Fault, LATE};
use super::form::{Form, Remedy};
use super::gate::Slot;
use super::request::Ask;
use super::top::Top;
use super::{HttpError, Limits, ollama};
use crate::stack::Bill;
use crate::stack::source::{Answer, Call, Query};
use crate::{ChatQuery, Error, Failure, FailureKind, Outcome, Reply, Responder, Usage, estimate_tokens, lock};

/// The retries after which a server that has never shown log-probabilities is taken to have none.
pub(super) const RETRIES_FOR_LOGPROBS: u16 = 2;
/// Rate limits last longer than other faults.
const OVERLOAD_PATIENCE: u32 = 4;
const STARVED: &str = "the token limit came before any answer; a model that must reason needs --reasoning-tokens";

impl Limits {
    /// A server that asks for a longer wait stops the run instead.
    pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(300);

    pub(super) fn backoff(self, retry: u16) -> Duration {
        self.first_wait.min(Self::LONGEST_WAIT) * (1 << retry.min(6))
    }
}

/// Why a call ends with no answer.
pub(super) enum Halt {
    Failed(Failure),
    /// Another call has stopped the batch.
    Stopped,
    Fatal(Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<HttpError> for Halt {
    fn from(error: HttpError) -> Self {
        Self::Fatal(error.into())
    }
}

pub(super) struct Errand<'a> {
    client: &'a Client,
    index: usize,
    query: Query<'a>,
    stopped: &'a AtomicBool,
    /// Kept from one request to the next, so that the server still has the prompt in its cache.
    slot: Option<Slot<'a>>,
    answers_before: u64,
    usage: Usage,
    responder: Option<Responder>,
}

impl<'a> Errand<'a> {
    pub(super) fn new(client: &'a Client, index: usize, query: Query<'a>, stopped: &'a AtomicBool) -> Self {
        let answers_before = lock(&client.learnt).answers;
        Self { client, index, query, stopped, slot: None, answers_before, usage: Usage::default(), responder: None }
    }

    pub(super) fn finish(self, outcome: Outcome<Answer>) -> (Call, Option<Slot<'a>>) {
        (Call { outcome, usage: self.usage, responder: self.responder }, self.slot)
    }

    pub(super) async fn reply(&mut self, chat: &ChatQuery) -> Result<Reply, Halt> {
        let learnt = &self.client.learnt;
        let read = |response: Result<(Completion, Usage), Fault>, _, _| match response
            .and_then(|(completion, usage)| completion.reply(usage))
        {
            Err(Fault::Starved(_)) if lock(learnt).always_starves() => Err(Fault::Fatal(HttpError::Starved)),
            Err(Fault::Starved(raw)) => {
                Err(Fault::Query(Failure { kind: FailureKind::Unreadable, detail: STARVED.into(), raw }))
            }
            reply => reply.inspect(|_| lock(learnt).replied()),
        };
        self.exchange(Ask::Reply(chat), read).await
    }

    /// Each token that the server writes, with its list. There is at least one.
    pub(super) async fn lists(&mut self, ask: Ask<'_>) -> Result<Vec<(String, Top)>, Halt> {
        let Client { learnt, requests, limits, .. } = self.client;
        let read = |response: Result<(Completion, Usage), Fault>, form: Form, retry: u16| {
            let mut learnt = lock(learnt);
            let keyed = response.as_ref().is_ok_and(|(completion, _)| completion.has_keyed_lists());
            if keyed && !form.counts_logprobs {
                learnt.forms[1].counts_logprobs = true;
                return Err(Fault::Again);
            }
            let failure = match response.and_then(|(completion, _)| completion.steps()) {
                Ok(mut steps) => {
                    learnt.has_logprobs = Some(true);
                    if keyed || requests.dialect.server == Server::Sglang {
                        steps.iter_mut().for_each(|(_, top)| top.allow_for_overwriting(requests.list_length(form)));
                    }
                    return Ok(steps);
                }
                Err(Fault::Starved(raw)) => {
                    let detail = "the model reasons first, so its first token is not its answer".into();
                    Failure { kind: FailureKind::NoLogprobs, detail, raw }
                }
                Err(Fault::Query(failure)) if failure.kind == FailureKind::NoLogprobs => failure,
                Err(fault) => return Err(fault),
            };
            // One provider behind a router may drop them, so a single response without them proves nothing.
            if learnt.has_logprobs == Some(true) || retry < limits.retries.min(RETRIES_FOR_LOGPROBS) {
                return Err(Fault::Passing(failure.detail));
            }
            learnt.has_logprobs = Some(false);
            Err(Fault::Query(failure))
        };
        self.exchange(ask, read).await
    }

    /// Sends a request until `read`, which is also told its form and its number of retries, accepts the response.
    async fn exchange<T>(
        &mut self,
        ask: Ask<'_>,
        read: impl Fn(Result<(Completion, Usage), Fault>, Form, u16) -> Result<T, Fault>,
    ) -> Result<T, Halt> {
        let Client { learnt, requests, gate, .. } = self.client;
        let wants_lists = matches!(ask, Ask::Lists { .. });
        let (mut retry, mut scouting) = (0, None);
        loop {
            if self.slot.is_none() {
                self.slot = Some(gate.enter().await);
            }
            if self.stopped.load(Ordering::Relaxed) {
                return Err(Halt::Stopped);
            } else if wants_lists && lock(learnt).has_logprobs == Some(false) {
                return Err(no_logprobs().into());
            }
            let form = lock(learnt).forms[usize::from(wants_lists)];
            let outcome = match read(self.send(ask, form, retry).await?, form, retry) {
                Ok(answer) => Ok(answer),
                Err(Fault::Query(failure)) => Err(failure.into()),
                Err(Fault::Again) => continue,
                Err(Fault::Field(detail)) => {
                    let turn = if let Some(turn) = scouting.take() { turn } else { self.client.scout.lock().await };
                    let mut learnt = lock(learnt);
                    if learnt.forms[usize::from(wants_lists)] == form {
                        scouting = Some(turn);
                        match form.after(&detail, |form| requests.body(ask, form)) {
                            Remedy::Try(next) => learnt.forms[usize::from(wants_lists)] = next,
                            Remedy::Sample => learnt.has_logprobs = Some(false),
                            Remedy::None => {
                                let fix =
                                    "leave out the field that it names with --omit, or change it with --extra-body";
                                return Err(HttpError::Rejected { detail, fix }.into());
                            }
                        }
                    }
                    continue;
                }
                Err(fault) => {
                    scouting = None;
                    let wait = self.wait_after(fault, retry)?;
                    self.slot = None;
                    tokio::time::sleep(wait).await;
                    retry += 1;
                    continue;
                }
            };
            if !matches!(&outcome, Err(Halt::Failed(Failure { kind: FailureKind::Call, .. }))) {
                lock(learnt).answered();
                self.slot.iter().for_each(Slot::answered);
            }
            return outcome;
        }
    }

    async fn send(&mut self, ask: Ask<'_>, form: Form, retry: u16) -> Result<Result<(Completion, Usage), Fault>, Halt> {
        let Client { transport, requests, meter, prices, .. } = self.client;
        let ceiling =
            prices.map(|prices| prices.of(estimate_tokens(ask.messages()) as u64, requests.length(ask).into()));
        let tab = meter.open(self.query, ceiling).map_err(|error| Halt::Fatal(error.into()))?;
        let body = requests.body(ask, form);
        let sent = if requests.dialect.is_native {
            ollama::complete(transport, body, retry).await
        } else {
            transport.complete(&body).await
        };
        let usage = completion::usage(&sent.usage, *prices);
        self.usage.add(usage);
        let completion = sent.response.and_then(|body| Completion::new(body, requests.echoed(ask)));
        tab.settle(match usage.cost {
            Some(cost) => Bill::Known(cost),
            None if sent.was_turned_away => Bill::Nothing,
            None if completion.is_ok() => Bill::Unstated,
            None => Bill::Lost,
        });
        self.responder = completion.as_ref().ok().map(Completion::responder).or(self.responder.take());
        Ok(completion.map(|completion| (completion, usage)))
    }

    /// How long to wait before trying again, unless the call or the run should end.
    fn wait_after(&self, fault: Fault, retry: u16) -> Result<Duration, Halt> {
        let Client { learnt, limits, transport, .. } = self.client;
        let last = retry >= limits.retries;
        // Spread out, so that calls which failed together do not return together.
        let spread = 0.5 + Seed::new(self.index as u64).index(retry.into()).uniform() / 2.0;
        let backoff = limits.backoff(retry).mul_f64(spread);
        let narrow = |wait| self.slot.iter().for_each(|slot| slot.overloaded(wait));
        let (detail, wait) = match fault {
            Fault::Fatal(error) => return Err(error.into()),
            Fault::Unreachable(detail) if last => return Err(transport.unreachable(detail).into()),
            Fault::Overloaded { detail, wait: Some(wait) } if wait > Limits::LONGEST_WAIT => {
                return Err(HttpError::Down(format!("{detail}; it asks for a wait of {} s", wait.as_secs())).into());
            }
            Fault::Overloaded { detail, wait } => {
                narrow(wait);
                (detail, Some(wait.map_or(backoff * OVERLOAD_PATIENCE, |wait| wait.max(backoff))))
            }
            Fault::Late if lock(learnt).has_hung(self.index, limits.timeout) => {
                return Err(HttpError::Down(LATE.into()).into());
            }
            Fault::Late => {
                narrow(None);
                (LATE.into(), Some(backoff))
            }
            Fault::Passing(detail) | Fault::Unreachable(detail) => (detail, Some(backoff)),
            Fault::Rejected(detail) | Fault::Field(detail) => (detail, None),
            Fault::Query(failure) => return Err(failure.into()),
            Fault::Starved(_) | Fault::Again => (STARVED.into(), None),
        };
        match wait.filter(|_| !last) {
            Some(wait) => Ok(wait),
            None if lock(learnt).is_down(self.answers_before) => Err(HttpError::Down(detail).into()),
            None => Err(Failure::new(FailureKind::Call, detail).into()),
        }
    }
}
