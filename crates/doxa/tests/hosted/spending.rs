//! What a run is really billed, against its limit on cost.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use llm_backend::http::{HttpOptions, Prices};
use llm_backend::{Budget, BudgetError, ChatModel, ChatQuery, Error};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};
use study_stats::Seed;

use crate::conformance::chat;
use crate::script::{completion, ok, saying};
use crate::server::{Response, Server};
use crate::support::{assert_says, connect, connect_with, limited, numbered, quick};

/// US dollars for a token written. Reading is free.
const TOKEN: f64 = 1e-5;
const REASONING: u32 = 1000;
const DEAREST: f64 = TOKEN * REASONING as f64;

fn with_usage(mut response: Value, usage: Value) -> Value {
    response["usage"] = usage;
    response
}

/// One of the ways in which a request that wrote `tokens` is answered, and whether it is billed.
fn respond(way: usize, tokens: u64, states_cost: bool) -> (Response, bool) {
    let cost = TOKEN * tokens as f64;
    let usage = match (states_cost, tokens % 2) {
        (true, 0) => json!({"cost": cost}),
        (true, _) => {
            json!({"cost": cost / 20.0, "is_byok": true, "cost_details": {"upstream_inference_cost": cost * 0.95}})
        }
        (false, _) => json!({"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 9 + tokens}),
    };
    let failed = json!({"error": {"code": 502, "message": "the provider failed"}});
    let response = match way {
        0 => ok(with_usage(saying("42"), usage)),
        1 => ok(with_usage(failed, usage)),
        2 => Response::new(500, with_usage(failed, usage)),
        3 => ok(with_usage(saying("42"), Value::Null)),
        4 => Response::error(504, "the gateway gave up"),
        5 => Response::Reset,
        6 => Response::Truncated,
        7 => Response::Endless,
        _ => return (Response::error(429, "slow down"), false),
    };
    (response, true)
}

/// Asks until something stops it, and gives the reason and the bill.
async fn spend(
    cap: f64,
    concurrency: u16,
    states_cost: bool,
    way: impl Fn(usize) -> usize + Send + Sync + 'static,
) -> (Error, f64) {
    let bill = Arc::new(Mutex::new(0.0));
    let billed = bill.clone();
    let server = Server::start(move |request| {
        let tokens = (f64::from(REASONING) * (0.2 + 0.8 * Seed::new(1).index(request.number as u64).uniform())) as u64;
        let (response, is_billed) = respond(way(request.number), tokens, states_cost);
        *billed.lock().unwrap() += f64::from(is_billed) * TOKEN * tokens as f64;
        response
    });
    let options = limited(|limits| {
        (limits.concurrency, limits.timeout) = (concurrency.try_into().unwrap(), Duration::from_millis(250));
        limits.first_wait = Duration::from_micros(10);
    });
    let prices = Some(Prices::new(0.0, TOKEN * 1e6).unwrap()).filter(|_| !states_cost);
    let model =
        connect_with(&server, HttpOptions { prices, reasoning_tokens: REASONING, model: Some("m".into()), ..options });
    let model = model.await.with_budget(Arc::new(Budget::new(None, Some(cap)).unwrap()));
    let queries: Vec<_> = (0..2000).map(|seed| ChatQuery { max_tokens: 1, ..chat("?", seed) }).collect();
    let error = model.chat(&queries).await.unwrap_err();
    let bill = *bill.lock().unwrap();
    (error, bill)
}

#[test]
fn spending_never_passes_the_cap_by_more_than_one_wave_under_any_mix_of_faults() {
    // Missed deadlines take time, so they are the rarest.
    let way = prop_oneof![4 => Just(0), 12 => 1..7_usize, 2 => Just(8), 1 => Just(7)];
    let mix = (prop::collection::vec(way, 1..12), 0..100_usize, 0.02..0.6, 1..24_u16, any::<bool>(), any::<u64>());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let check = |(ways, calm, cap, concurrency, states_cost, seed): (Vec<usize>, usize, f64, u16, bool, u64)| {
        // The faults may start only after the waves have grown.
        let way = move |number: usize| match number < calm / 2 {
            true => 0,
            false => ways[(Seed::new(seed).index(number as u64).uniform() * ways.len() as f64) as usize],
        };
        let (error, bill) = runtime.block_on(spend(cap, concurrency, states_cost, way));
        // With prices, what a request can cost is known before it goes. Without, twelve may go before any is priced.
        let wave = if states_cost { f64::from(concurrency.max(12)) * DEAREST } else { 0.0 };
        prop_assert!(bill <= cap + wave, "${bill} under a cap of ${cap}: {error}");
        Ok(())
    };
    let config =
        ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    TestRunner::new(config).run(&mix, check).unwrap();
}

#[tokio::test]
async fn every_way_of_stating_a_cost_is_counted_in_full_and_once() {
    for states_cost in [true, false] {
        let (error, bill) = spend(0.2, 16, states_cost, |number| [0, 1, 0, 2, 8][number % 5]).await;
        let Error::Budget(BudgetError::Cost { spent, .. }) = error else { panic!("{error}") };
        assert!((spent - bill).abs() < 1e-9 && (0.15..=0.2).contains(&bill), "{spent} against {bill}");
    }
    let shared_key = json!({"cost": 0.5, "is_byok": false, "cost_details": {"upstream_inference_cost": 0.5}});
    let server = Server::start(move |_| ok(with_usage(saying("42"), shared_key.clone())));
    assert_eq!(connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0).unwrap().usage.cost, Some(0.5));
}

#[tokio::test]
async fn requests_that_are_never_answered_use_up_the_cap_or_stop_for_want_of_a_price() {
    let (error, bill) = spend(0.035, 4, false, |_| 7).await;
    assert!(matches!(error, Error::Budget(BudgetError::Cost { spent: 0.03..0.035, .. })) && bill > 0.0, "{error}");
    let (error, bill) = spend(100.0, 4, true, |_| 5).await;
    assert!(matches!(error, Error::Budget(BudgetError::CostUnknown)) && bill <= 12.0 * DEAREST, "{error}");
}

#[tokio::test]
async fn reasoning_that_uses_up_every_reply_stops_the_run_early() {
    let cut_off = |message| ok(completion(json!({"message": message, "finish_reason": "length"})));
    for starved in [
        cut_off(json!({"content": null})),
        cut_off(json!({"content": "", "reasoning": "Let me see"})),
        cut_off(json!({"content": "<think>Let me see"})),
        Response::error(400, "Could not finish the message because max_tokens or model output limit was reached."),
    ] {
        let again = starved.clone();
        let server = Server::start(move |_| again.clone());
        assert_says(connect(&server).await.chat(&numbered(1000)).await.unwrap_err(), "--reasoning-tokens");
        assert!(server.count() <= 8 + 16, "{}", server.count());

        let sometimes =
            Server::start(move |request| if request.number % 2 == 0 { starved.clone() } else { ok(saying("42")) });
        let outcomes = connect_with(&sometimes, quick()).await.chat(&numbered(100)).await.unwrap();
        assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 50);
    }
}
