//! Tells an answer from an error, and one kind of error from another.

use std::time::Duration;

use serde_json::Value;

use super::HttpError;
use super::dialect::{
    FIELD_NAMED, FIELD_REJECTED, FLAGGED, LIMIT_REACHED, NO_CREDIT, NO_PROVIDER, REFUSED, STATUS_OF_LABEL, TOO_LONG,
    UNKNOWN_MODEL,
};
use crate::{Failure, FailureKind};

/// Why a request brought no answer, by what to do next.
#[derive(Debug)]
pub(super) enum Fault {
    /// Try again.
    Passing(String),
    /// Try again, with fewer requests in flight.
    Overloaded { detail: String, wait: Option<Duration> },
    /// The deadline passed. Try again, with fewer requests in flight.
    Late,
    /// Try again, and stop the run if it lasts.
    Unreachable(String),
    /// Try another form of request.
    Field(String),
    /// Another form is known already. Try it at once.
    Again,
    /// Reasoning, which is given if it was shown, used up the token limit.
    Starved(Option<String>),
    /// Give up on this query, though the server may reject every other too.
    Rejected(String),
    /// Give up on this query, which says nothing about the others.
    Query(Failure),
    /// Stop the run.
    Fatal(HttpError),
}

pub(super) const LATE: &str = "no whole response within the deadline (--timeout)";

impl Fault {
    pub(super) fn of_call(detail: String) -> Self {
        Self::Query(Failure::new(FailureKind::Call, detail))
    }
}

pub(super) struct Response<'a> {
    pub(super) status: u16,
    /// How long the server asks the client to wait.
    pub(super) wait: Option<Duration>,
    pub(super) body: &'a [u8],
    /// The body, or null if it is not JSON.
    pub(super) json: Value,
}

/// The body, unless it or the status reports an error. Any of the server's words in the fault have been through `quote`.
pub(super) fn check(response: Response<'_>, quote: impl Fn(&str) -> String) -> Result<Value, Fault> {
    let body = &response.json;
    let error = error_in(body);
    if error.is_none() && (200..300).contains(&response.status) {
        let broken = || Fault::Passing("the response is not whole JSON".into());
        return Some(response.json).filter(Value::is_object).ok_or_else(broken);
    }
    let error = error.unwrap_or(body);
    let mut words =
        if body.is_null() { String::from_utf8_lossy(response.body).into_owned() } else { message_of(error) };
    // A router says only that its provider failed, and passes on the provider's response as text.
    let raw = &error["metadata"]["raw"];
    let inner =
        raw.as_str().and_then(|raw| serde_json::from_str(raw.trim_start_matches("data:")).ok()).unwrap_or(raw.clone());
    if !inner.is_null() {
        words = format!("{words}: {}", message_of(error_in(&inner).unwrap_or(&inner)));
    }
    Err(classify(&response, error, &quote(&words)))
}

fn message_of(error: &Value) -> String {
    let stated = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
    stated.map_or_else(|| error.to_string(), str::to_owned)
}

fn error_in(body: &Value) -> Option<&Value> {
    // Gemini wraps its errors in a list.
    let body = body.get(0).unwrap_or(body);
    let choice = &body["choices"][0];
    let stated = [&body["error"], &choice["error"]].into_iter().find(|error| error.is_object() || error.is_string());
    stated.or((body["object"] == "error" || choice["finish_reason"] == "error").then_some(body))
}

fn classify(response: &Response<'_>, error: &Value, words: &str) -> Fault {
    let labels = [&error["metadata"]["error_type"], &error["code"], &error["type"]].map(Value::as_str);
    let labelled = |known: &[&str]| labels.iter().flatten().any(|label| known.contains(label));
    let stated = match response.status {
        200..300 => error["code"].as_u64().and_then(|code| code.try_into().ok()).filter(|code| *code >= 400),
        status => Some(status),
    };
    let by_label = STATUS_OF_LABEL.iter().find(|(label, _)| labelled(&[label])).map(|&(_, status)| status);
    let status = by_label.or(stated).unwrap_or(500);

    let detail = format!("HTTP {}: {words}", response.status);
    let lower = words.to_lowercase();
    let rejected = |detail, fix| Fault::Fatal(HttpError::Rejected { detail, fix });
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let wait = response.wait;
    match status {
        _ if labelled(NO_CREDIT) => Fault::Fatal(HttpError::NoCredit(detail)),
        _ if labelled(REFUSED) || (status == 403 && lower.contains(FLAGGED)) => {
            Fault::Query(Failure::new(FailureKind::Refused, detail))
        }
        401 => Fault::Fatal(HttpError::BadKey),
        402 if wait.is_none() => Fault::Fatal(HttpError::NoCredit(detail)),
        404 if lower.contains(NO_PROVIDER) => Fault::Field(detail),
        413 => Fault::of_call(detail),
        400 | 422 if says(TOO_LONG) => Fault::of_call(detail),
        400 if says(&[LIMIT_REACHED]) => Fault::Starved(None),
        400 if says(&[UNKNOWN_MODEL]) => rejected(detail, "check --model"),
        400 | 403 | 422 if says(&["logprobs"]) || (says(FIELD_REJECTED) && says(FIELD_NAMED)) => Fault::Field(detail),
        300..400 => rejected(detail, "redirects are not followed, so give the final address as --base-url"),
        403 => rejected(detail, "check that the key may use this model"),
        404 | 405 | 501 => rejected(detail, "check --model, and --base-url, which usually ends in /v1"),
        402 | 429 | 503 | 529 => Fault::Overloaded { detail, wait },
        408 | 409 | 500.. if wait.is_some() => Fault::Overloaded { detail, wait },
        408 | 409 | 500.. => Fault::Passing(detail),
        _ => Fault::Rejected(detail),
    }
}
