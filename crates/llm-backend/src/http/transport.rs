//! One request and its response, within bounds of time and size.

use std::time::{Duration, SystemTime};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{RequestBuilder, Url};
use serde_json::Value;

use super::address::authorization;
use super::fault::{self, Fault, LATE, Response};
use super::{BaseUrl, HttpError, HttpOptions, Limits};
use crate::secrets::Secrets;

const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_QUOTED_CHARS: usize = 300;
/// Few, so that a mistyped address is reported at once, but never none: the answers are part of a model's identity.
const ENQUIRY_RETRIES: u16 = 4;

pub(super) struct Transport {
    pub(super) url: BaseUrl,
    completions: Url,
    client: reqwest::Client,
    key: Option<HeaderValue>,
    secrets: Secrets,
    limits: Limits,
}

/// What became of a request.
pub(super) struct Sent {
    pub(super) response: Result<Value, Fault>,
    /// What the response says that it took, which an error may say too.
    pub(super) usage: Value,
    /// Whether it was never served, and so is not billed.
    pub(super) was_turned_away: bool,
}

impl Transport {
    pub(super) fn new(url: &BaseUrl, options: &HttpOptions) -> Result<Self, HttpError> {
        let mut secrets = Secrets::default();
        secrets.take_from(&options.extra_body);
        let variable = url.key_variable(options.key_variable.as_deref())?;
        let key = variable.map(|variable| authorization(variable, &mut secrets)).transpose()?;
        // A redirect would take the key and the prompts to an address that the user did not name.
        let mut builder = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("doxa/", env!("CARGO_PKG_VERSION")))
            .timeout(options.limits.timeout)
            .connect_timeout(Duration::from_secs(10));
        if url.is_loopback() {
            builder = builder.no_proxy();
            if !url.is_encrypted() {
                // Reading the system's certificates is slow, and fails in a container that has none.
                builder = builder.tls_certs_only([]);
            }
        }
        let client = builder.build().map_err(|error| HttpError::Setting(format!("cannot set up HTTP: {error}")))?;
        Ok(Self {
            url: url.clone(),
            completions: url.route("chat/completions"),
            client,
            key,
            secrets,
            limits: options.limits,
        })
    }

    /// The list of models, or null if the server keeps none.
    pub(super) async fn models(&self) -> Result<Value, HttpError> {
        self.enquire(|| self.client.get(self.url.route("models"))).await
    }

    /// The response of one of the server's own routes, or null if it has no such route.
    pub(super) async fn beside_the_api(&self, route: &str, body: &Value) -> Result<Value, HttpError> {
        self.enquire(|| self.client.post(self.url.route_beside(route)).json(body)).await
    }

    /// The same, for a route that takes no body.
    pub(super) async fn get_beside(&self, route: &str) -> Result<Value, HttpError> {
        self.enquire(|| self.client.get(self.url.route_beside(route))).await
    }

    pub(super) async fn post_beside(&self, route: &str, body: &Value) -> Sent {
        self.send(self.client.post(self.url.route_beside(route)).json(body)).await
    }

    pub(super) async fn complete(&self, body: &impl serde::Serialize) -> Sent {
        self.send(self.client.post(self.completions.clone()).json(body)).await
    }

    pub(super) fn unreachable(&self, detail: String) -> HttpError {
        HttpError::Unreachable { url: self.url.to_string(), detail }
    }

    /// Asks something that a server need not answer.
    async fn enquire(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, HttpError> {
        let mut retry = 0;
        loop {
            let (if_last, wait) = match self.send(request()).await.response {
                Ok(body) => return Ok(body),
                Err(Fault::Fatal(HttpError::BadKey)) => return Err(HttpError::BadKey),
                Err(Fault::Late) if retry > 0 => return Err(HttpError::Down(LATE.into())),
                Err(Fault::Passing(_) | Fault::Late) => (Ok(Value::Null), None),
                Err(Fault::Unreachable(detail)) => (Err(self.unreachable(detail)), None),
                Err(Fault::Overloaded { detail, wait }) => (Err(HttpError::Down(detail)), wait),
                Err(_) => return Ok(Value::Null),
            };
            if retry >= ENQUIRY_RETRIES || wait.is_some_and(|wait| wait > Limits::LONGEST_WAIT) {
                return if_last;
            }
            tokio::time::sleep(wait.unwrap_or_default().max(self.limits.backoff(retry))).await;
            retry += 1;
        }
    }

    async fn send(&self, request: RequestBuilder) -> Sent {
        let (status, wait, body) = match self.receive(request).await {
            Ok(received) => received,
            Err(fault) => {
                let was_turned_away = matches!(fault, Fault::Unreachable(_));
                return Sent { response: Err(fault), usage: Value::Null, was_turned_away };
            }
        };
        let mut json: Value = serde_json::from_slice(&body).unwrap_or_default();
        self.secrets.hide_in(&mut json);
        let places = ["/usage", "/error/usage", "/error/metadata/usage"];
        let usage = places.into_iter().find_map(|place| json.pointer(place)).cloned().unwrap_or_default();
        let response = fault::check(Response { status, wait, body: &body, json }, |words| self.quote(words));
        let was_served = status == 408 || matches!(response, Err(Fault::Starved(_)));
        Sent { response, usage, was_turned_away: (300..500).contains(&status) && !was_served }
    }

    /// The status, the wait that the server asks for, and the body.
    async fn receive(&self, mut request: RequestBuilder) -> Result<(u16, Option<Duration>, Vec<u8>), Fault> {
        if let Some(key) = &self.key {
            request = request.header(AUTHORIZATION, key.clone());
        }
        let mut response = request.send().await.map_err(|error| broken(&error))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| broken(&error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(Fault::of_call(format!("the response is over {} MiB", MAX_BODY_BYTES >> 20)));
            }
        }
        Ok((response.status().as_u16(), retry_after(response.headers(), SystemTime::now()), body))
    }

    /// Makes a server's words fit for a terminal or a file.
    fn quote(&self, words: &str) -> String {
        let words = self.secrets.hide(words);
        words.trim().chars().map(|c| if c.is_control() { ' ' } else { c }).take(MAX_QUOTED_CHARS).collect()
    }
}

fn broken(error: &reqwest::Error) -> Fault {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    if error.is_connect() {
        Fault::Unreachable(cause)
    } else if error.is_timeout() {
        Fault::Late
    } else {
        Fault::Passing(format!("the connection broke: {cause}"))
    }
}

fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || Some(httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(now).unwrap_or_default());
    number("retry-after-ms", 1e-3).or_else(|| number("retry-after", 1.0)).or_else(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_read_in_every_form() {
        let now = httpdate::parse_http_date("Wed, 21 Oct 2026 07:28:00 GMT").unwrap();
        for (name, value, millis) in [
            ("retry-after", "2", Some(2000)),
            ("retry-after", "0.5", Some(500)),
            ("retry-after-ms", "250", Some(250)),
            ("retry-after", "Wed, 21 Oct 2026 07:28:07 GMT", Some(7000)),
            ("retry-after", "Wed, 21 Oct 2026 07:00:00 GMT", Some(0)),
            ("retry-after", "-1", None),
            ("retry-after", "NaN", None),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            assert_eq!(retry_after(&headers, now), millis.map(Duration::from_millis), "{value}");
        }
    }
}
