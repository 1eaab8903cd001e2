//! How responses become probabilities, replies and ratings.

use std::num::NonZeroU32;
use std::sync::Arc;

use llm_backend::Probability::{AtMost, Exact, Sampled};
use llm_backend::http::HttpOptions;
use llm_backend::rating::{Rater, RatingQuery, Sampling};
use llm_backend::{ChatModel, FailureKind, LogitModel, Message, Model, Outcome, Probability, Readout};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::conformance::choose;
use crate::script::{chance, completion, honest, listing, ok, saying};
use crate::server::{Response, Server};
use crate::support::{assert_says, connect, connect_with, limited, numbered, quick};

const QUESTION: &str = "ADOPT or DECLINE?";
const CHOICES: &[&str] = &["ADOPT", "DECLINE"];

async fn scored(response: Value) -> Outcome<Vec<Probability>> {
    let server = Server::start(move |_| ok(response.clone()));
    connect(&server).await.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0)
}

async fn rated(choice: Value) -> (Outcome<f64>, usize) {
    let server = Server::start(move |_| ok(completion(choice.clone())));
    let rater = Rater::new(Arc::new(connect(&server).await), Sampling::default());
    let outcome = rater.drawn(&[RatingQuery { messages: vec![Message::user("?")], seed: 0 }]).await.unwrap().remove(0);
    (outcome.map(|rating| rating.value), server.count())
}

#[tokio::test]
async fn sub_words_that_start_one_choice_are_summed() {
    let tokens = [("ADO", 0.3), (" AD", 0.1), ("ADO", 0.05), ("DECL", 0.2), ("ADOPTION", 0.1), (" ", 0.1), ("**", 0.1)];
    let outcome = scored(listing(&tokens.map(|(token, p): (_, f64)| (token, p.ln())))).await.unwrap();
    let [adopt, decline] = [0, 1].map(|choice| outcome[choice].exact_logprob().unwrap().exp());
    assert!((adopt - 0.45).abs() < 1e-12 && (decline - 0.2).abs() < 1e-12, "{outcome:?}");
}

#[tokio::test]
async fn a_server_with_a_tokenizer_is_scored_by_the_first_token_alone() {
    /// Each word is two tokens, and a line break is another.
    fn tokenizer(route: &str, request: &Value) -> Response {
        if !route.ends_with("tokenize") {
            return Response::error(404, "no such route");
        }
        if let Some(token) = request["tokens"].get(0) {
            return ok(json!({"content": token, "prompt": token, "text": token}));
        }
        let text = request["content"].as_str().or(request["prompt"].as_str()).unwrap();
        let words = text.split_inclusive('\n');
        ok(json!({"tokens": Vec::from_iter(words.flat_map(|word| <[_; 2]>::from(word.split_at(word.len().min(3)))))}))
    }
    let server = Server::start(|_| ok(listing(&[("ADO", -1.0), ("AD", -1.5), ("A", -2.0), ("DE", -3.0)])));
    for kind in ["llama-server", "vllm", "sglang"] {
        let open = || connect_with(&server, HttpOptions { server: kind.parse().ok(), ..quick() });
        server.route(|_, _| Response::error(404, "no such route"));
        let without = open().await;
        server.route(tokenizer);
        let model = open().await;
        let outcome = model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0);
        assert_eq!(outcome, Ok(vec![Exact { logprob: -1.0 }, AtMost { logprob: -3.0 }]), "{kind}");
        assert_ne!(model.identity(), without.identity());
    }
}

#[tokio::test]
async fn a_missing_choice_is_a_bound_and_a_placeholder_is_no_measurement() {
    let bounded = Ok(vec![Exact { logprob: -0.1 }, AtMost { logprob: -4.0 }]);
    assert_eq!(scored(listing(&[("AD", -0.1), ("I", -4.0), ("The", -3.0)])).await, bounded);
    assert_eq!(scored(listing(&[("AD", -0.1), ("I", -4.0), ("DEC", -9999.0)])).await, bounded);

    let mut without_bytes = listing(&[("AD", -0.1), ("I", -4.0)]);
    without_bytes["choices"][0]["logprobs"]["content"][0]["top_logprobs"][0]["bytes"] = Value::Null;
    assert_eq!(scored(without_bytes).await, bounded);
}

#[tokio::test]
async fn impossible_logprobs_are_a_failed_call() {
    for tokens in [[("AD", 0.4), ("DEC", -9.0)], [("AD", 12.0), ("DEC", 11.0)], [("AD", -0.1), ("DEC", -0.2)]] {
        let failure = scored(listing(&tokens)).await.unwrap_err();
        assert!(failure.kind == FailureKind::Call && failure.detail.contains("impossible"), "{failure:?}");
    }
    let rounded = scored(listing(&[("AD", 1e-6), ("DEC", -12.0)])).await;
    assert_eq!(rounded, Ok(vec![Exact { logprob: 0.0 }, Exact { logprob: -12.0 }]));
}

#[tokio::test]
async fn both_choices_missing_is_a_failure_that_keeps_the_list() {
    let failure = scored(listing(&[("**", -0.1), ("I", -4.0)])).await.unwrap_err();
    assert_eq!(failure.kind, FailureKind::Unreadable);
    assert_says(failure.raw.unwrap(), "**");
}

#[tokio::test]
async fn absent_logprobs_and_those_of_a_thought_are_no_measurement() {
    let with = |pointer: &str, value: Value| {
        let mut response = listing(&[("AD", -0.5), ("DEC", -1.0)]);
        *response["choices"][0].pointer_mut(pointer).unwrap() = value;
        response
    };
    for response in [
        saying("ADOPT"),
        with("/logprobs", Value::Null),
        with("/logprobs/content", Value::Null),
        with("/logprobs/content/0/top_logprobs", json!([])),
        listing(&[("AD", -9999.0), ("DEC", -9999.0)]),
        with("/message", json!({"content": null, "reasoning": "ADOPT"})),
        with("/message", json!({"content": "", "reasoning_content": "ADOPT"})),
        with("/message", json!({"content": "<think>"})),
    ] {
        assert_eq!(scored(response.clone()).await.unwrap_err().kind, FailureKind::NoLogprobs, "{response}");
    }
}

#[tokio::test]
async fn one_response_without_logprobs_is_asked_again() {
    let server = Server::start(|request| if request.attempt == 0 { ok(saying("ADOPT")) } else { honest(request) });
    let outcome = connect(&server).await.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0);
    assert!(matches!(outcome.unwrap()[..], [Exact { .. }, Exact { .. }]));
}

#[tokio::test]
async fn a_model_without_logprobs_is_sampled_and_labelled_so() {
    let gemini = json!([{"error": {"code": 400, "message": "Logprobs is not enabled for this model"}}]);
    for instead in [
        ok(saying("ADOPT")),
        Response::new(400, gemini),
        Response::error(400, "Unsupported parameter: 'logprobs' is not supported with this model."),
        Response::error(403, "You are not allowed to request logprobs from this model"),
        Response::error(404, "No endpoints found that can handle the requested parameters."),
    ] {
        let server =
            Server::start(move |request| if request.wants_logprobs() { instead.clone() } else { honest(request) });
        let model = connect(&server).await.with_sampling(NonZeroU32::new(200).unwrap());
        let outcome = model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0).unwrap();
        let [Sampled { hits, draws: 200 }, Sampled { hits: others, .. }] = outcome[..] else { panic!("{outcome:?}") };
        assert!(hits + others == 200 && (f64::from(hits) / 200.0 - chance(QUESTION)).abs() < 0.1, "{outcome:?}");
    }
}

#[tokio::test]
async fn a_sampled_reply_that_only_mentions_a_choice_is_not_that_choice() {
    let server = Server::start(|request| ok(saying(["I won't ADOPT this", "DECLINE"][request.number % 2])));
    let model = connect(&server).await.with_sampling(NonZeroU32::new(20).unwrap());
    let outcome = model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0);
    assert_eq!(outcome, Ok(vec![Sampled { hits: 0, draws: 20 }, Sampled { hits: 10, draws: 20 }]));
}

#[tokio::test]
async fn ratings_are_read_from_the_answer_and_never_from_thoughts() {
    let forms = ["42", "42.", "**42**", "(42)", "42%", "42/100", "Rating: 42", r#"{"opinion": 42}"#];
    let thinking = ["<think>maybe 10, or 90</think>42", "10\n</think>\n42"];
    for (content, value) in forms.into_iter().chain(thinking).map(|form| (form, 42.0)).chain([("37.5", 37.5)]) {
        let message = json!({"content": content, "reasoning": "10", "reasoning_content": "90"});
        assert_eq!(rated(json!({"message": message, "finish_reason": "stop"})).await, (Ok(value), 1), "{content}");
    }
}

#[tokio::test]
async fn an_unreadable_rating_is_asked_for_six_times_and_then_fails_with_its_text() {
    let stated = |text| (json!({"content": text}), "stop", Some(text));
    let doubtful = ["-5", "140", "Somewhere between 30 and 60", "I cannot say", "<think>42"].map(stated);
    for (message, finish_reason, raw) in doubtful.into_iter().chain([
        (json!({"content": ""}), "stop", None),
        (json!({"content": null}), "stop", None),
        (json!({"content": "4"}), "length", Some("4")),
        (json!({"content": null, "reasoning": "42"}), "length", Some("42")),
        (json!({"content": "", "reasoning_content": "42"}), "length", Some("42")),
    ]) {
        let (outcome, requests) = rated(json!({"message": message, "finish_reason": finish_reason})).await;
        let failure = outcome.unwrap_err();
        assert_eq!((failure.kind, failure.raw.as_deref(), requests), (FailureKind::Unreadable, raw, 6), "{message}");
    }
}

#[tokio::test]
async fn a_refusal_is_counted_and_not_asked_again() {
    for choice in [
        json!({"message": {"content": "42"}, "finish_reason": "content_filter"}),
        json!({"message": {"content": null, "refusal": "I can't help with that."}, "finish_reason": "stop"}),
    ] {
        let (outcome, requests) = rated(choice).await;
        assert_eq!((outcome.unwrap_err().kind, requests), (FailureKind::Refused, 1));
    }
}

#[test]
fn no_response_causes_a_panic_or_an_impossible_probability() {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "|AD|é|length|\\PC{0,4}".prop_map(Value::from),
        Just(json!([[]])),
        Just(json!({"error": {"code": -1}})),
    ];
    let path = "/choices/0/logprobs/content/0/top_logprobs/0/logprob";
    let parents = path.match_indices('/').map(|(end, _)| &path[..end]);
    let others = [path, "/usage", "/usage/prompt_tokens", "/model", "/choices/0/message", "/choices/0/finish_reason"];
    let changes = prop::collection::vec((prop::sample::select(parents.chain(others).collect::<Vec<_>>()), leaf), 1..3);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let config =
        ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    let check = |changes: Vec<(&str, Value)>| {
        let mut response = listing(&[("AD", -0.5), ("DEC", -1.0)]);
        for (pointer, value) in changes {
            response.pointer_mut(pointer).into_iter().for_each(|place| place.clone_from(&value));
        }
        let server = Server::start(move |_| ok(response.clone()));
        runtime.block_on(async {
            let model = connect_with(&server, limited(|limits| limits.retries = 0)).await;
            prop_assert!(model.chat(&numbered(1)).await.is_ok());
            let queries = [Readout::FirstToken, Readout::Reply]
                .map(|readout| choose(QUESTION, CHOICES).read_as(readout, Default::default()));
            let choices = model.read(&queries).await.unwrap().into_iter().flatten().flatten();
            for choice in choices {
                prop_assert!(
                    matches!(choice, Exact { logprob } | AtMost { logprob } if logprob <= 0.0),
                    "{:?}",
                    choice
                );
            }
            Ok(())
        })
    };
    TestRunner::new(config).run(&changes, check).unwrap();
}
