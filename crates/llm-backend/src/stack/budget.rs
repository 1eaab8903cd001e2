//! Stops a run at a number of calls or a sum of money.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::source::{Call, Deliver, Query, Source};
use super::{ModelStack, estimate_tokens};
use crate::{Error, lock};

/// How much larger each wave of calls may be than the last, while their price is being learnt.
const WAVE_GROWTH: usize = 8;

/// Limits that any number of models can share.
#[derive(Debug, Default)]
pub struct Budget {
    max_calls: Option<u64>,
    max_cost: Option<f64>,
    spent: Mutex<Spent>,
}

#[derive(Debug, Default)]
struct Spent {
    calls: u64,
    cost: f64,
}

/// Why a [`Budget`] stopped a run, or cannot be set.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum BudgetError {
    /// Every allowed call has been made.
    #[error("stopped at the limit of {0} calls; run the same command to go on, or raise --max-calls")]
    Calls(u64),
    /// The next call would pass the limit.
    #[error("stopped after ${spent:.4}, at the limit of ${limit}; run the same command to go on, or raise --max-cost")]
    Cost {
        /// US dollars so far.
        spent: f64,
        /// US dollars allowed.
        limit: f64,
    },
    /// There is a limit on cost, but the cost is not known.
    #[error("the server does not say what calls cost, so --max-cost needs --price-in and --price-out")]
    CostUnknown,
    /// The limit is negative or not a number.
    #[error("--max-cost must be a number of US dollars, zero or more, not {0}")]
    InvalidCost(f64),
}

impl Budget {
    /// Limits on calls and on US dollars. A call that is retried counts once, and all its attempts are paid for.
    pub fn new(max_calls: Option<u64>, max_cost: Option<f64>) -> Result<Self, BudgetError> {
        match max_cost {
            Some(cost) if !(0.0..f64::INFINITY).contains(&cost) => Err(BudgetError::InvalidCost(cost)),
            _ => Ok(Self { max_calls, max_cost, ..Self::default() }),
        }
    }

    /// A limit on calls alone.
    pub fn calls(max_calls: u64) -> Self {
        Self { max_calls: Some(max_calls), ..Self::default() }
    }

    /// Claims the first of the `wanted` calls. A price shows only after the call, so under a limit on cost the calls go
    /// in waves, each expected to take at most half of what is left.
    fn claim(&self, wanted: &[Query<'_>], last: Wave, token_price: f64) -> Result<usize, BudgetError> {
        let mut spent = lock(&self.spent);
        let mut calls = wanted.len();
        if let Some(limit) = self.max_cost {
            let left = limit - spent.cost;
            let price = |&query| token_price * most_tokens(query);
            if left <= 0.0 || left < wanted.first().map_or(0.0, price) {
                return Err(BudgetError::Cost { spent: spent.cost, limit });
            }
            let mut expected = 0.0;
            let affordable = wanted.iter().take(last.calls.saturating_mul(WAVE_GROWTH)).take_while(|query| {
                expected += price(query);
                expected <= left / 2.0
            });
            calls = affordable.count().max(1);
        }
        if let Some(limit) = self.max_calls {
            calls = calls.min(usize::try_from(limit - spent.calls).unwrap_or(usize::MAX));
            if calls == 0 {
                return Err(BudgetError::Calls(limit));
            }
        }
        spent.calls += calls as u64;
        Ok(calls)
    }
}

/// What a call's price is taken to grow with.
fn most_tokens(query: Query<'_>) -> f64 {
    let written = if let Query::Chat(chat) = query { chat.max_tokens } else { 0 };
    estimate_tokens(query.messages()) as f64 + f64::from(written.max(1))
}

/// What the calls of a batch have shown so far.
#[derive(Clone, Copy, Default)]
struct Wave {
    /// The answers of known cost in the latest wave.
    calls: usize,
    unpriced: bool,
}

impl ModelStack {
    /// Makes the calls that `budget` allows, and then stops with [`Error::Budget`].
    #[must_use]
    pub fn with_budget(self, budget: Arc<Budget>) -> Self {
        self.wrap(|below| Budgeted { below, budget, token_price: Mutex::default() })
    }
}

struct Budgeted {
    below: Box<dyn Source>,
    budget: Arc<Budget>,
    /// The most that any call to this model has cost, for each of its [`most_tokens`].
    token_price: Mutex<f64>,
}

#[async_trait]
impl Source for Budgeted {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let wave = Mutex::new(Wave::default());
        let charged = |block: Vec<(usize, Call)>| {
            for (index, call) in &block {
                let mut wave = lock(&wave);
                if let Some(cost) = call.usage.cost {
                    lock(&self.budget.spent).cost += cost;
                    let mut token_price = lock(&self.token_price);
                    *token_price = token_price.max(cost / most_tokens(queries[*index]));
                    wave.calls += 1;
                } else {
                    wave.unpriced |= call.outcome.is_ok();
                }
            }
            deliver(block)
        };
        let mut asked = 0;
        while asked < queries.len() {
            let token_price = *lock(&self.token_price);
            let calls = self.budget.claim(&queries[asked..], *lock(&wave), token_price)?;
            lock(&wave).calls = 0;
            let positions: Vec<_> = (asked..asked + calls).collect();
            self.below.ask_some(queries, &positions, &charged).await?;
            if self.budget.max_cost.is_some() && lock(&wave).unpriced {
                return Err(BudgetError::CostUnknown.into());
            }
            asked += calls;
        }
        Ok(())
    }
}
