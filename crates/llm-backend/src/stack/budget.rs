//! Stops a run at a number of calls or a sum of money.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;

use super::source::{Call, Deliver, Query, Source};
use super::{Meter, ModelStack};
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

    pub(super) fn limits_cost(&self) -> bool {
        self.max_cost.is_some()
    }

    pub(super) fn charge(&self, cost: f64) {
        lock(&self.spent).cost += cost;
    }

    /// The US dollars that are left, unless they are none or fewer than `cost`.
    pub(super) fn room_for(&self, cost: f64) -> Result<f64, BudgetError> {
        let (spent, limit) = (lock(&self.spent).cost, self.max_cost.unwrap_or(f64::INFINITY));
        if spent >= limit || limit - spent < cost { Err(BudgetError::Cost { spent, limit }) } else { Ok(limit - spent) }
    }

    /// Claims the first of the `wanted` calls. A price shows only after the call, so under a limit on cost the calls go
    /// in waves, each expected to take at most half of what is left.
    fn claim(&self, wanted: &[Query<'_>], last_wave: usize, meter: &Meter) -> Result<usize, BudgetError> {
        let mut calls = wanted.len();
        if self.limits_cost() {
            let left = self.room_for(wanted.first().map_or(0.0, |&query| meter.expected(query)))?;
            let mut expected = 0.0;
            let affordable = wanted.iter().take(last_wave.saturating_mul(WAVE_GROWTH)).take_while(|&&query| {
                expected += meter.expected(query);
                expected <= left / 2.0
            });
            calls = affordable.count().max(1);
        }
        let mut spent = lock(&self.spent);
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

impl ModelStack {
    /// Makes the calls that `budget` allows, and then stops with [`Error::Budget`].
    #[must_use]
    pub fn with_budget(self, budget: Arc<Budget>) -> Self {
        let meter = self.meter.clone();
        meter.report_to(budget.clone());
        self.wrap(|below| Budgeted { below, budget, meter })
    }
}

struct Budgeted {
    below: Box<dyn Source>,
    budget: Arc<Budget>,
    meter: Arc<Meter>,
}

#[async_trait]
impl Source for Budgeted {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let priced = AtomicUsize::new(0);
        let counted = |block: Vec<(usize, Call)>| {
            priced.fetch_add(block.iter().filter(|(_, call)| call.usage.cost.is_some()).count(), Ordering::Relaxed);
            deliver(block)
        };
        let mut asked = 0;
        while asked < queries.len() {
            let calls = self.budget.claim(&queries[asked..], priced.swap(0, Ordering::Relaxed), &self.meter)?;
            let positions: Vec<_> = (asked..asked + calls).collect();
            let mut wave = self.below.ask_some(queries, &positions, &counted).await;
            if let Err(Error::Budget(BudgetError::Cost { spent, .. })) = &mut wave {
                // The requests that were in flight have been billed since.
                *spent = lock(&self.budget.spent).cost;
            }
            wave?;
            self.meter.check_priced()?;
            asked += calls;
        }
        Ok(())
    }
}
