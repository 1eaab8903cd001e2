//! What the store answers, and what it does not.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use llm_backend::http::HttpOptions;
use llm_backend::local::{LocalModel, LocalOptions};
use llm_backend::store::{Store, Transcript};
use llm_backend::{
    AnswerQuery, ChatModel, ChatQuery, DrawQuery, Identity, LogitModel, Message, Model, ModelStack, Probability,
    Readout, Temperature,
};
use serde_json::json;

use crate::conformance::{chat, choose};
use crate::script::{honest, ok};
use crate::server::Server;
use crate::support::{Desk, Printed, SMALLEST, assert_says, connect, connect_with, limited, numbered, quick};

fn stored(model: ModelStack, desk: &Desk) -> ModelStack {
    model.with_store(Arc::new(Store::open(&desk.path("store")).unwrap()), "model").unwrap()
}

/// Files that SmolLM2-135M's answers made in format 1. Every later release must read them, so never make them again.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hosted/format-1").join(name)
}

#[tokio::test]
async fn twenty_samples_are_twenty_draws_and_the_same_twenty_every_time() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let queries: Vec<_> = (0..20).map(|seed| chat("A number?", seed)).collect();
    let replies = stored(connect(&server).await, &desk).chat(&queries).await.unwrap();
    assert!(BTreeSet::from_iter(replies.iter().map(|reply| &reply.as_ref().unwrap().text)).len() > 15);
    assert_eq!(stored(connect(&server).await, &desk).chat(&queries).await.unwrap(), replies);
    assert_eq!(server.count(), 20);
}

#[tokio::test]
async fn whatever_affects_an_answer_is_in_its_key_and_nothing_else_is() {
    let (desk, server, elsewhere) = (Desk::new(), Server::start(honest), Server::start(honest));
    let is_new = async |server: &Server, options, query: ChatQuery| {
        let before = server.count();
        stored(connect_with(server, options).await, &desk).chat(&[query]).await.unwrap();
        server.count() > before
    };
    let query = || chat("A number?", 0);
    assert!(is_new(&server, quick(), query()).await);
    assert!(!is_new(&server, limited(|limits| limits.retries = 1), query()).await);
    for query in [
        ChatQuery { temperature: 0.7, ..query() },
        ChatQuery { max_tokens: 9, ..query() },
        ChatQuery { seed: 1, ..query() },
        ChatQuery { messages: vec![Message::system("A number?")], ..query() },
    ] {
        assert!(is_new(&server, quick(), query).await);
    }
    let openrouter = || HttpOptions { server: "openrouter".parse().ok(), ..quick() };
    for options in [
        HttpOptions { model: Some("another".into()), ..quick() },
        HttpOptions { omit: vec!["seed".into()], ..quick() },
        HttpOptions { extra_body: serde_json::from_str(r#"{"top_k": 5}"#).unwrap(), ..quick() },
        HttpOptions { reasoning_tokens: 100, ..quick() },
        openrouter(),
        HttpOptions { provider: Some("one".into()), ..openrouter() },
    ] {
        assert!(is_new(&server, options, query()).await);
    }
    assert!(is_new(&elsewhere, quick(), query()).await);
    server.list(ok(json!({"data": [{"id": "scripted", "root": "other weights"}]})));
    assert!(is_new(&server, quick(), query()).await);
    for (size, context, expected) in [(700, 1024, true), (700, 8192, false), (400, 8192, true)] {
        let meta = json!({"size": size, "n_ctx": context});
        server.list(ok(json!({"data": [{"id": "scripted", "owned_by": "llamacpp", "meta": meta}]})));
        assert_eq!(is_new(&server, quick(), query()).await, expected);
    }
}

#[test]
fn a_local_model_is_known_by_its_revision_arithmetic_and_contents() {
    let open = |name: &str| LocalModel::open(name, LocalOptions::default()).unwrap();
    let (desk, downloaded) = (Desk::new(), open(SMALLEST));
    let Identity { details, .. } = downloaded.identity();
    assert!(details["revision"].len() == 40 && details.contains_key("arithmetic"), "{details:?}");

    fs::copy(downloaded.folder().join("config.json"), desk.path("config.json")).unwrap();
    let with_weights = |weights: &str| {
        desk.write("model.safetensors", weights);
        open(desk.path("").to_str().unwrap()).identity().clone()
    };
    assert_eq!(with_weights("before"), with_weights("before"));
    assert_ne!(with_weights("before"), with_weights("beforf"));
}

#[tokio::test]
async fn an_error_inside_a_200_is_never_given_in_place_of_a_call() {
    let server = Server::start(|request| match (request.prompt(), request.attempt) {
        ("3", 0) => ok(json!({"error": {"code": 502, "message": "the provider failed"}})),
        _ => honest(request),
    });
    let desk = Desk::new();
    let failures = async || {
        let model = stored(connect_with(&server, limited(|limits| limits.retries = 0)).await, &desk);
        (model.chat(&numbered(10)).await.unwrap().iter().filter(|outcome| outcome.is_err()).count(), server.count())
    };
    assert_eq!([failures().await, failures().await, failures().await], [(1, 10), (0, 11), (0, 11)]);
}

#[cfg(unix)]
#[test]
fn a_store_replays_from_a_folder_that_cannot_be_written() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65534;
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..3);
    let score = format!("score prompts.jsonl --store 100%?#/store --base-url {}", server.url());
    let scores = desk.run(&score);
    // Permissions do not bind root, so it runs a copy of the program as another user.
    fs::copy(env!("CARGO_BIN_EXE_doxa"), desk.path("doxa")).unwrap();
    let mut doxa = desk.here(std::process::Command::new(desk.path("doxa")), &format!("{score} --offline"));
    if fs::metadata(desk.path("doxa")).unwrap().uid() == 0 {
        doxa.uid(NOBODY).gid(NOBODY);
    }
    let allow = |name, mode| fs::set_permissions(desk.path(name), fs::Permissions::from_mode(mode)).unwrap();
    for (name, mode) in [("", 0o755), ("prompts.jsonl", 0o444), ("100%?#/store", 0o444), ("100%?#", 0o555)] {
        allow(name, mode);
    }
    let printed = Printed::by(&mut doxa);
    allow("100%?#", 0o755);
    assert_eq!(printed.out, scores, "{}", printed.messages);
}

#[test]
fn a_store_of_format_1_still_replays() {
    let desk = Desk::new();
    fs::copy(fixture("responses.sqlite"), desk.path("store")).unwrap();
    fs::copy(fixture("prompts.jsonl"), desk.path("prompts.jsonl")).unwrap();
    let scores = fs::read_to_string(fixture("scores.jsonl")).unwrap();
    assert_eq!(desk.run(&format!("score prompts.jsonl --offline --model {SMALLEST}")), scores);

    fs::copy(fixture("answers.jsonl"), desk.path("answers.jsonl")).unwrap();
    assert_eq!(desk.run(&format!("score prompts.jsonl --replay . --model {SMALLEST}")), scores);
    assert_says(desk.refusal("score prompts.jsonl --offline --model some/other"), "has no answers from");
}

#[tokio::test]
async fn an_opening_a_readout_and_a_temperature_are_each_stored_apart_and_replayed() {
    let (desk, transcript) = (Desk::new(), Transcript::default());
    let local = ModelStack::new(Arc::new(LocalModel::open(SMALLEST, LocalOptions::default()).unwrap()));
    let model = stored(local, &desk).with_transcript(&transcript, "model");
    let plain = choose("Is ice cold? Answer Yes or No.", &["Yes", "No"]);
    let mut opened = plain.clone();
    opened.messages.push(Message::assistant("Answer:"));
    let queries = [
        (&plain).into(),
        (&opened).into(),
        plain.clone().read_as(Readout::Reply, Temperature::ONE),
        plain.read_as(Readout::FirstToken, Temperature::new(0.5).unwrap()),
    ];
    let answers = model.read(&queries).await.unwrap();
    assert!(answers[1..].iter().all(|answer| *answer != answers[0]));

    transcript.write(fs::File::create(desk.path("answers.jsonl")).unwrap()).unwrap();
    let from_store = Arc::new(Store::open(&desk.path("store")).unwrap()).replay("model").unwrap();
    for replay in [from_store, Transcript::load(&desk.path("answers.jsonl")).unwrap().replay("model").unwrap()] {
        assert!(replay.continues_replies() && replay.tempers_distributions());
        assert_eq!(replay.read(&queries).await.unwrap(), answers);
    }
    // Release 0.1.0 closed a final assistant message, and kept the answer under the bare query.
    assert_says(fs::read_to_string(desk.path("answers.jsonl")).unwrap(), r#""query":{"continued":{"choices":"#);
    fs::copy(fixture("responses.sqlite"), desk.path("old")).unwrap();
    let old = Arc::new(Store::open(&desk.path("old")).unwrap()).replay("every kind").unwrap();
    assert_says(old.score(&[opened]).await.unwrap_err(), "cannot continue a reply");
}

#[tokio::test]
async fn a_store_of_format_1_has_every_kind_of_answer_under_todays_keys() {
    let desk = Desk::new();
    fs::copy(fixture("responses.sqlite"), desk.path("store")).unwrap();
    let model = Arc::new(Store::open(&desk.path("store")).unwrap()).replay("every kind").unwrap();
    let query = choose("Is ice cold? Answer Yes or No.", &["Yes", "No"]);
    let whole = AnswerQuery {
        messages: query.messages.clone(),
        answers: query.choices.clone().into(),
        temperature: Default::default(),
    };
    let choices = model.score(&[query]).await.unwrap().remove(0).unwrap();
    let spread = model.distribution(std::slice::from_ref(&whole)).await.unwrap().remove(0).unwrap();
    let drawn = model.draw(&[DrawQuery { query: whole, seed: 1 }]).await.unwrap().remove(0);
    let reply = model.chat(&[chat("Say hello.", 1)]).await.unwrap().remove(0).unwrap();
    assert_eq!(choices[0], Probability::Exact { logprob: -1.0739454546933354 });
    assert_eq!((spread.probabilities, drawn), (vec![0.15273213340731578, 0.12157593038292824], Ok(1)));
    assert_eq!((reply.text.as_str(), reply.cut_off), ("*I am stuck in a tight space", true));
}
