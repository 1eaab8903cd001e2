//! Charges each request to the budgets of its model, whatever becomes of it.

use std::sync::{Arc, Mutex};

use super::source::Query;
use super::{Budget, BudgetError, estimate_tokens};
use crate::lock;

/// The requests that may go out under a limit on cost while none has shown a price.
const MOST_UNPRICED: u32 = 12;

/// It sits at the bottom of a stack, since only there can retries be seen.
#[derive(Default)]
pub(crate) struct Meter(Mutex<State>);

#[derive(Default)]
struct State {
    budgets: Vec<Arc<Budget>>,
    /// The most that any request has cost, or could have, for each of its [`most_tokens`].
    token_price: Option<f64>,
    /// What has been charged by estimate, and is charged more whenever the price rises.
    estimated_tokens: f64,
    unpriced_requests: u32,
}

/// What a request turned out to cost.
#[derive(Clone, Copy)]
pub(crate) enum Bill {
    Known(f64),
    /// It was answered with no price.
    Unstated,
    /// It may have been served, though no answer came.
    #[cfg(feature = "http")]
    Lost,
    /// It was turned away.
    #[cfg(feature = "http")]
    Nothing,
}

/// A request in flight. Its expected cost is charged already, and stands unless the bill says otherwise.
pub(crate) struct Tab<'a> {
    meter: &'a Meter,
    tokens: f64,
    charged: f64,
}

/// What a request's price is taken to grow with.
fn most_tokens(query: Query<'_>) -> f64 {
    let written = if let Query::Chat(chat) = query { chat.max_tokens } else { 0 };
    estimate_tokens(query.messages()) as f64 + f64::from(written.max(1))
}

impl Meter {
    pub(super) fn report_to(&self, budget: Arc<Budget>) {
        lock(&self.0).budgets.push(budget);
    }

    pub(super) fn expected(&self, query: Query<'_>) -> f64 {
        lock(&self.0).token_price.unwrap_or(0.0) * most_tokens(query)
    }

    /// Fails if a limit on cost cannot be kept, for want of a price.
    pub(super) fn check_priced(&self) -> Result<(), BudgetError> {
        lock(&self.0).check_priced()
    }

    /// Lets a request go out if every budget has room for it. `ceiling` is the most that it can cost, if that is known.
    #[cfg(feature = "http")]
    pub(crate) fn open(&self, query: Query<'_>, ceiling: Option<f64>) -> Result<Tab<'_>, BudgetError> {
        let (mut state, tokens) = (lock(&self.0), most_tokens(query));
        if let Some(ceiling) = ceiling {
            state.learn(ceiling / tokens);
        }
        state.check_priced()?;
        let charged = state.token_price.unwrap_or(0.0) * tokens;
        state.budgets.iter().try_for_each(|budget| budget.room_for(charged).map(drop))?;
        state.charge(charged);
        Ok(Tab { meter: self, tokens, charged })
    }

    /// Charges a call that has been made.
    pub(super) fn record(&self, query: Query<'_>, cost: Option<f64>) {
        Tab { meter: self, tokens: most_tokens(query), charged: 0.0 }.settle(cost.map_or(Bill::Unstated, Bill::Known));
    }
}

impl Tab<'_> {
    pub(crate) fn settle(self, bill: Bill) {
        let mut state = lock(&self.meter.0);
        let cost = match bill {
            Bill::Known(cost) => {
                state.learn(cost / self.tokens);
                cost
            }
            // A server that leaves one answer unpriced, and has priced none, will not price the next.
            Bill::Unstated => state.estimate(self.tokens, MOST_UNPRICED),
            #[cfg(feature = "http")]
            Bill::Lost => state.estimate(self.tokens, 1),
            #[cfg(feature = "http")]
            Bill::Nothing => 0.0,
        };
        state.charge(cost - self.charged);
    }
}

impl State {
    fn charge(&self, cost: f64) {
        self.budgets.iter().for_each(|budget| budget.charge(cost));
    }

    fn learn(&mut self, token_price: f64) {
        let before = self.token_price.unwrap_or(0.0);
        self.token_price = Some(token_price.max(before));
        self.charge((token_price - before).max(0.0) * self.estimated_tokens);
    }

    fn estimate(&mut self, tokens: f64, requests: u32) -> f64 {
        self.estimated_tokens += tokens;
        self.unpriced_requests = self.unpriced_requests.saturating_add(requests);
        self.token_price.unwrap_or(0.0) * tokens
    }

    fn check_priced(&self) -> Result<(), BudgetError> {
        let is_blind = self.token_price.is_none() && self.unpriced_requests >= MOST_UNPRICED;
        if is_blind && self.budgets.iter().any(|budget| budget.limits_cost()) {
            return Err(BudgetError::CostUnknown);
        }
        Ok(())
    }
}
