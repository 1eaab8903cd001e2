//! The HTTP client with the store on, at 256 requests in flight to a scripted server on loopback.
//!
//! The server shares the machine, and answers each request with 20 log-probabilities.

#[path = "../crates/doxa/tests/hosted/script.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod script;
#[path = "../crates/doxa/tests/hosted/server.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod server;

use std::num::NonZeroU16;
use std::time::{Duration, Instant};

use doxa::models::{CallFlags, ModelSpec, Models};
use llm_backend::{ChoiceQuery, Message};
use server::Server;

const IN_FLIGHT: u16 = 256;
const CALLS: usize = 20_000;

#[tokio::main(worker_threads = 2)]
async fn main() -> doxa::Result<()> {
    let grid: Vec<ChoiceQuery> =
        include_str!("data/grid.jsonl").lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let distinct = |(number, mut query): (usize, ChoiceQuery)| {
        query.messages.push(Message::user(format!("Question {number}: ADOPT or DECLINE?")));
        query
    };
    let queries: Vec<_> = grid.into_iter().cycle().take(CALLS).enumerate().map(distinct).collect();

    println!("latency  most in flight  calls a second  from the store");
    for latency in [0, 50, 100].map(Duration::from_millis) {
        let server = Server::start(move |request| {
            std::thread::sleep(latency);
            script::honest(request)
        });
        let folder = tempfile::tempdir().expect("a temporary folder");
        let (store, concurrency) = (Some(folder.path().join("store")), NonZeroU16::new(IN_FLIGHT));
        let flags = CallFlags { store, concurrency, ..CallFlags::default() };
        let spec = ModelSpec { base_url: Some(server.url()), ..ModelSpec::default() };
        let (live, stored) = (rate(&flags, &spec, &queries).await?, rate(&flags, &spec, &queries).await?);
        assert_eq!(server.count(), CALLS);
        let in_flight = server.requests().iter().map(|request| request.in_flight).max().unwrap_or(0);
        println!("{:>4} ms  {in_flight:>14}  {live:>14.0}  {stored:>14.0}", latency.as_millis());
    }
    Ok(())
}

/// Calls a second, through all that a command puts around a model, from opening the store to the last answer.
async fn rate(flags: &CallFlags, spec: &ModelSpec, queries: &[ChoiceQuery]) -> doxa::Result<f64> {
    let start = Instant::now();
    let outcomes = Models::new(flags.clone())?.open(spec).await?.score(queries).await?;
    assert!(outcomes.iter().all(Result::is_ok));
    Ok(queries.len() as f64 / start.elapsed().as_secs_f64())
}
