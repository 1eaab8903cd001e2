//! Keys go only to their own server, and never into a message or a file.

use serde_json::json;

use crate::script::{answer, honest, ok};
use crate::server::{Request, Response, Server};
use crate::support::{Desk, Printed, assert_says};

const KEY: &str = "sk-made-up-for-this-test-0123456789";

/// Runs `doxa` with [`KEY`] in every variable that could hold one, and checks that it leaves no trace.
fn run(desk: &Desk, arguments: &str) -> Printed {
    let variables = ["MY_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"].map(|name| (name, KEY));
    let printed = Printed::by(desk.command(arguments).envs(variables).env("RUST_LOG", "trace"));
    let files = desk.files(".").into_iter().map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned()));
    for (name, text) in files.chain([("the output".into(), format!("{}{}", printed.out, printed.messages))]) {
        assert!(!text.contains(KEY), "{name} holds the key");
    }
    printed
}

#[test]
fn the_named_key_is_sent_and_the_services_keys_are_not() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..1);
    let score = format!("score prompts.jsonl --no-cache --base-url {}", server.url());
    for flags in ["--server openai", "--server openrouter", "--api-key-env MY_KEY"] {
        assert!(run(&desk, &format!("{score} {flags}")).succeeded);
    }
    for variable in ["OPENAI_API_KEY", "OPENROUTER_API_KEY"] {
        assert_says(run(&desk, &format!("{score} --api-key-env {variable}")).messages, "goes only to https://");
    }
    let sent: Vec<_> = server.requests().into_iter().map(|request| request.authorization).collect();
    assert_eq!(sent, [None, None, Some(format!("Bearer {KEY}"))]);
}

#[test]
fn a_key_that_the_server_repeats_is_hidden() {
    let echo = |request: &Request| {
        let key = request.authorization.as_deref().unwrap();
        let mut response = answer(request);
        response["system_fingerprint"] = key.into();
        match request.number {
            0 => Response::error(500, key),
            1 => Response::new(502, format!("<html>{key}</html>")),
            2 => ok(json!({"error": {"headers": [key]}})),
            3 => ok(json!({"choices": [{"message": {"refusal": key}}]})),
            _ => ok(response),
        }
    };
    let (desk, server) = (Desk::new(), Server::start(echo));
    let kernel =
        format!("kernel --retries 0 --concurrency 1 --out out --api-key-env MY_KEY --base-url {}", server.url());
    assert!(run(&desk, &kernel).succeeded);
    assert_says(String::from_utf8_lossy(&desk.files("out")["answers.jsonl"]), "<html>Bearer [key]</html>");

    for status in [401, 402, 403] {
        let server = Server::start(move |request| Response::error(status, request.authorization.as_deref().unwrap()));
        assert!(!run(&desk, &format!("kernel --api-key-env MY_KEY --base-url {}", server.url())).succeeded);
    }
}

#[test]
fn a_key_typed_in_the_wrong_place_is_not_repeated() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let url = server.url();
    for (flags, words) in [
        (format!("--base-url {url} --api-key-env {KEY}"), "is not set"),
        (format!("--base-url {url}?key={KEY}"), "--api-key-env"),
        (format!("--base-url {}", url.replace("//", &format!("//me:{KEY}@"))), "--api-key-env"),
    ] {
        assert_says(run(&desk, &format!("kernel {flags}")).messages, words);
    }
    assert_eq!(server.count(), 0);
}

#[test]
fn a_key_reaches_no_second_server() {
    let (desk, other) = (Desk::new(), Server::start(honest));
    let elsewhere = other.url();
    let location = format!("{elsewhere}/chat/completions");
    let first = Server::start(move |_| Response::new(307, "").header("location", &location));
    let url = first.url();
    assert_says(run(&desk, &format!("kernel --api-key-env MY_KEY --base-url {url}")).messages, "redirects");

    let models = format!("[[model]]\nbase_url = '{url}'\n[[model]]\nbase_url = '{elsewhere}'\n");
    desk.write("two.toml", format!("{models}[[experiment]]\nkind = 'kernel'"));
    assert_says(run(&desk, "run two.toml --api-key-env MY_KEY").messages, "one server's key");
    assert_eq!(other.count(), 0);
}

#[test]
fn a_key_in_the_extra_body_is_sent_but_never_written() {
    let server = Server::start(|request| match request.number {
        0 => Response::error(500, &request.body["api_key"].to_string()),
        _ => honest(request),
    });
    let desk = Desk::new();
    let body = json!({"api_key": KEY, "extra_headers": {"X-Auth-Token": KEY}, "note": KEY, "top_k": 7});
    let kernel = format!("kernel --peers 2 --retries 0 --json --base-url {} --extra-body {body}", server.url());
    for arguments in [format!("{kernel} --out out"), format!("{kernel} --offline"), "run out --out again".into()] {
        let printed = run(&desk, &arguments);
        assert!(printed.succeeded, "{}", printed.messages);
    }
    assert!(server.requests().iter().all(|request| request.body["api_key"] == KEY));
    assert_says(String::from_utf8_lossy(&desk.files("out")["study.toml"]), "top_k = 7");
    assert_says(run(&desk, "run out/study.toml").messages, "was not saved");
}

#[test]
fn a_models_path_is_saved_as_the_last_parts_that_tell_it_from_the_others() {
    const PATHS: [&str; 2] = ["/home/jdoe/first/final", "/home/jdoe/second/final"];
    let server = Server::start(|request| {
        let mut response = answer(request);
        response["model"] = request.body["model"].clone();
        // The two models differ, so that a replay must tell them apart.
        if request.body["model"] == PATHS[1] {
            response["choices"][0]["logprobs"]["content"][0]["top_logprobs"][0]["logprob"] = (-5.0).into();
        }
        ok(response)
    });
    let desk = Desk::new();
    for (out, listed, named, shown) in [
        ("one", &PATHS[..1], String::new(), "\"final\""),
        ("two", &PATHS, format!(" --model {} --model {}", PATHS[0], PATHS[1]), "second+final"),
    ] {
        server.list(ok(json!({"data": Vec::from_iter(listed.iter().map(|path| json!({"id": path, "root": path})))})));
        let kernel = format!("kernel --peers 2 --base-url {}{named}", server.url());
        assert!(!desk.run(&format!("{kernel} --out {out}")).contains("does not list"));
        desk.run(&format!("{kernel} --offline --out {out}-offline"));
        desk.run(&format!("run {out} --out {out}-again"));
        for folder in [out.to_owned(), format!("{out}-offline"), format!("{out}-again")] {
            assert_eq!(desk.results(&folder), desk.results(out));
            for (name, contents) in desk.files(&folder) {
                let text = String::from_utf8_lossy(&contents);
                assert!(!text.contains("jdoe"), "{folder}/{name}");
            }
        }
        assert_says(String::from_utf8_lossy(&desk.files(out)["answers.jsonl"]), shown);
    }
}

#[test]
fn answers_that_were_saved_with_a_path_and_a_key_as_typed_still_replay() {
    const PATH: &str = "/home/jdoe/final";
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..3);
    let score = format!(
        "score prompts.jsonl --model {PATH} --extra-body {} --base-url {}",
        json!({"api_key": KEY}),
        server.url()
    );
    let scores = desk.run(&format!("{score} --out out"));
    let answers = String::from_utf8(desk.files("out").remove("answers.jsonl").unwrap()).unwrap();
    desk.write("out/answers.jsonl", answers.replace("final", PATH).replace("[key]", KEY));
    assert_eq!(desk.run(&format!("{score} --replay out --out again")), scores);
    assert!(!String::from_utf8_lossy(&desk.files("again")["answers.jsonl"]).contains(KEY));
}

#[test]
fn a_secret_is_known_by_its_name_or_its_form() {
    let secret = json!({"api_key_2": "a", "apiKeyValue": "a", "passwd": "a", "jwt": "a", "u": "x://u:p@h/", "v": "x://h/?key=a"});
    assert!(llm_backend::without_keys(secret.as_object().unwrap()).values().all(|value| value == "[key]"));
    let plain = json!({"prompt_cache_key": "a", "keywords": "a", "site": "x://h/@me?page=2"});
    assert_eq!(&llm_backend::without_keys(plain.as_object().unwrap()), plain.as_object().unwrap());
}

#[test]
fn neither_a_temperature_nor_the_cost_is_hidden_from_the_results() {
    let server = Server::start(|request| {
        let mut response = answer(request);
        response["usage"] = json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0});
        ok(response)
    });
    let (desk, kernel) = (Desk::new(), format!("kernel --base-url {}", server.url()));
    assert_says(run(&desk, &format!(r#"{kernel} --extra-body {{"temperature":0.3}}"#)).messages, "--temperature");
    assert!(!run(&desk, &format!("{kernel} --price-in 100 --price-out 100 --max-cost 0.2")).succeeded);
    assert!(server.count() < 60, "{}", server.count());
}
