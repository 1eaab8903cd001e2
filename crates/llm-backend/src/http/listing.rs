//! Learns from a server's list of models what it is and what it serves.

use serde_json::Value;

use super::dialect::Dialect;
use super::fault::{Fault, LATE};
use super::transport::Transport;
use super::{HttpError, HttpOptions, Limits};

/// Few, so that a mistyped address is reported at once, but never none: without the list a model has another identity.
const RETRIES: u16 = 4;
const NAMES_SHOWN: usize = 10;

pub(super) struct Served {
    pub(super) name: String,
    pub(super) dialect: &'static Dialect,
    /// What the server says about the weights behind the name.
    pub(super) revision: Option<String>,
}

impl Served {
    pub(super) async fn discover(transport: &Transport, options: &HttpOptions) -> Result<Self, HttpError> {
        let service = transport.url.service();
        let listed = if service.is_some() { Vec::new() } else { list(transport, options.limits).await? };
        let is_named = |entry: &&Value| {
            // Ollama lists a name with the tag that it assumes.
            options.model.as_ref().is_some_and(|name| entry["id"] == **name || entry["id"] == format!("{name}:latest"))
        };
        // llama-server answers to any name.
        let entry = listed.iter().find(is_named).or(listed.first().filter(|_| listed.len() == 1));
        let name = options.model.as_deref().or_else(|| entry?["id"].as_str()).ok_or_else(|| unnamed(&listed))?;

        let owns = |owner| listed.iter().any(|entry| entry["owned_by"] == owner);
        let dialect = match options.server {
            Some(server) => Dialect::find(|dialect| dialect.server == server),
            None => service.unwrap_or_else(|| Dialect::find(|dialect| dialect.owner.is_some_and(owns))),
        };
        let revision = entry.map(|entry| {
            let fields = ["/id"].iter().chain(dialect.revision_fields);
            Value::from_iter(fields.filter_map(|&field| Some((&field[1..], entry.pointer(field)?.clone())))).to_string()
        });
        Ok(Self { name: name.to_owned(), dialect, revision })
    }
}

/// The listed models, or none if the server keeps no list.
async fn list(transport: &Transport, limits: Limits) -> Result<Vec<Value>, HttpError> {
    let mut retry = 0;
    loop {
        let (if_last, wait) = match transport.models().await {
            Ok(body) => return Ok(body["data"].as_array().cloned().unwrap_or_default()),
            Err(Fault::Fatal(HttpError::BadKey)) => return Err(HttpError::BadKey),
            Err(Fault::Field { .. } | Fault::Rejected(_) | Fault::Query(_) | Fault::Fatal(_)) => return Ok(Vec::new()),
            Err(Fault::Late) if retry > 0 => return Err(HttpError::Down(LATE.into())),
            Err(Fault::Late) => (Err(HttpError::Down(LATE.into())), None),
            Err(Fault::Passing(_)) => (Ok(Vec::new()), None),
            Err(Fault::Unreachable(detail)) => (Err(transport.unreachable(detail)), None),
            Err(Fault::Overloaded { detail, wait }) => (Err(HttpError::Down(detail)), wait),
        };
        if retry >= RETRIES || wait.is_some_and(|wait| wait > Limits::LONGEST_WAIT) {
            return if_last;
        }
        tokio::time::sleep(wait.unwrap_or_default().max(limits.backoff(retry))).await;
        retry += 1;
    }
}

fn unnamed(listed: &[Value]) -> HttpError {
    let names: Vec<_> = listed.iter().take(NAMES_SHOWN).map(|entry| entry["id"].to_string()).collect();
    let examples = if names.is_empty() { String::new() } else { format!(", such as {}", names.join(", ")) };
    HttpError::Setting(format!("give the server's name for the model with --model{examples}"))
}
