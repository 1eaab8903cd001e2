//! Reads a response that reports no error.

use serde_json::Value;

use super::Prices;
use super::fault::Fault;
use super::top::Top;
use crate::{Failure, FailureKind, Reply, Responder, Usage};

pub(super) struct Completion {
    body: Value,
    content: String,
    thoughts: String,
}

/// What a request took, from the `usage` of its response.
pub(super) fn usage(usage: &Value, prices: Option<Prices>) -> Usage {
    // No prompt is empty, so a server that counts none does not count.
    let prompt = usage["prompt_tokens"].as_u64().filter(|tokens| *tokens > 0);
    // Some services count reasoning beside `completion_tokens` rather than within it.
    let reasoning =
        usage["completion_tokens_details"]["reasoning_tokens"].as_u64().or(usage["reasoning_tokens"].as_u64());
    let stated = usage["completion_tokens"].as_u64();
    let beside =
        stated.zip(reasoning).filter(|(stated, reasoning)| reasoning >= stated).map(|(a, b)| a.saturating_add(b));
    let by_total = usage["total_tokens"].as_u64().zip(prompt).map(|(total, prompt)| total.saturating_sub(prompt));
    let completion = stated.max(by_total.or(beside));

    let dollars = |cost: &Value| cost.as_f64().filter(|cost| (0.0..1e9).contains(cost));
    let (own, upstream) = (dollars(&usage["cost"]), dollars(&usage["cost_details"]["upstream_inference_cost"]));
    // With the user's own provider key, OpenRouter's cost is only its fee. Without, it includes the provider's.
    let upstream = upstream.filter(|_| usage["is_byok"].as_bool().unwrap_or(upstream > own));
    let cost = own.into_iter().chain(upstream).reduce(|fee, rest| fee + rest);
    Usage {
        prompt_tokens: prompt.unwrap_or(0),
        completion_tokens: completion.unwrap_or(0),
        cost: cost.or_else(|| Some(prices?.of(prompt?, completion?))),
    }
}

/// The text of a field that is a string, or a list of parts of which those of `kind` count.
fn text_of(value: &Value, kind: &str) -> String {
    let part = |part: &Value| match part["type"].as_str().map(|stated| stated.trim_start_matches("output_")) {
        Some(stated) if stated == kind => text_of(part.get(kind).unwrap_or(&part["text"]), "text"),
        None if kind == "text" => text_of(part.get("text").unwrap_or(part), kind),
        _ => String::new(),
    };
    match value {
        Value::String(text) if kind == "text" => text.clone(),
        Value::Array(parts) => parts.iter().map(part).collect(),
        _ => String::new(),
    }
}

fn unless_blank(text: &str) -> Option<String> {
    Some(text.to_owned()).filter(|text| !text.trim().is_empty())
}

impl Completion {
    /// `echoed` is the reply's opening, on a server that repeats it.
    pub(super) fn new(body: Value, echoed: Option<&str>) -> Result<Self, Fault> {
        let choice = &body["choices"][0];
        if !choice.is_object() {
            return Err(Fault::Passing("the response has no choices".into()));
        }
        let message = &choice["message"];
        let content = text_of(&message["content"], "text");
        let content = echoed.and_then(|opening| content.strip_prefix(opening)).unwrap_or(&content).to_owned();
        let apart = |kind| text_of(&message[kind], "text") + &text_of(&message["content"], kind);
        let refusal = unless_blank(&apart("refusal"));
        if choice["finish_reason"] == "content_filter" || refusal.is_some() {
            let detail = "the model or its provider declined to answer".into();
            let raw = refusal.or_else(|| unless_blank(&content));
            return Err(Fault::Query(Failure { kind: FailureKind::Refused, detail, raw }));
        }
        if choice["finish_reason"] == "abort" {
            return Err(Fault::Passing("the server abandoned the reply".into()));
        }
        let thoughts =
            ["reasoning", "reasoning_content", "thinking"].map(apart).into_iter().find(|text| !text.is_empty());
        Ok(Self { content, thoughts: thoughts.unwrap_or_default(), body })
    }

    pub(super) fn responder(&self) -> Responder {
        let field = |name: &str| self.body[name].as_str().map(str::to_owned);
        Responder { model: field("model"), provider: field("provider"), fingerprint: field("system_fingerprint") }
    }

    pub(super) fn reply(&self, usage: Usage) -> Result<Reply, Fault> {
        let cut_off = self.body["choices"][0]["finish_reason"] == "length";
        let is_thinking = self.content.trim_start().starts_with("<think>") && !self.content.contains("</think>");
        match unless_blank(&self.content) {
            text if cut_off && (text.is_none() || is_thinking) => {
                Err(Fault::Starved(unless_blank(&self.thoughts).or(text)))
            }
            Some(text) => Ok(Reply { text, cut_off, usage }),
            None => {
                let content = &self.body["choices"][0]["message"]["content"];
                let raw = unless_blank(&self.thoughts).or(content.as_array().map(|_| content.to_string()));
                Err(Fault::Query(Failure { kind: FailureKind::Unreadable, detail: "the reply is empty".into(), raw }))
            }
        }
    }

    /// Whether the log-probabilities are in the form of the older completions API, with each list keyed by text.
    pub(super) fn has_keyed_lists(&self) -> bool {
        let logprobs = &self.body["choices"][0]["logprobs"];
        !logprobs["content"].is_array() && logprobs["tokens"].is_array()
    }

    /// Each token that was written, with the list that it was drawn from. There is at least one.
    pub(super) fn steps(&self) -> Result<Vec<(String, Top)>, Fault> {
        let inline = Some(self.content.as_str()).filter(|content| content.trim_start().starts_with("<think>"));
        if let Some(thoughts) = unless_blank(&self.thoughts).or(inline.map(str::to_owned)) {
            return Err(Fault::Starved(Some(thoughts)));
        }
        let logprobs = &self.body["choices"][0]["logprobs"];
        let keyed = self.has_keyed_lists();
        let mut steps = Vec::new();
        for (at, written) in
            logprobs[if keyed { "tokens" } else { "content" }].as_array().into_iter().flatten().enumerate()
        {
            let (written, listed): (_, Vec<_>) = if keyed {
                let listed = logprobs["top_logprobs"][at].as_object().into_iter().flatten();
                (written, listed.filter_map(|(token, logprob)| Some((token.clone(), logprob.as_f64()?))).collect())
            } else {
                (
                    &written["token"],
                    written["top_logprobs"].as_array().into_iter().flatten().filter_map(entry).collect(),
                )
            };
            let Some(top) = Top::new(listed).map_err(Fault::Rejected)? else { break };
            steps.push((written.as_str().unwrap_or_default().to_owned(), top));
        }
        if steps.is_empty() { Err(Fault::Query(no_logprobs())) } else { Ok(steps) }
    }
}

fn entry(entry: &Value) -> Option<(String, f64)> {
    let bytes: Vec<u8> = serde_json::from_value(entry["bytes"].clone()).unwrap_or_default();
    let token =
        if str::from_utf8(&bytes).is_ok() { entry["token"].as_str()?.into() } else { String::from_utf8_lossy(&bytes) };
    Some((token.into_owned(), entry["logprob"].as_f64()?))
}

pub(super) fn no_logprobs() -> Failure {
    Failure::new(FailureKind::NoLogprobs, "the server shows no log-probabilities for this model")
}
