//! Reads the answer from a response that reports no error.

use serde_json::Value;

use super::Prices;
use super::fault::Fault;
use super::spelling::Spelling;
use crate::stack::source::{Answer, Query};
use crate::{Failure, FailureKind, Outcome, Probability, Reply, Responder, Usage};

/// Servers write this, or less, in place of a log-probability that they do not have.
const PLACEHOLDER: f64 = -9999.0;

pub(super) struct Completion(pub(super) Value);

impl Completion {
    pub(super) fn responder(&self) -> Responder {
        let field = |name: &str| self.0[name].as_str().map(str::to_owned);
        Responder { model: field("model"), provider: field("provider"), fingerprint: field("system_fingerprint") }
    }

    pub(super) fn usage(&self, prices: Option<Prices>) -> Usage {
        let usage = &self.0["usage"];
        let (prompt, completion) = (usage["prompt_tokens"].as_u64(), usage["completion_tokens"].as_u64());
        let stated = usage["cost"].as_f64().filter(|cost| (0.0..1e9).contains(cost));
        Usage {
            prompt_tokens: prompt.unwrap_or(0),
            completion_tokens: completion.unwrap_or(0),
            cost: stated.or_else(|| Some(prices?.of(prompt?, completion?))),
        }
    }

    pub(super) fn answer(&self, query: Query<'_>, spelling: &Spelling, usage: Usage) -> Result<Outcome<Answer>, Fault> {
        let choice = &self.0["choices"][0];
        if !choice.is_object() {
            return Err(Fault::Passing("the response has no choices".into()));
        }
        let message = &choice["message"];
        let text = |field: &str| message[field].as_str().filter(|text| !text.trim().is_empty());
        let failed = |kind, detail: &str, raw: Option<&str>| {
            Ok(Err(Failure { kind, detail: detail.to_owned(), raw: raw.map(str::to_owned) }))
        };
        if choice["finish_reason"] == "content_filter" || text("refusal").is_some() {
            let raw = text("refusal").or(text("content"));
            return failed(FailureKind::Refused, "the model or its provider declined to answer", raw);
        }
        if choice["finish_reason"] == "abort" {
            return Err(Fault::Passing("the server abandoned the reply".into()));
        }
        let thoughts = text("reasoning").or(text("reasoning_content"));
        let inline_thoughts = text("content").filter(|content| content.trim_start().starts_with("<think>"));
        let cut_off = choice["finish_reason"] == "length";
        match (query, text("content")) {
            (Query::Choices(_), _) if thoughts.or(inline_thoughts).is_some() => failed(
                FailureKind::NoLogprobs,
                "the model reasons first, so its first token is not its answer",
                thoughts.or(inline_thoughts),
            ),
            (Query::Choices(query), _) => {
                let listed = &choice["logprobs"]["content"][0]["top_logprobs"];
                Ok(read_choices(&query.choices, spelling, listed).map(Answer::Choices))
            }
            (_, Some(text)) => Ok(Ok(Answer::Chat(Reply { text: text.to_owned(), cut_off, usage }))),
            (_, None) if cut_off => failed(
                FailureKind::Unreadable,
                "the token limit came before any answer; a model that must reason needs --reasoning-tokens",
                thoughts,
            ),
            (_, None) => failed(FailureKind::Unreadable, "the reply is empty", thoughts),
        }
    }
}

pub(super) fn no_logprobs() -> Failure {
    Failure::new(FailureKind::NoLogprobs, "the server shows no log-probabilities for this model")
}

/// Sums for each choice the listed tokens that start it and no other. A choice with none gets a bound.
fn read_choices(choices: &[String], spelling: &Spelling, listed: &Value) -> Outcome<Vec<Probability>> {
    let entry = |entry: &'_ Value| Some((entry["token"].as_str()?.trim().to_owned(), entry["logprob"].as_f64()?));
    let listed = listed.as_array().into_iter().flatten().filter_map(entry);
    let listed: Vec<_> = listed.filter(|&(_, logprob)| logprob > PLACEHOLDER).collect();
    let least = listed.iter().map(|&(_, logprob)| logprob).reduce(f64::min).ok_or_else(no_logprobs)?;

    // The tokens that start only this choice, and those that start another too.
    let (mut own, mut shared) = (vec![Vec::new(); choices.len()], vec![Vec::new(); choices.len()]);
    for (token, logprob) in listed.iter().filter(|(token, _)| !token.is_empty()) {
        let started: Vec<_> = (0..choices.len()).filter(|&index| spelling.starts(&choices[index], token)).collect();
        let lists = if started.len() == 1 { &mut own } else { &mut shared };
        for index in started {
            lists[index].push(*logprob);
        }
    }
    let unreadable = |detail: &str| {
        let tokens: Vec<_> = listed.iter().map(|(token, _)| token).collect();
        Err(Failure { kind: FailureKind::Unreadable, detail: detail.to_owned(), raw: Some(format!("{tokens:?}")) })
    };
    let told_apart = log_sum(&own.concat());
    if shared.iter().any(|shared| log_sum(shared) > told_apart) {
        return unreadable("the choices start with the same token; use words that start differently");
    }
    if own.iter().all(Vec::is_empty) {
        return unreadable("none of the choices is among the model's likeliest tokens");
    }
    let probability = |(own, mut shared): (Vec<f64>, Vec<f64>)| {
        if own.is_empty() {
            shared.push(least);
            Probability::AtMost { logprob: log_sum(&shared) }
        } else {
            Probability::Exact { logprob: log_sum(&own) }
        }
    };
    Ok(own.into_iter().zip(shared).map(probability).collect())
}

/// The logarithm of the probabilities' sum, which rounding cannot take above one.
fn log_sum(logprobs: &[f64]) -> f64 {
    let largest = logprobs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    (largest + logprobs.iter().map(|logprob| (logprob - largest).exp()).sum::<f64>().ln()).min(0.0)
}
