//! What each kind of server is sent.

use std::collections::BTreeSet;

use llm_backend::http::{self, HttpOptions};
use llm_backend::{ChatModel, ChatQuery, LogitModel, Model};
use serde_json::{Value, json};

use crate::conformance::{chat, choose};
use crate::script::{honest, ok};
use crate::server::{Response, Server};
use crate::support::{assert_says, connect, connect_with, kind, numbered, quick};

/// The bodies of a request for choices and of one for a reply.
async fn sent(options: HttpOptions) -> [Value; 2] {
    let server = Server::start(honest);
    let model = connect_with(&server, options).await;
    model.score(&[choose("?", &["Yes", "No"])]).await.unwrap();
    model.chat(&[chat("?", u64::MAX)]).await.unwrap();
    [0, 1].map(|number| Value::clone(&server.requests()[number].body))
}

#[tokio::test]
async fn each_server_gets_its_own_fields() {
    let switch = ("chat_template_kwargs", json!({"enable_thinking": false}));
    for (name, length_field, least, (field, no_thinking), top_k) in [
        ("openrouter", "max_tokens", 16, ("reasoning", json!({"effort": "none"})), Value::Null),
        ("openai", "max_completion_tokens", 16, ("reasoning_effort", json!("none")), Value::Null),
        ("vllm", "max_tokens", 1, switch.clone(), json!(-1)),
        ("sglang", "max_tokens", 1, switch.clone(), json!(-1)),
        ("llama-server", "max_tokens", 1, switch.clone(), json!(0)),
        ("ollama", "max_tokens", 1, ("reasoning_effort", json!("none")), Value::Null),
    ] {
        let [choices, reply] = sent(kind(name)).await;
        assert_eq!((&choices["logprobs"], &choices["top_logprobs"]), (&json!(true), &json!(20)), "{name}");
        assert_eq!((&choices["temperature"], &choices[length_field]), (&json!(1), &json!(least)), "{name}");
        assert_eq!((&reply[length_field], &reply["top_k"]), (&json!(least.max(8)), &top_k), "{name}");
        assert!(reply["seed"].as_i64().is_some_and(|seed| i32::try_from(seed).is_ok()), "{name}");
        for body in [choices, reply] {
            assert_eq!(body[field], no_thinking, "{name}");
            let unwanted = ["max_tokens", "max_completion_tokens", "n", "stream", "logit_bias", "response_format"];
            assert!(unwanted.iter().all(|&field| field == length_field || body.get(field).is_none()), "{body}");
        }
    }
}

#[tokio::test]
async fn openrouter_may_not_drop_fields_shorten_prompts_or_leave_its_provider() {
    let extra_body = serde_json::from_str(r#"{"provider": {"quantizations": ["bf16"]}}"#).unwrap();
    let [body, _] = sent(HttpOptions { provider: Some("one".into()), extra_body, ..kind("openrouter") }).await;
    let provider =
        json!({"require_parameters": true, "order": ["one"], "allow_fallbacks": false, "quantizations": ["bf16"]});
    assert_eq!(body["provider"], provider);
    assert_eq!(body["plugins"], json!([{"id": "context-compression", "enabled": false}]));
}

#[tokio::test]
async fn every_sampling_field_can_be_left_out_and_reasoning_given_room() {
    let omit = ["temperature", "seed", "top_p", "top_k", "min_p", "repetition_penalty", "chat_template_kwargs"];
    let [_, body] =
        sent(HttpOptions { omit: omit.map(Into::into).into(), reasoning_tokens: 500, ..kind("vllm") }).await;
    assert_eq!(body, json!({"model": "scripted", "messages": [{"role": "user", "content": "?"}], "max_tokens": 508}));
}

#[tokio::test]
async fn an_optional_field_that_is_rejected_is_dropped_and_no_other_is() {
    for (field, kept, fault) in [
        ("reasoning", "seed", Response::error(400, "Reasoning is mandatory for this endpoint and cannot be disabled.")),
        ("seed", "reasoning", Response::error(404, "No endpoints found that can handle the requested parameters.")),
    ] {
        let server = Server::start(move |request| request.body.get(field).map_or(honest(request), |_| fault.clone()));
        let outcomes = connect_with(&server, kind("openrouter")).await.chat(&numbered(100)).await.unwrap();
        assert!(outcomes.iter().all(Result::is_ok) && server.count() < 200, "{field}: {}", server.count());
        assert!(server.requests().last().unwrap().body.get(kept).is_some(), "{field}");
    }
}

#[tokio::test]
async fn a_rejected_temperature_is_never_changed_silently() {
    let server = Server::start(|_| Response::error(400, "Unsupported value: 'temperature' does not support 0.7."));
    let error = connect(&server).await.chat(&[ChatQuery { temperature: 0.7, ..chat("?", 0) }]).await.unwrap_err();
    assert_says(&error, "'temperature'");
    assert_says(&error, "--omit");
    let omitting = connect_with(&server, HttpOptions { omit: vec!["temperature".into()], ..quick() }).await;
    let error = omitting.chat(&[ChatQuery { temperature: 0.7, ..chat("?", 0) }]).await.unwrap_err();
    assert_says(&error, "its temperature is 0.7, which --omit leaves out");
}

#[tokio::test]
async fn replicates_go_out_as_separate_requests_with_their_own_seeds() {
    let server = Server::start(honest);
    connect(&server).await.chat(&Vec::from_iter((0..20).map(|seed| chat("?", seed)))).await.unwrap();
    assert_eq!(BTreeSet::from_iter(server.requests().iter().map(|request| request.body["seed"].as_u64())).len(), 20);
}

#[tokio::test]
async fn a_prompt_that_ollama_would_cut_is_refused_before_any_is_sent() {
    let server = Server::start(honest);
    let queries = [chat("short", 0), chat(&"word ".repeat(4000), 0)];
    assert_says(connect_with(&server, kind("ollama")).await.chat(&queries).await.unwrap_err(), "--context-tokens");
    assert_eq!(server.count(), 0);
    let longer = HttpOptions { context_tokens: 8192.try_into().ok(), ..kind("ollama") };
    assert!(connect_with(&server, longer).await.chat(&queries).await.is_ok());
}

#[tokio::test]
async fn the_list_of_models_tells_the_kind_of_server_and_the_name() {
    let server = Server::start(honest);
    for (owner, expected) in
        [("vllm", "vllm"), ("sglang", "sglang"), ("llamacpp", "llama-server"), ("library", "ollama")]
    {
        server.list(ok(json!({"data": [{"id": "only", "owned_by": owner}]})));
        let identity = connect(&server).await.identity().clone();
        assert_eq!((identity.name.as_str(), identity.details["server"].as_str()), ("only", expected));
    }
    server.list(ok(json!({"data": [{"id": "a"}, {"id": "b"}]})));
    assert_says(http::connect(&server.url().parse().unwrap(), quick()).await.err().unwrap(), r#"such as "a", "b""#);

    server.list(Response::error(404, "no such route"));
    let named = HttpOptions { model: Some("mine".into()), ..quick() };
    assert!(connect_with(&server, named).await.chat(&numbered(1)).await.unwrap()[0].is_ok());
}
