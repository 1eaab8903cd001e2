//! A planted language model for the scripted server. Its answers depend only on the prompt and the seed.

use serde_json::{Value, json};
use study_stats::Seed;

use crate::server::{Request, Response};

/// Pairs of answers, each with the token that it starts with.
const ANSWERS: [[(&str, &str); 2]; 3] =
    [[("ADOPT", "AD"), ("DECLINE", "DEC")], [("MAINTAIN", "MAIN"), ("ABANDON", "AB")], [("Yes", "Yes"), ("No", "No")]];

/// A whole response around one choice.
pub fn completion(choice: Value) -> Value {
    json!({"model": "scripted", "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})
}

pub fn saying(content: impl Into<Value>) -> Value {
    completion(json!({"message": {"content": content.into()}, "finish_reason": "stop"}))
}

/// A response whose likeliest first tokens have these log-probabilities.
pub fn listing(tokens: &[(&str, f64)]) -> Value {
    let entry =
        |&(token, logprob): &(&str, f64)| json!({"token": token, "logprob": logprob, "bytes": token.as_bytes()});
    let top: Vec<_> = tokens.iter().map(entry).collect();
    let logprobs = json!({"content": [{"top_logprobs": top}]});
    completion(json!({"message": {"content": "x"}, "finish_reason": "length", "logprobs": logprobs}))
}

pub fn ok(body: Value) -> Response {
    Response::new(200, body)
}

/// The planted chance of the first answer of a pair.
pub fn chance(prompt: &str) -> f64 {
    0.55 + 0.4 * Seed::new(0).child(prompt).uniform()
}

pub fn honest(request: &Request) -> Response {
    ok(answer(request))
}

pub fn answer(request: &Request) -> Value {
    let prompt = request.prompt();
    let pair = ANSWERS.iter().find(|[(yes, _), (no, _)]| prompt.contains(yes) && prompt.contains(no));
    if request.wants_logprobs() {
        let [(_, yes), (_, no)] = pair.unwrap_or(&ANSWERS[2]);
        let answers = [(*yes, (0.9 * chance(prompt)).ln()), (*no, (0.9 - 0.9 * chance(prompt)).ln())];
        return listing(&[&answers[..], &[("the", -6.0); 18]].concat());
    }
    let greedy = request.body["temperature"] == 0.0;
    let draw = if greedy { 0.0 } else { Seed::new(0).child(&request.call).uniform() };
    let number = (draw * 101.0) as u8;
    let text = match pair {
        Some([(yes, _), (no, _)]) => (if draw < chance(prompt) { yes } else { no }).to_string(),
        None if prompt.contains("France") => "The capital of France is Paris.".into(),
        None if prompt.contains("sentence") => format!("I have reason {number} to think so."),
        None => number.to_string(),
    };
    let limit = request.body["max_tokens"].as_u64().map_or(usize::MAX, |limit| limit as usize);
    let words: Vec<_> = text.split_inclusive(' ').collect();
    let written = &words[..words.len().min(limit)];
    let finish_reason = if written == words { "stop" } else { "length" };
    let mut reply = completion(json!({"message": {"content": written.concat()}, "finish_reason": finish_reason}));
    reply["usage"]["completion_tokens"] = written.len().into();
    reply
}

/// Ways for a request to fail that a later attempt gets past.
pub fn passing_faults() -> Vec<Response> {
    let partial = |extra: (&str, Value)| {
        let mut response = saying("99");
        response["choices"][0][extra.0] = extra.1;
        ok(response)
    };
    vec![
        Response::error(408, "too slow"),
        Response::error(429, "slow down"),
        Response::error(500, "oops"),
        Response::new(502, "<html>Bad gateway</html>"),
        Response::error(503, "loading the model"),
        Response::new(429, json!({"error": {"code": "rate_limit_exceeded", "message": "too many"}})),
        Response::new(429, json!({"error": {"code": null, "type": "slow_down", "message": "too fast"}})),
        Response::new(402, json!({"error": {"code": 402, "message": "in flight"}})).header("retry-after", "0"),
        ok(json!({"error": {"code": 502, "message": "the provider failed"}})),
        ok(json!({"error": {"code": 400, "metadata": {"error_type": "rate_limit_exceeded"}}})),
        ok(json!({"object": "error", "code": 500, "message": "as older vLLM says it"})),
        partial(("error", json!({"code": 502, "message": "the provider went away"}))),
        partial(("finish_reason", "error".into())),
        partial(("finish_reason", "abort".into())),
        ok(json!({"choices": []})),
        Response::new(200, "\n \n \n"),
        Response::new(200, ": OPENROUTER PROCESSING\n\n"),
        Response::new(200, r#"{"choices": [{"message": {"content": "9"#),
        Response::Reset,
        Response::Truncated,
    ]
}

/// Fails three requests in ten, in mixed ways, but none after a call's first `attempts`.
pub fn flaky(attempts: usize) -> impl Fn(&Request) -> Response + Send + Sync {
    let faults = passing_faults();
    move |request| {
        let seed = Seed::new(1).child(&request.call).index(request.attempt as u64);
        if request.attempt >= attempts || seed.uniform() >= 0.3 {
            return honest(request);
        }
        faults[(seed.child("fault").uniform() * faults.len() as f64) as usize].clone()
    }
}
