//! The habits of particular services, as their documents and trackers describe them.

use std::num::NonZeroU32;

use llm_backend::Probability::{Exact, Sampled};
use llm_backend::http::{self, HttpOptions};
use llm_backend::{ChatModel, ChatQuery, FailureKind, LogitModel};
use serde_json::{Value, json};

use crate::conformance::{chat, choose};
use crate::script::{completion, honest, listing, ok};
use crate::server::{Request, Response, Server};
use crate::support::{assert_says, connect, connect_with, kind, numbered, quick};

const QUESTION: &str = "ADOPT or DECLINE?";
const CHOICES: &[&str] = &["ADOPT", "DECLINE"];

/// A router whose one provider takes only these of the fields that a model may lack.
fn router(supported: &'static [&str]) -> Server {
    let optional = ["temperature", "top_p", "seed", "reasoning", "logprobs"];
    Server::start(move |request| {
        match optional.iter().any(|field| request.body.get(field).is_some() && !supported.contains(field)) {
            true => Response::error(404, "No endpoints found that can handle the requested parameters."),
            false => honest(request),
        }
    })
}

fn from_provider(raw: &str) -> Response {
    Response::new(400, json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}}))
}

#[tokio::test]
async fn openrouter_is_sent_every_optional_field_that_the_model_takes_and_no_other() {
    for supported in [&["seed", "reasoning"][..], &["reasoning"], &["temperature", "top_p"], &[]] {
        let server = router(supported);
        let model = connect_with(&server, kind("openrouter")).await.with_sampling(NonZeroU32::new(20).unwrap());
        assert!(model.chat(&numbered(100)).await.unwrap().iter().all(Result::is_ok));
        assert!(server.count() <= 100 + 32, "{supported:?}: {}", server.count());
        let last = server.requests().pop().unwrap().body;
        assert!(supported.iter().all(|field| last.get(field).is_some()), "{last}");
        let choices = model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0).unwrap();
        assert!(matches!(choices[0], Sampled { draws: 20, .. }));
    }
}

#[tokio::test]
async fn only_a_temperature_of_one_is_ever_left_out() {
    let server = router(&["seed", "reasoning"]);
    let model = connect_with(&server, kind("openrouter")).await;
    model.chat(&numbered(1)).await.unwrap().remove(0).unwrap();
    assert_says(model.chat(&[ChatQuery { temperature: 0.7, ..chat("?", 0) }]).await.unwrap_err(), "No endpoints");
}

#[tokio::test]
async fn samples_come_from_the_whole_distribution() {
    let server = Server::start(honest);
    for (name, field, neutral) in [("openrouter", "top_p", 1), ("other", "top_p", 1), ("ollama", "presence_penalty", 0)]
    {
        connect_with(&server, kind(name)).await.chat(&numbered(1)).await.unwrap();
        let body = server.requests().pop().unwrap().body;
        assert!(body[field] == neutral && body["temperature"] == 1, "{body}");
    }
}

#[tokio::test]
async fn a_routed_providers_reason_is_shown_and_acted_on() {
    let server = Server::start(|_| from_provider(r#"{"error": {"message": "Roles must alternate"}}"#));
    assert_says(
        connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0).unwrap_err(),
        "Roles must alternate",
    );

    for cap in [
        from_provider(r#"data: {"error": {"message": "Range of top_logprobs should be [0, 5]"}}"#),
        Response::error(400, "Requested sample logprobs of 20, which is greater than max allowed: 5"),
    ] {
        let is_long = |request: &Request| request.body["top_logprobs"].as_u64() > Some(5);
        let server = Server::start(move |request| if is_long(request) { cap.clone() } else { honest(request) });
        let model = connect_with(&server, kind("openrouter")).await;
        let choices = model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0).unwrap();
        assert!(matches!(choices[..], [Exact { .. }, Exact { .. }]) && server.count() == 2);
    }
}

#[tokio::test]
async fn a_field_that_a_service_rejects_by_name_is_the_only_one_to_go() {
    for (name, field, kept, reason) in [
        ("vllm", "chat_template_kwargs", "seed", "chat_template is not supported for Mistral tokenizers."),
        ("other", "top_p", "temperature", "`temperature` and `top_p` cannot both be specified for this model."),
        ("other", "temperature", "top_p", "`temperature` is deprecated for this model."),
        (
            "other",
            "max_tokens",
            "max_completion_tokens",
            "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.",
        ),
    ] {
        let server = Server::start(move |request| {
            request.body.get(field).map_or(honest(request), |_| Response::error(400, reason))
        });
        connect_with(&server, kind(name)).await.chat(&numbered(1)).await.unwrap().remove(0).unwrap();
        assert!(server.count() == 2 && server.requests()[1].body.get(kept).is_some(), "{reason}");
    }
}

#[tokio::test]
async fn a_model_that_rejects_a_limit_of_one_token_still_gives_choices() {
    let server = Server::start(|request| {
        match request.body["max_completion_tokens"].as_u64().or(request.body["max_tokens"].as_u64()) {
            Some(1) => Response::error(
                400,
                "Could not finish the message because max_tokens or model output limit was reached.",
            ),
            _ => honest(request),
        }
    });
    let choices = async |name| {
        let model = connect_with(&server, kind(name)).await.with_sampling(NonZeroU32::new(5).unwrap());
        model.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0).unwrap()[0]
    };
    assert!(matches!([choices("openai").await, choices("other").await], [Exact { .. }, Sampled { .. }]));
}

#[tokio::test]
async fn a_key_that_only_the_list_of_models_rejects_is_good_enough_for_a_named_model() {
    let server = Server::start(honest);
    server.list(Response::new(
        401,
        json!({"error": {"type": "authentication_error", "message": "Invalid bearer token"}}),
    ));
    assert_says(http::connect(&server.url().parse().unwrap(), quick()).await.err().unwrap(), "give --model");
    let named = HttpOptions { model: Some("claude".into()), ..quick() };
    assert!(connect_with(&server, named).await.chat(&numbered(1)).await.unwrap()[0].is_ok());
}

#[tokio::test]
async fn together_is_asked_for_a_number_of_logprobs_and_read_in_its_own_form() {
    for is_strict in [false, true] {
        let server = Server::start(move |request| {
            let top = match request.body["logprobs"].as_u64() {
                Some(20) => json!({"AD": -0.5, "DEC": -1.0}),
                _ if is_strict => return Response::error(400, "logprobs must be an integer"),
                _ => json!({"AD": -0.5}),
            };
            let logprobs = json!({"tokens": ["AD"], "token_logprobs": [-0.5], "top_logprobs": [top]});
            ok(completion(json!({"message": {"content": "AD"}, "finish_reason": "length", "logprobs": logprobs})))
        });
        let outcome = connect(&server).await.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0);
        assert_eq!((outcome, server.count()), (Ok(vec![Exact { logprob: -0.5 }, Exact { logprob: -1.0 }]), 2));
    }
}

#[tokio::test]
async fn a_list_in_which_sglang_has_overwritten_a_likely_token_gives_no_number() {
    let scored = async |first: [(&'static str, f64); 2], rest: usize| {
        let server = Server::start(move |_| ok(listing(&[&first[..], &vec![("the", -9.0); rest]].concat())));
        connect_with(&server, kind("sglang")).await.score(&[choose(QUESTION, CHOICES)]).await.unwrap().remove(0)
    };
    // `▁AD` had 0.7, and `AD` took its place.
    for (first, rest) in [([("AD", -7.0), ("DEC", -1.3)], 3), ([("AD", -1.2), ("DEC", -3.0)], 17)] {
        assert_eq!(scored(first, rest).await.unwrap_err().kind, FailureKind::NoLogprobs);
    }
    assert!(scored([("AD", -0.35), ("DEC", -1.3)], 17).await.is_ok());
    assert!(scored([("AD", -1.2), ("DEC", -3.0)], 18).await.is_ok());
}

#[tokio::test]
async fn content_in_parts_is_its_text_parts() {
    let replied = async |content: Value| {
        let server =
            Server::start(move |_| ok(completion(json!({"message": {"content": content}, "finish_reason": "stop"}))));
        connect(&server).await.chat(&numbered(1)).await.unwrap().remove(0)
    };
    let text = |text| json!({"type": "text", "text": text});
    for thought in [json!("10"), json!([text("10")])] {
        let thought = json!({"type": "thinking", "thinking": thought});
        assert_eq!(replied(json!([thought, text("4"), text("2")])).await.unwrap().text, "42");
        assert_eq!(replied(json!([thought])).await.unwrap_err().raw.unwrap(), "10");
    }
    assert_says(replied(json!([{"type": "image", "url": "x"}])).await.unwrap_err().raw.unwrap(), "image");
}
