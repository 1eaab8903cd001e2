//! `--dry-run`, `--max-calls` and `--max-cost`.

use std::sync::Arc;

use llm_backend::{Budget, BudgetError, ChatModel, Error};

use crate::conformance::chat;
use crate::script::{answer, honest, ok, saying};
use crate::server::{Request, Response, Server};
use crate::support::{Desk, Printed, SMALLEST, assert_says, connect};

const CALL_COST: f64 = 0.001;

fn billed(request: &Request) -> Response {
    let mut response = answer(request);
    response["usage"]["cost"] = CALL_COST.into();
    ok(response)
}

#[test]
fn a_dry_run_counts_the_calls_and_makes_and_writes_nothing() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let study = format!("run study.toml --base-url {}", server.url());
    let plan = desk.json(&format!("{study} --dry-run --price-in 1 --price-out 2"));
    assert_eq!((server.count(), desk.files(".").len()), (0, 1));
    let [read, written] = ["prompt_tokens", "completion_tokens"].map(|field| plan[field].as_f64().unwrap());
    assert!(read > written && (plan["cost"].as_f64().unwrap() - (read + 2.0 * written) / 1e6).abs() < 1e-12, "{plan}");

    let reasoning = desk.json(&format!("{study} --dry-run --reasoning-tokens 1000"));
    assert!(reasoning["completion_tokens"].as_f64().unwrap() > 10.0 * written, "{reasoning}");

    desk.refusal(&format!("{study} --max-calls 100"));
    let rest = desk.json(&format!("{study} --dry-run"));
    desk.run(&study);
    assert_eq!((&plan["calls"], &rest["calls"]), (&server.count().into(), &(server.count() - 100).into()));
    assert_says(desk.run(&format!("{study} --dry-run")), "Dry run: 0 calls");
}

#[test]
fn a_dry_run_bounds_the_calls_of_a_server_without_logprobs() {
    let server = Server::start(|request| if request.wants_logprobs() { ok(saying("x")) } else { honest(request) });
    let (desk, kernel) =
        (Desk::new(), format!("kernel --choice-samples 3 --concurrency 1 --base-url {}", server.url()));
    let plan = desk.json(&format!("{kernel} --dry-run"));
    desk.run(&kernel);
    let calls = server.count() - server.repeats();
    assert!(calls as u64 > plan["calls"].as_u64().unwrap() && calls as u64 <= plan["most_calls"].as_u64().unwrap());
}

#[test]
fn the_top_of_a_dry_runs_range_covers_the_bill_of_a_model_that_reasons_to_its_limit() {
    const PRICES: &str = "--price-in 5 --price-out 30 --reasoning-tokens 1000 --choice-samples 3";
    for command in ["kernel --peers 2", "run study.toml"] {
        let server = Server::start(|request| match request.body["seed"].as_u64() {
            // Most ratings have to be asked for again.
            Some(seed)
                if seed % 3 == 0 || request.prompt().contains("ADOPT") || request.prompt().contains("ABANDON") =>
            {
                honest(request)
            }
            _ => ok(saying("Hmm.")),
        });
        let (desk, command) = (Desk::new(), format!("{command} {PRICES} --base-url {}", server.url()));
        let plan = desk.json(&format!("{command} --dry-run"));
        let [cost, most] = ["cost", "most_cost"].map(|field| plan[field].as_f64().unwrap());
        assert_says(desk.run(&format!("{command} --dry-run")), &format!("up to ${most:.4}"));
        Printed::by(&mut desk.command(&command));
        let billed = |request: &Request| {
            5.0 * request.body["messages"].to_string().len() as f64 / 4.0
                + 30.0 * request.body["max_tokens"].as_f64().unwrap()
        };
        let bill = server.requests().iter().map(billed).sum::<f64>() / 1e6;
        assert!(cost < bill && bill <= most && most < 4.0 * bill, "{command}: ${bill} against {plan}");
    }
}

#[test]
fn a_local_dry_run_counts_the_tokens_exactly() {
    let desk = Desk::new();
    desk.prompts([1, 2, 1]);
    let plan = desk.json(&format!("score prompts.jsonl --dry-run --model {SMALLEST}"));
    // Python's tokenizers gives 39 tokens for each prompt in its template.
    assert_eq!((&plan["calls"], &plan["prompt_tokens"]), (&2.into(), &78.into()));
}

#[test]
fn a_limit_stops_the_run_and_the_same_command_finishes_it() {
    let clean_server = Server::start(billed);
    let clean = Desk::new();
    clean.run(&format!("run study.toml --out out --base-url {}", clean_server.url()));
    for (limit, words) in [("--max-calls 200", "limit of 200 calls"), ("--max-cost 0.2", "limit of $0.2")] {
        let (desk, server) = (Desk::new(), Server::start(billed));
        let study = format!("run study.toml --out out {limit} --base-url {}", server.url());
        loop {
            let before = server.count();
            let printed = Printed::by(&mut desk.command(&study));
            let calls = server.count() - before;
            assert!(calls <= 200, "{limit}: {calls}");
            if printed.succeeded {
                break;
            }
            assert_says(printed.messages, words);
            assert!(calls > 190 && printed.out.is_empty() && !desk.path("out").exists(), "{limit}: {calls}");
        }
        assert_eq!((server.count(), desk.results("out")), (clean_server.count(), clean.results("out")));
    }
}

#[test]
fn a_limit_on_cost_needs_a_price() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let kernel = format!("kernel --max-cost 0.0105 --base-url {}", server.url());
    assert_says(desk.refusal(&kernel), "--price-in");
    assert_eq!(server.count(), 1);
    // The server reports 100 tokens read and 10 written.
    assert_says(desk.refusal(&format!("{kernel} --price-in 5 --price-out 50")), "stopped after $0.0100");
    assert_eq!(server.count(), 11);
    assert_says(desk.refusal("kernel --max-cost NaN"), "--max-cost");
}

#[tokio::test]
async fn a_limit_on_cost_holds_when_later_prompts_are_longer() {
    let server = Server::start(|request| {
        let mut response = saying("42");
        response["usage"]["cost"] = (1e-4 * request.prompt().len() as f64).into();
        ok(response)
    });
    let model = connect(&server).await.with_budget(Arc::new(Budget::new(None, Some(10.0)).unwrap()));
    let queries: Vec<_> = (0..300).map(|seed| chat(&"x".repeat(if seed < 80 { 300 } else { 9000 }), seed)).collect();
    for batch in [&queries[..], &queries[299..]] {
        let error = model.chat(batch).await.unwrap_err();
        assert!(matches!(error, Error::Budget(BudgetError::Cost { spent: 9.0..=10.0, .. })), "{error}");
    }
}
