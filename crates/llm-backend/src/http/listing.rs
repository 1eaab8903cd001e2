//! Learns from a server's list of models what it is and what it serves.

use serde_json::{Value, json};

use super::dialect::{Dialect, NATIVE_OLLAMA, Server};
use super::transport::Transport;
use super::{HttpError, HttpOptions, ollama};
use crate::Message;

const NAMES_SHOWN: usize = 10;

pub(super) struct Served {
    pub(super) name: String,
    pub(super) dialect: &'static Dialect,
    /// What the server says about the weights behind the name.
    pub(super) revision: Option<String>,
    /// Whether it continues a final assistant message.
    pub(super) continues: bool,
}

impl Served {
    pub(super) async fn discover(transport: &Transport, options: &HttpOptions) -> Result<Self, HttpError> {
        let service = transport.url.dialect();
        let listing = match if service.is_some() { Ok(Value::Null) } else { transport.models().await } {
            // Anthropic's list rejects a key that its chat accepts. A key that is really bad fails the first call.
            Err(HttpError::BadKey) if options.model.is_some() => Value::Null,
            Err(HttpError::BadKey) => {
                let advice = "Some servers refuse a good key for their list of models alone; then give --model";
                return Err(HttpError::Setting(format!("{}. {advice}", HttpError::BadKey)));
            }
            listing => listing?,
        };
        let listed = listing["data"].as_array().map_or(&[][..], Vec::as_slice);
        let is_named = |entry: &&Value| {
            // Ollama lists a name with the tag that it assumes.
            options.model.as_ref().is_some_and(|name| entry["id"] == **name || entry["id"] == format!("{name}:latest"))
        };
        // llama-server answers to any name.
        let entry = listed.iter().find(is_named).or(listed.first().filter(|_| listed.len() == 1));
        let name = options.model.as_deref().or_else(|| entry?["id"].as_str()).ok_or_else(|| unnamed(listed))?;

        let owns = |owner| listed.iter().any(|entry| entry["owned_by"] == owner);
        let mut dialect = match options.server {
            Some(server) => Dialect::find(|dialect| dialect.server == server),
            None => service.unwrap_or_else(|| Dialect::find(|dialect| dialect.owner.is_some_and(owns))),
        };
        if dialect.server == Server::Ollama && ollama::is_offered(transport).await? {
            dialect = &NATIVE_OLLAMA;
        }
        let closes = dialect.server == Server::LlamaServer && closes_openings(transport, name).await?;
        let continues = dialect.continuation.is_some() && !closes;
        let revision = entry.map(|entry| {
            let fields = ["/id"].iter().chain(dialect.revision_fields);
            Value::from_iter(fields.filter_map(|&field| Some((&field[1..], entry.pointer(field)?.clone())))).to_string()
        });
        Ok(Self { name: name.to_owned(), dialect, revision, continues })
    }
}

/// Whether llama-server shows that it would close a final assistant message, as one of its flags has it do.
async fn closes_openings(transport: &Transport, model: &str) -> Result<bool, HttpError> {
    const OPENING: &str = "Answer:";
    let messages = [Message::user("Tea?"), Message::assistant(OPENING)];
    let request = json!({"model": model, "messages": messages, "chat_template_kwargs": {"enable_thinking": false}});
    let rendered = transport.beside_the_api("apply-template", &request).await?;
    Ok(rendered["prompt"].as_str().is_some_and(|prompt| !prompt.ends_with(OPENING)))
}

fn unnamed(listed: &[Value]) -> HttpError {
    let names: Vec<_> = listed.iter().take(NAMES_SHOWN).map(|entry| entry["id"].to_string()).collect();
    let examples = if names.is_empty() { String::new() } else { format!(", such as {}", names.join(", ")) };
    HttpError::Setting(format!("give the server's name for the model with --model{examples}"))
}
