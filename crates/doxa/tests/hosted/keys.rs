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
