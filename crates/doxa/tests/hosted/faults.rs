//! What the client does when a server fails.

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use llm_backend::http::{self, HttpError};
use llm_backend::{ChatModel, Error, FailureKind};
use serde_json::json;

use crate::script::{honest, ok, passing_faults, saying};
use crate::server::{Response, Server};
use crate::support::{assert_says, connect, connect_with, limited, numbered, quick};

fn fatal(error: Error) -> HttpError {
    let Error::Backend(error) = error else { panic!("{error}") };
    *error.downcast().unwrap()
}

#[tokio::test]
async fn each_passing_fault_is_retried_and_never_read_as_an_answer() {
    for (number, fault) in passing_faults().into_iter().enumerate() {
        let server = Server::start(move |request| if request.attempt < 2 { fault.clone() } else { ok(saying("42")) });
        let reply = connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0);
        assert_eq!((reply.map(|reply| reply.text), server.count()), (Ok("42".into()), 3), "fault {number}");
    }
}

#[tokio::test]
async fn keep_alive_space_before_a_body_is_no_fault() {
    let server = Server::start(|_| Response::new(200, format!("\n  \n  {}", saying("42"))));
    assert_eq!(connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0).unwrap().text, "42");
    assert_eq!(server.count(), 1);
}

#[tokio::test]
async fn a_call_that_always_fails_costs_only_itself() {
    let huge = ok(saying("x".repeat(17 << 20)));
    for (fault, requests, kind, words) in [
        (Response::error(500, "the template raised an exception"), 4, FailureKind::Call, "template raised"),
        (Response::error(400, "such content is not allowed"), 1, FailureKind::Call, "not allowed"),
        (Response::error(403, "the input was flagged"), 1, FailureKind::Refused, "flagged"),
        (huge, 1, FailureKind::Call, "16 MiB"),
    ] {
        let server =
            Server::start(move |request| if request.prompt() == "3" { fault.clone() } else { honest(request) });
        let model = connect_with(&server, limited(|limits| limits.retries = 3)).await;
        let mut outcomes = model.chat(&numbered(10)).await.unwrap();
        let failure = outcomes.remove(3).unwrap_err();
        assert_says(&failure, words);
        assert_eq!((failure.kind, server.count()), (kind, 9 + requests));
        assert!(outcomes.iter().all(Result::is_ok));
    }
}

#[tokio::test]
async fn any_number_of_overlong_prompts_fail_one_by_one() {
    let server = Server::start(|_| Response::error(400, "This model's maximum context length is 2048 tokens"));
    let outcomes = connect(&server).await.chat(&numbered(200)).await.unwrap();
    assert!(outcomes.iter().all(Result::is_err) && server.count() == 200);
}

#[tokio::test]
async fn the_deadline_covers_the_whole_body_and_only_the_late_call_is_repeated() {
    let server = Server::start(|request| match (request.prompt(), request.attempt) {
        ("3", 0) => Response::Endless,
        _ => honest(request),
    });
    let model = connect_with(&server, limited(|limits| limits.timeout = Duration::from_secs(2))).await;
    assert!(model.chat(&numbered(10)).await.unwrap().iter().all(Result::is_ok));
    assert_eq!((server.count(), server.requests()[10].prompt()), (11, "3"));
}

#[tokio::test]
async fn a_bad_key_or_empty_credit_stops_the_run_at_once() {
    let openai = |status, kind: &str, code: &str| Response::new(status, json!({"error": {"type": kind, "code": code}}));
    for (fault, words) in [
        (Response::error(401, "Incorrect API key"), "refused the key"),
        (ok(json!({"error": {"code": 401}})), "refused the key"),
        (openai(429, "insufficient_quota", ""), "out of credit"),
        (openai(429, "", "credit_balance_exhausted"), "out of credit"),
        (openai(429, "", "project_spend_limit_exceeded"), "out of credit"),
        (Response::new(402, json!({"error": {"code": 402, "message": "Insufficient credits"}})), "out of credit"),
        (ok(json!({"error": {"code": 402}})), "out of credit"),
        (Response::new(404, json!({"object": "error", "message": "The model does not exist"})), "check --model"),
        (Response::error(403, "no access to this model"), "may use this model"),
        (Response::error(400, "a/b is not a valid model ID"), "check --model"),
        (Response::new(400, json!({"error": {"metadata": {"error_type": "model_not_found"}}})), "check --model"),
        (Response::error(429, "daily limit").header("retry-after", "86400"), "wait of 86400 s"),
    ] {
        let server = Server::start(move |_| fault.clone());
        assert_says(connect(&server).await.chat(&numbered(1000)).await.unwrap_err(), words);
        assert!(server.count() <= 16 && server.repeats() == 0, "{words}: {} requests", server.count());
    }
}

#[tokio::test]
async fn a_server_that_fails_every_call_stops_the_run() {
    for fault in [Response::error(500, "out of memory"), Response::error(400, "roles must alternate")] {
        let server = Server::start(move |_| fault.clone());
        let model = connect_with(&server, limited(|limits| limits.retries = 2)).await;
        assert!(matches!(fatal(model.chat(&numbered(5000)).await.unwrap_err()), HttpError::Down(_)));
        assert!(server.count() < 500, "{}", server.count());
    }
}

#[tokio::test]
async fn a_hung_server_stops_the_run_within_a_few_deadlines() {
    let server = Server::start(|_| Response::Endless);
    let model = connect_with(&server, limited(|limits| limits.timeout = Duration::from_millis(500))).await;
    assert_says(model.chat(&numbered(5000)).await.unwrap_err(), "--timeout");
    assert!(server.count() < 64, "{}", server.count());
}

#[tokio::test]
async fn an_address_where_nothing_listens_is_named() {
    // Bound but not listening, so that no other program can have the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    assert_says(http::connect(&url.parse().unwrap(), quick()).await.err().unwrap(), &format!("cannot reach {url}"));
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    for (status, header, value, millis) in [(429, "retry-after", "1", 1000), (503, "retry-after-ms", "300", 300)] {
        let server = Server::start(move |request| match request.attempt {
            0 => Response::error(status, "later").header(header, value),
            _ => honest(request),
        });
        connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0).unwrap();
        let requests = server.requests();
        assert!(requests[1].arrived - requests[0].arrived >= Duration::from_millis(millis));
    }
}

#[tokio::test]
async fn the_requests_in_flight_reach_the_bound_and_never_pass_it() {
    let (arrived, start) = (AtomicUsize::new(0), Instant::now());
    let server = Server::start(move |request| {
        arrived.fetch_add(1, Ordering::SeqCst);
        while arrived.load(Ordering::SeqCst) < 40 && start.elapsed() < Duration::from_secs(60) {
            sleep(Duration::from_millis(5));
        }
        sleep(Duration::from_millis(5));
        honest(request)
    });
    let model = connect_with(&server, limited(|limits| limits.concurrency = NonZeroU16::new(40).unwrap())).await;
    model.chat(&numbered(200)).await.unwrap();
    assert_eq!(server.requests().iter().map(|request| request.in_flight).max(), Some(40));
}

#[tokio::test]
async fn the_client_backs_off_under_a_rate_limit_and_recovers() {
    const LIMITED_UNTIL: usize = 300;
    let server = Server::start(|request| {
        if request.number < LIMITED_UNTIL && request.in_flight > 4 {
            return Response::error(429, "four at a time");
        }
        sleep(Duration::from_millis(if request.number < LIMITED_UNTIL { 10 } else { 50 }));
        honest(request)
    });
    let model = connect_with(&server, limited(|limits| limits.concurrency = NonZeroU16::new(64).unwrap())).await;
    assert!(model.chat(&numbered(600)).await.unwrap().iter().all(Result::is_ok));
    let in_flight: Vec<_> = server.requests().iter().map(|request| request.in_flight).collect();
    let refused_once_settled = in_flight[LIMITED_UNTIL / 2..LIMITED_UNTIL].iter().filter(|&&count| count > 4).count();
    assert!(refused_once_settled < 40, "{in_flight:?}");
    assert!(in_flight[LIMITED_UNTIL..].iter().any(|&count| count > 16), "{in_flight:?}");
}
