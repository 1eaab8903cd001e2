//! Learns from a server's list of models what it is and what it serves.

use serde_json::Value;

use super::dialect::Dialect;
use super::transport::Transport;
use super::{HttpError, HttpOptions};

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
        let listing = if service.is_some() { Value::Null } else { transport.models().await? };
        let listed = listing["data"].as_array().map_or(&[][..], Vec::as_slice);
        let is_named = |entry: &&Value| {
            // Ollama lists a name with the tag that it assumes.
            options.model.as_ref().is_some_and(|name| entry["id"] == **name || entry["id"] == format!("{name}:latest"))
        };
        // llama-server answers to any name.
        let entry = listed.iter().find(is_named).or(listed.first().filter(|_| listed.len() == 1));
        let name = options.model.as_deref().or_else(|| entry?["id"].as_str()).ok_or_else(|| unnamed(listed))?;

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

fn unnamed(listed: &[Value]) -> HttpError {
    let names: Vec<_> = listed.iter().take(NAMES_SHOWN).map(|entry| entry["id"].to_string()).collect();
    let examples = if names.is_empty() { String::new() } else { format!(", such as {}", names.join(", ")) };
    HttpError::Setting(format!("give the server's name for the model with --model{examples}"))
}
