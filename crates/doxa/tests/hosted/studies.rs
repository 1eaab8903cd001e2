//! Whole studies on a server: with faults, from the store, and from a result folder.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use doxa::Study;
use llm_backend::LanguageModel;

use crate::script::{answer, flaky, honest, listing, ok, saying};
use crate::server::{Response, Server};
use crate::support::{Desk, Printed, SMALLEST, STUDY, assert_says, connect_with, limited};

#[tokio::test]
async fn a_study_with_three_requests_in_ten_failing_equals_a_clean_one() {
    let faulty = flaky(usize::MAX);
    let faulty = Server::start(move |request| if request.number == 7 { Response::Endless } else { faulty(request) });
    let mut results = Vec::new();
    for server in [&Server::start(honest), &faulty] {
        let model = connect_with(server, limited(|limits| limits.timeout = Duration::from_secs(2))).await;
        let run = Study::parse(STUDY).unwrap().run_on(&[Arc::new(model) as Arc<dyn LanguageModel>]).await.unwrap();
        results.push((run.json().clone(), run.report().to_string()));
    }
    assert_eq!(results[0], results[1]);
    assert!(faulty.repeats() as f64 > 0.27 * faulty.count() as f64, "{} of {}", faulty.repeats(), faulty.count());
}

#[test]
fn a_command_on_a_failing_server_writes_the_tables_of_a_clean_run() {
    let desk = Desk::new();
    for (out, server) in [("clean", Server::start(honest)), ("faulty", Server::start(flaky(3)))] {
        desk.run(&format!("kernel --out {out} --base-url {}", server.url()));
    }
    assert_eq!(desk.results("faulty"), desk.results("clean"));
}

#[test]
fn a_society_with_a_failed_call_is_dropped_whole_and_a_rerun_repeats_only_what_it_lacks() {
    let (desk, clean) = (Desk::new(), Server::start(honest));
    desk.run(&format!("run study.toml --out clean --base-url {}", clean.url()));
    // The last call is a turn of the last society's last round.
    let last = clean.requests().pop().unwrap().call;
    let server = Server::start(move |request| match request.call == last && request.attempt == 0 {
        true => ok(serde_json::json!({"error": {"code": 502, "message": "the provider failed"}})),
        false => honest(request),
    });
    let study = format!("run study.toml --retries 0 --base-url {}", server.url());
    let report = desk.run(&format!("{study} --out failed"));
    assert_says(&report, &format!("1 of {} calls to scripted failed", clean.count()));
    assert_says(&report, "1 of 10 runs on remote-work were dropped whole");
    assert!(server.requests().iter().all(|request| !request.prompt().contains("provider failed")));

    desk.run(&format!("{study} --out replayed --offline"));
    assert_eq!(desk.results("replayed"), desk.results("failed"));
    assert_ne!(desk.results("failed"), desk.results("clean"));
    desk.run(&format!("{study} --out mended"));
    assert_eq!((server.repeats(), desk.results("mended")), (1, desk.results("clean")));
}

#[test]
fn a_finished_study_replays_from_the_store_and_from_its_folder_alone() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let study = format!("run study.toml --base-url {}", server.url());
    assert_says(desk.refusal(&format!("{study} --offline")), "there is no store");
    desk.run(&format!("{study} --out first"));
    let calls = server.count();
    desk.run(&format!("{study} --out warm"));
    // Whatever asks this server anything now is stopped.
    server.list(Response::error(401, "gone"));
    desk.run(&format!("{study} --out offline --offline"));
    assert_says(desk.refusal(&format!("{study} --offline --seed 1")), "lacks");

    let colleague = Desk::new();
    fs::rename(desk.path("offline"), colleague.path("received")).unwrap();
    colleague.run("run received --out recomputed");
    assert!(server.count() == calls && !colleague.path("store").exists());
    for results in [desk.results("warm"), colleague.results("received"), colleague.results("recomputed")] {
        assert_eq!(results, desk.results("first"));
    }
    assert!(desk.files("warm")["answers.jsonl"] == desk.files("first")["answers.jsonl"]);
}

#[test]
fn a_local_run_replays_with_no_model_on_the_machine() {
    let desk = Desk::new();
    desk.prompts(0..2);
    let score = format!("score prompts.jsonl --model {SMALLEST}");
    let scores = desk.run(&score);
    let bare = [("HF_HUB_CACHE", desk.path("empty").display().to_string()), ("HF_HUB_OFFLINE", "1".into())];
    assert_eq!(Printed::by(desk.command(&format!("{score} --offline")).envs(bare.clone())).out, scores);
    assert_says(Printed::by(desk.command(&score).envs(bare)).messages, "not in the cache");
}

#[test]
fn identical_calls_in_one_run_are_made_once_even_without_the_store() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.write("twice.toml", STUDY.repeat(2));
    desk.prompts([5, 6, 5, 5]);
    desk.run(&format!("run twice.toml --no-cache --base-url {}", server.url()));
    assert_eq!(desk.run(&format!("score prompts.jsonl --no-cache --base-url {}", server.url())).lines().count(), 4);
    assert!(server.repeats() == 0 && !desk.path("store").exists());
}

#[test]
fn replicates_differ_and_a_seed_fixes_them_at_any_concurrency() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    for (out, flags) in [("one", "--concurrency 1"), ("many", "--concurrency 32"), ("other", "--seed 1")] {
        desk.run(&format!("run study.toml --no-cache --out {out} {flags} --base-url {}", server.url()));
        if out == "one" {
            let seeds: Vec<_> = server.requests().iter().filter_map(|request| request.body["seed"].as_u64()).collect();
            assert_eq!(BTreeSet::from_iter(&seeds).len(), seeds.len());
        }
    }
    assert_eq!(desk.results("one"), desk.results("many"));
    assert_ne!(desk.results("one"), desk.results("other"));
}

#[test]
fn a_kernel_says_when_it_is_a_bound_or_sampled() {
    let desk = Desk::new();
    let bounded = Server::start(|_| ok(listing(&[("AD", -0.1), ("MAIN", -3.0), ("I", -5.0)])));
    assert_says(desk.run(&format!("kernel --base-url {}", bounded.url())), "is a bound");
    let sampled = Server::start(|request| if request.wants_logprobs() { ok(saying("x")) } else { honest(request) });
    let report = desk.run(&format!("kernel --choice-samples 4 --base-url {}", sampled.url()));
    assert_says(&report, "showed no log-probabilities");
    assert_says(&report, "intervals");
}

#[test]
fn who_really_answered_is_recorded_and_a_mixture_is_reported() {
    let server = Server::start(|request| {
        let mut response = answer(request);
        response["provider"] = ["North", "South"][request.number % 2].into();
        response["system_fingerprint"] = "fp_7".into();
        ok(response)
    });
    let desk = Desk::new();
    assert_says(desk.run(&format!("kernel --out out --base-url {}", server.url())), "scripted at North (");
    let answers = String::from_utf8(desk.files("out").remove("answers.jsonl").unwrap()).unwrap();
    assert_says(answers, r#""responder":{"model":"scripted","provider":"South","fingerprint":"fp_7"}"#);
}

#[test]
fn answers_from_another_model_than_the_one_named_say_so() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let kernel = |name: &str| desk.run(&format!("kernel --peers 2 --base-url {} --model {name}", server.url()));
    assert_says(kernel("larger"), "does not list larger. These answers are from its only model, scripted.");
    assert!(!kernel("scripted").contains("does not list"));
}
