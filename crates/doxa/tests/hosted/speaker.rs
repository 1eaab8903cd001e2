//! A planted model that writes token by token, so that the chance of every whole reply is known.

use serde_json::{Value, json};
use study_stats::Seed;

use crate::script::{completion, ok};
use crate::server::{Request, Response};

pub const OPENING: &str = "Answer:";

/// The chance of each token after the text so far. The empty token ends the turn.
pub type Speaker = fn(&str) -> &'static [(&'static str, f64)];

/// Spells its answers in several ways, and sometimes starts like one only to write something else.
pub fn rambler(text: &str) -> &'static [(&'static str, f64)] {
    match text {
        "" => &[("AD", 0.3), ("DEC", 0.2), ("A", 0.2), ("Well", 0.15), ("**", 0.1), ("Ad", 0.05)],
        "**" => &[("DEC", 0.6), ("AD", 0.4)],
        "A" => &[(" good", 0.75), ("DOPT", 0.25)],
        "Ad" => &[("opt", 1.0)],
        "AD" | "**AD" => &[("OPT", 0.9), ("VICE", 0.1)],
        "DEC" | "**DEC" => &[("LINE", 1.0)],
        "ADOPT" | "**ADOPT" => &[("", 0.8), (".", 0.1), (" nothing", 0.1)],
        _ => &[("", 1.0)],
    }
}

/// The chances that the whole reply is ADOPT and DECLINE, summed over every reply.
pub fn truth(speaker: Speaker, temperature: f64, text: &str) -> [f64; 2] {
    let mut chances = [0.0; 2];
    for (token, chance) in tempered(speaker, temperature, text) {
        let after = match token {
            "" => ["ADOPT", "DECLINE"].map(|word| f64::from(text.trim_matches(['*', '.']).eq_ignore_ascii_case(word))),
            _ => truth(speaker, temperature, &format!("{text}{token}")),
        };
        chances = [0, 1].map(|choice| chances[choice] + chance * after[choice]);
    }
    chances
}

fn tempered(speaker: Speaker, temperature: f64, text: &str) -> Vec<(&'static str, f64)> {
    let best = speaker(text)[0].1;
    let weight = |chance: f64| (chance / best).powf(1.0 / temperature);
    let total: f64 = speaker(text).iter().map(|&(_, chance)| weight(chance)).sum();
    speaker(text).iter().map(|&(token, chance)| (token, weight(chance) / total)).collect()
}

/// What it writes after `start`, why it stops, and OpenAI's form of the list at each token.
fn write(
    speaker: Speaker,
    start: &str,
    limit: &Value,
    temperature: &Value,
    seed: Seed,
) -> (String, &'static str, Value) {
    let start = start.trim_start_matches(OPENING);
    let (mut text, mut steps, mut finish) = (start.to_owned(), Vec::new(), "length");
    for position in 0..limit.as_u64().unwrap() {
        let mut left = seed.index(position).uniform();
        let drawn = tempered(speaker, temperature.as_f64().unwrap_or(1.0), &text).into_iter().find(|(_, chance)| {
            left -= chance;
            left < 1e-12
        });
        let top = speaker(&text).iter().map(|(token, chance)| json!({"token": token, "logprob": chance.ln()}));
        let token = drawn.unwrap().0;
        steps.push(json!({"token": token, "top_logprobs": Value::from_iter(top)}));
        if token.is_empty() {
            finish = "stop";
            break;
        }
        text += token;
    }
    (text[start.len()..].to_owned(), finish, steps.into())
}

/// Serves `speaker` as the server named does. Any that is not told in its own way to continue a reply starts afresh.
pub fn serve(speaker: Speaker, kind: &'static str) -> impl Fn(&Request) -> Response + Send + Sync {
    move |request| {
        let body = &request.body;
        let continues = match kind {
            "llama-server" => true,
            "vllm" => body["continue_final_message"] == true && body["add_generation_prompt"] == false,
            _ => body["continue_final_message"] == true,
        };
        let last = body["messages"].as_array().unwrap().last().unwrap();
        let start = if continues && last["role"] == "assistant" { request.prompt() } else { "" };
        let limit = body.get("max_tokens").unwrap_or(&body["max_completion_tokens"]);
        let (text, finish, steps) =
            write(speaker, start, limit, &body["temperature"], Seed::new(0).child(&request.call));
        let content = if kind == "llama-server" { format!("{start}{text}") } else { text };
        ok(completion(
            json!({"message": {"content": content}, "finish_reason": finish, "logprobs": {"content": steps}}),
        ))
    }
}

/// Ollama's own routes, with a template that closes every message and a model that ships with `top_k 1`.
pub fn ollama(speaker: Speaker) -> impl Fn(&str, &Value) -> Response + Send + Sync {
    move |route, body| {
        let options = &body["options"];
        let start = match route {
            "GET /api/version" => return ok(json!({"version": "0.24.0"})),
            "POST /api/chat" if body["_debug_render_only"] == true => {
                return ok(json!({"_debug_info": {"rendered_template": format!("{}<turn>", body["messages"])}}));
            }
            "POST /api/generate" if body["raw"] == true => {
                body["prompt"].as_str().unwrap().split_once("<turn>").unwrap().1
            }
            _ => "",
        };
        assert!(body["truncate"] == false && body["think"] == false && options["presence_penalty"] == 0, "{body}");
        let temperature = if options["top_k"].is_null() { &json!(0) } else { &options["temperature"] };
        let seed = Seed::new(0).child(&body.to_string());
        let (text, finish, steps) = write(speaker, start, &options["num_predict"], temperature, seed);
        let mut response = json!({"done": true, "done_reason": finish, "logprobs": steps});
        match route {
            "POST /api/generate" => response["response"] = text.into(),
            _ => response["message"] = json!({"content": text}),
        }
        ok(response)
    }
}
