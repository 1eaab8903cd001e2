//! Bounds the requests in flight: the bound halves when the server is overloaded, and creeps back as it answers.

use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::lock;

/// The most answers that it takes to win back one slot.
const ANSWERS_PER_SLOT: usize = 8;

pub(super) struct Gate {
    slots: Semaphore,
    widest: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    width: usize,
    /// Slots in use that close when their requests end.
    closing: usize,
    answers: usize,
    /// Counts the narrowings, so that one burst of refusals narrows the gate once.
    epoch: u64,
    refused_last: bool,
    shut_until: Option<Instant>,
}

/// The right to have one request in flight.
pub(super) struct Slot<'a> {
    gate: &'a Gate,
    permit: Option<SemaphorePermit<'a>>,
    epoch: u64,
}

impl Gate {
    pub(super) fn new(widest: usize) -> Self {
        Self { slots: Semaphore::new(widest), widest, state: Mutex::new(State { width: widest, ..State::default() }) }
    }

    pub(super) async fn enter(&self) -> Slot<'_> {
        let mut slot = Slot { gate: self, permit: self.slots.acquire().await.ok(), epoch: 0 };
        while let Some(until) = self.shut_until() {
            tokio::time::sleep_until(until).await;
        }
        slot.epoch = lock(&self.state).epoch;
        slot
    }

    fn shut_until(&self) -> Option<Instant> {
        lock(&self.state).shut_until.filter(|&until| until > Instant::now())
    }
}

impl Slot<'_> {
    pub(super) fn answered(&self) {
        let mut state = lock(&self.gate.state);
        state.refused_last = false;
        state.answers += 1;
        if state.width < self.gate.widest && state.answers >= state.width.min(ANSWERS_PER_SLOT) {
            state.answers = 0;
            state.width += 1;
            match state.closing.checked_sub(1) {
                Some(closing) => state.closing = closing,
                None => self.gate.slots.add_permits(1),
            }
        }
    }

    /// One refusal delays only its own call. A second in a row holds back every call for the wait that it asks.
    pub(super) fn overloaded(&self, wait: Option<Duration>) {
        let mut state = lock(&self.gate.state);
        if std::mem::replace(&mut state.refused_last, true) {
            state.shut_until = state.shut_until.max(wait.map(|wait| Instant::now() + wait));
        }
        if self.epoch == state.epoch {
            let lost = state.width / 2;
            state.epoch += 1;
            state.answers = 0;
            state.width -= lost;
            state.closing += lost - self.gate.slots.forget_permits(lost);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.gate.state);
        if state.closing > 0
            && let Some(permit) = self.permit.take()
        {
            state.closing -= 1;
            permit.forget();
        }
    }
}
