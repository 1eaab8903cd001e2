//! `doxa score`.

use std::fs;

use serde_json::{Value, json};

use crate::script::{chance, honest, listing, ok, saying};
use crate::server::{Response, Server};
use crate::support::{Desk, Printed, assert_says};

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn score(server: &Server) -> String {
    format!("score prompts.jsonl --base-url {}", server.url())
}

#[test]
fn scores_come_in_the_order_of_the_input() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..50);
    let scores = desk.run(&format!("{} --out out", score(&server)));
    assert_eq!(scores.lines().count(), 50);
    for (id, line) in lines(&scores).into_iter().enumerate() {
        let yes = (0.9 * chance(&format!("Is {id} lucky? Yes or No."))).ln();
        assert_eq!((&line["id"], &line["logprobs"][0]), (&id.into(), &yes.into()));
    }
    assert_eq!(desk.run(&format!("{} --replay out", score(&server))), scores);

    desk.prompts(0..3);
    let fewer = desk.run(&format!("{} --out out", score(&server)));
    assert_eq!(fs::read_to_string(desk.path("out/scores.jsonl")).unwrap(), scores);
    assert_eq!(fs::read_to_string(desk.path("out/score/scores.jsonl")).unwrap(), fewer);
}

#[test]
fn a_server_that_is_away_is_replayed_only_for_a_named_model() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..3);
    let (unnamed, named) = (score(&server), format!("{} --model scripted", score(&server)));
    let scores = [&unnamed, &named].map(|arguments| desk.run(arguments));
    drop(server);
    assert_says(desk.refusal(&unnamed), "cannot reach");
    assert_eq!([format!("{unnamed} --offline"), named].map(|arguments| desk.run(&arguments)), scores);
}

#[test]
fn what_a_server_did_not_show_is_null() {
    let server = Server::start(|request| match &request.prompt()[..4] {
        "Is 0" => ok(listing(&[("No", -0.5), ("I", -3.0)])),
        "Is 1" => ok(listing(&[("I", -0.5)])),
        _ => Response::error(400, "the prompt is too long"),
    });
    let desk = Desk::new();
    desk.prompts(0..3);
    let printed = Printed::by(&mut desk.command(&score(&server)));
    let lines = lines(&printed.out);
    assert_eq!(lines[0], json!({"id": 0, "logprobs": [null, -0.5], "at_most": [-3.0, null]}));
    assert!(lines[1..].iter().all(|line| line["logprobs"] == json!([null, null]) && line["error"].is_string()));
    assert!(!printed.succeeded);
    assert_says(printed.messages, "line 3 (id 2): HTTP 400: the prompt is too long");

    assert_says(desk.refusal(&score(&Server::start(|_| ok(saying("Yes"))))), "no log-probabilities");
}

#[test]
fn files_as_people_save_them_give_the_same_scores() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    desk.prompts(0..3);
    let (clean, scores) = (fs::read_to_string(desk.path("prompts.jsonl")).unwrap(), desk.run(&score(&server)));
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        format!("\n{}", clean.replace('\n', "  \n\n").trim_end()).into_bytes(),
        clean.replace('\n', "\r").replace("user", " User").into_bytes(),
        clean.replace(r#""choices""#, r#""note":"mine","choices""#).into_bytes(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        desk.write("prompts.jsonl", saved);
        assert_eq!(desk.run(&score(&server)), scores);
    }
}

#[test]
fn a_mistake_is_named_with_its_line_before_any_call() {
    let (desk, server) = (Desk::new(), Server::start(honest));
    let good = r#"{"id": "a", "messages": [{"role": "user", "content": "?"}], "choices": ["Yes", "No"]}"#;
    for (from, to, words) in [
        ("]}", "]", "line 2, column"),
        ("choices", "choises", "line 2 (id \"a\"): missing field `choices`"),
        ("user", "human", "line 2 (id \"a\"): unknown variant `human`"),
        ("No", "Yes", "line 2 (id \"a\"): give one or more choices, all different"),
        (good, "[1]", "line 2: each line must be one object"),
    ] {
        desk.write("prompts.jsonl", format!("{good}\n{}", good.replace(from, to)));
        assert_says(desk.refusal(&score(&server)), words);
    }
    desk.write("prompts.jsonl", format!("[\n{good}\n]"));
    assert_says(desk.refusal(&score(&server)), "is a JSON array");
    desk.write("prompts.jsonl", "\n");
    assert_says(desk.refusal(&score(&server)), "has no prompts");
    assert_eq!(server.count(), 0);
}
