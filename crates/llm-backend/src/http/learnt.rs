//! What the calls so far have shown about a server.

use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

use super::form::Form;

/// The calls that must fail, with no answer to any other meanwhile, for the server to count as down.
pub(super) const FAILURES_WHEN_DOWN: usize = 64;
/// The server has hung if this many calls have missed a deadline, and none was answered for `DEADLINES_WHEN_HUNG`.
const LATE_CALLS_WHEN_HUNG: usize = 8;
const DEADLINES_WHEN_HUNG: u32 = 4;
/// The replies in a row that reasoning must use up to stop the run. Each whole reply so far adds one, up to the second.
const STARVED_REPLIES: (u64, u64) = (8, 64);

#[derive(Default)]
pub(super) struct Learnt {
    /// The accepted form of requests for replies, and for lists.
    pub(super) forms: [Form; 2],
    pub(super) has_logprobs: Option<bool>,
    pub(super) answers: u64,
    failures_in_a_row: usize,
    /// The calls that have missed a deadline since the last answer, and when the first did.
    late: Option<(HashSet<usize>, Instant)>,
    whole_replies: u64,
    starved_in_a_row: u64,
}

impl Learnt {
    pub(super) fn new(omits_logprobs: bool) -> Self {
        Self { has_logprobs: omits_logprobs.then_some(false), ..Self::default() }
    }

    pub(super) fn answered(&mut self) {
        self.answers += 1;
        self.failures_in_a_row = 0;
        self.late = None;
    }

    pub(super) fn replied(&mut self) {
        self.whole_replies += 1;
        self.starved_in_a_row = 0;
    }

    /// Counts a reply that reasoning used up.
    pub(super) fn always_starves(&mut self) -> bool {
        self.starved_in_a_row += 1;
        self.starved_in_a_row >= (STARVED_REPLIES.0 + self.whole_replies).min(STARVED_REPLIES.1)
    }

    /// Counts a missed deadline. Waiting for every call to run out of retries would take hours.
    pub(super) fn has_hung(&mut self, index: usize, timeout: Duration) -> bool {
        let (calls, since) = self.late.get_or_insert_with(|| (HashSet::new(), Instant::now()));
        calls.insert(index);
        calls.len() >= LATE_CALLS_WHEN_HUNG && since.elapsed() / DEADLINES_WHEN_HUNG >= timeout
    }

    /// Counts a failed call, which began when the server had given `answers_before` answers.
    pub(super) fn is_down(&mut self, answers_before: u64) -> bool {
        self.failures_in_a_row += usize::from(self.answers == answers_before);
        self.failures_in_a_row >= FAILURES_WHEN_DOWN
    }
}
