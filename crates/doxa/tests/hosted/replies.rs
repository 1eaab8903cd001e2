//! The chance that the reply is the answer, and replies that continue an opening, on every kind of server.

use std::num::NonZeroU32;

use llm_backend::Probability::{AtMost, Exact, Sampled};
use llm_backend::{
    ChatModel, ChatQuery, FailureKind, LogitModel, Message, Model, ModelStack, Probability, Readout, ReadoutQuery,
    Temperature,
};
use serde_json::json;

use crate::conformance::{chat, choose};
use crate::script::{listing, ok};
use crate::server::Server;
use crate::speaker::{OPENING, Speaker, ollama, rambler, serve, truth};
use crate::support::{Desk, assert_says, connect, connect_with, kind};

const CONTINUING: [&str; 4] = ["llama-server", "vllm", "sglang", "ollama"];

async fn open(speaker: Speaker, name: &'static str) -> (Server, ModelStack) {
    let server = Server::start(serve(speaker, name));
    if name == "ollama" {
        server.route(ollama(speaker));
    }
    let model = connect_with(&server, kind(name)).await;
    (server, model)
}

fn question(temperature: f64, opening: Option<&str>) -> ReadoutQuery {
    let mut query = choose("ADOPT or DECLINE?", &["ADOPT", "DECLINE"]);
    query.messages.extend(opening.map(Message::assistant));
    query.read_as(Readout::Reply, Temperature::new(temperature).unwrap())
}

async fn read(model: &ModelStack, query: ReadoutQuery) -> Vec<Probability> {
    model.read(&[query]).await.unwrap().remove(0).unwrap()
}

#[track_caller]
fn assert_near(measured: &[Probability], expected: [f64; 2], tolerance: f64) {
    let is_near = |(measured, expected): (&Probability, f64)| match *measured {
        Exact { logprob } => (logprob.exp() - expected).abs() <= tolerance,
        AtMost { logprob } => expected <= logprob.exp() && logprob.exp() <= tolerance,
        Sampled { hits, draws } => {
            let draws = f64::from(draws);
            (f64::from(hits) / draws - expected).abs() <= 3.0 * (expected * (1.0 - expected) / draws).sqrt()
        }
    };
    assert!(measured.iter().zip(expected).all(is_near), "{measured:?} against {expected:?}");
}

#[tokio::test]
async fn a_server_that_continues_gives_the_chance_of_the_whole_reply_at_any_temperature_up_to_one() {
    let [adopt, decline] = truth(rambler, 1.0, "");
    assert!((adopt - (0.34 * 0.9 * 0.9 + 0.2 * 0.25 * 0.9 + 0.05)).abs() < 1e-12 && (decline - 0.26).abs() < 1e-12);
    for name in CONTINUING {
        let (_server, model) = open(rambler, name).await;
        for (temperature, opening) in [(1.0, None), (1.0, Some(OPENING)), (0.5, None), (0.0, Some(OPENING))] {
            let measured = read(&model, question(temperature, opening)).await;
            assert!(matches!(measured[0], Exact { .. }), "{name}");
            assert_near(&measured, truth(rambler, temperature, ""), 1e-3);
        }
    }
}

#[tokio::test]
async fn sampling_estimates_the_same_chance_where_lists_cannot_settle_it() {
    for (name, temperature, opening) in
        [("openai", 1.0, None), ("other", 0.8, None), ("llama-server", 2.0, Some(OPENING)), ("ollama", 1.5, None)]
    {
        let (_server, model) = open(rambler, name).await;
        let query = question(temperature, opening);
        let failure = model.read(std::slice::from_ref(&query)).await.unwrap().remove(0).unwrap_err();
        assert_eq!(failure.kind, FailureKind::NoLogprobs, "{name}");
        let measured = read(&model.with_sampling(NonZeroU32::new(500).unwrap()), query).await;
        assert!(matches!(measured[0], Sampled { draws: 500, .. }), "{name}");
        assert_near(&measured, truth(rambler, temperature, ""), 0.0);
    }
}

#[tokio::test]
async fn a_server_that_cannot_continue_is_read_past_markup_in_one_request() {
    fn bold(text: &str) -> &'static [(&'static str, f64)] {
        match text {
            "" => &[("**", 1.0)],
            "**" => &[("DEC", 0.6), ("AD", 0.3), ("Adopt", 0.1)],
            "**AD" => &[("OPT", 1.0)],
            "**DEC" => &[("LINE", 1.0)],
            _ => &[("", 1.0)],
        }
    }
    let (server, model) = open(bold, "openai").await;
    assert_near(&read(&model, question(1.0, None)).await, [0.4, 0.6], 1e-9);
    assert_eq!(server.count(), 1);
}

#[tokio::test]
async fn a_server_that_cannot_continue_gives_no_number_if_its_reply_shows_that_starts_mislead() {
    fn wordy(text: &str) -> &'static [(&'static str, f64)] {
        match text {
            "" => &[("ADOPT", 0.8), ("DECLINE", 0.2)],
            "ADOPT" | "DECLINE" => &[("", 0.7), (" nothing", 0.3)],
            _ => &[("", 1.0)],
        }
    }
    let (_server, model) = open(wordy, "openai").await;
    assert_eq!(model.read(&[question(1.0, None)]).await.unwrap().remove(0).unwrap_err().kind, FailureKind::NoLogprobs);
}

#[tokio::test]
async fn the_word_a_is_no_answer_and_an_unlisted_answer_has_at_most_what_is_left() {
    for readout in [Readout::Reply, Readout::FirstToken] {
        let listed = async |tokens: &'static [(&str, f64)]| {
            let server =
                Server::start(|_| ok(listing(&Vec::from_iter(tokens.iter().map(|&(t, p)| (t, p.ln().max(-9999.0)))))));
            read(&connect(&server).await, ReadoutQuery { readout, ..question(1.0, None) }).await
        };
        assert_near(&listed(&[("A", 0.6), ("DEC", 0.3), ("AD", 0.1)]).await, [0.1, 0.3], 1e-9);
        assert!(matches!(
            listed(&[("A", 0.6), ("DEC", 0.4)]).await[..],
            [AtMost { logprob: -0.52..-0.5 }, Exact { .. }]
        ));
        assert_near(&listed(&[("AD", 1.0), ("DEC", 0.0), ("I", 0.0)]).await, [1.0, 0.0], 1e-5);
        for (tokens, left) in [(&[("AD", 0.9)][..], 0.1), (&[("AD", 0.3)], 0.7)] {
            let [_, AtMost { logprob }] = listed(tokens).await[..] else { panic!("{readout:?}") };
            assert!((logprob.exp() - left).abs() < 1e-9, "{readout:?}: {logprob}");
        }
    }
}

#[tokio::test]
async fn an_opening_is_continued_and_left_out_of_the_reply() {
    let opened = |text| ChatQuery {
        messages: vec![Message::user("?"), Message::assistant(text)],
        temperature: 0.0,
        ..chat("", 0)
    };
    for name in CONTINUING {
        let (_server, model) = open(rambler, name).await;
        let replies = model.chat(&[opened("Answer:DEC"), opened("")]).await.unwrap();
        assert_eq!(Vec::from_iter(replies.into_iter().map(|reply| reply.unwrap().text)), ["LINE", "ADOPT"], "{name}");
    }
}

#[tokio::test]
async fn a_server_that_would_close_an_opening_refuses_it_by_name() {
    let (desk, server) = (Desk::new(), Server::start(serve(rambler, "other")));
    server.route(|_, _| ok(json!({"prompt": "Answer:<end><assistant>"})));
    desk.write(
        "prompts.jsonl",
        json!({"id": 0, "messages": question(1.0, Some(OPENING)).messages, "choices": ["A"]}).to_string(),
    );
    for name in ["openai", "openrouter", "other", "ollama", "llama-server"] {
        assert!(!connect_with(&server, kind(name)).await.continues_replies(), "{name}");
        let score = format!("score prompts.jsonl --server {name} --base-url {}", server.url());
        assert_says(desk.refusal(&score), "scripted cannot continue a reply");
    }
    assert_eq!(server.count(), 0);
}

#[tokio::test]
async fn a_proxy_that_drops_the_request_to_continue_gives_no_number() {
    let server = Server::start(|_| ok(listing(&[("AD", -0.5), ("DEC", -1.0)])));
    let outcome = connect_with(&server, kind("vllm")).await.read(&[question(1.0, None)]).await.unwrap().remove(0);
    assert_eq!(outcome.unwrap_err().kind, FailureKind::NoLogprobs);
}
