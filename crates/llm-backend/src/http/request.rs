//! Writes the body of a request.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use study_stats::Seed;

use super::dialect::{Dialect, Server};
use super::form::{Form, Optional};
use super::listing::Served;
use super::{HttpError, HttpOptions};
use crate::secrets::{HIDDEN_KEY, without_keys};
use crate::stack::source::Query;
use crate::{ChatQuery, Message, Readout, ReadoutQuery, estimate_tokens, opening, verdict};

/// The length of list that most servers give, and the length that all do.
const TOP_LOGPROBS: (usize, usize) = (20, 5);
/// Room for markup and a label before a choice, on a server that cannot be asked what follows them.
const TOKENS_TO_A_CHOICE: u32 = 8;
/// The fields that say what is asked, and that a reply is one whole JSON answer.
const RESERVED: &[&str] = &["model", "messages", "stream", "n"];

/// What one request is for.
#[derive(Clone, Copy)]
pub(super) enum Ask<'a> {
    /// The likeliest tokens at each of the next few.
    Lists {
        messages: &'a [Message],
        tokens: u32,
    },
    Reply(&'a ChatQuery),
}

impl<'a> Ask<'a> {
    pub(super) fn lists(query: &ReadoutQuery, messages: &'a [Message], can_continue: bool) -> Self {
        let looks_ahead = query.readout == Readout::Reply && !can_continue;
        Self::Lists { messages, tokens: if looks_ahead { TOKENS_TO_A_CHOICE } else { 1 } }
    }

    pub(super) fn messages(self) -> &'a [Message] {
        match self {
            Self::Lists { messages, .. } => messages,
            Self::Reply(chat) => &chat.messages,
        }
    }
}

pub(super) struct Requests {
    model: String,
    pub(super) dialect: &'static Dialect,
    pub(super) continues: bool,
    fields: Map<String, Value>,
    no_thinking: Map<String, Value>,
    extra: Map<String, Value>,
    omit: BTreeSet<String>,
    reasoning_tokens: u32,
    stated_length: Option<u32>,
    context: Option<u32>,
}

impl Requests {
    pub(super) fn new(served: &Served, options: &HttpOptions) -> Result<Self, HttpError> {
        let dialect = served.dialect;
        if let Some(field) =
            options.omit.iter().chain(options.extra_body.keys()).find(|f| RESERVED.contains(&f.as_str()))
        {
            return Err(HttpError::Setting(format!("the request field `{field}` cannot be omitted or replaced")));
        }
        if Value::from(options.extra_body.clone()).to_string().contains(&format!("{HIDDEN_KEY:?}")) {
            return Err(HttpError::Setting(format!(
                "the key in --extra-body was not saved; put it in place of {HIDDEN_KEY}"
            )));
        }
        if options.extra_body.contains_key("temperature") {
            return Err(HttpError::Setting(
                "results state their temperature; give it with --temperature, not --extra-body".into(),
            ));
        }
        if options.extra_body.get("top_logprobs").is_some_and(|length| !length.is_u64()) {
            return Err(HttpError::Setting("`top_logprobs` must be a whole number".into()));
        }
        let mut fields = object(dialect.fields);
        if let Some(provider) = &options.provider {
            if dialect.server != Server::Openrouter {
                return Err(HttpError::Setting("--provider applies only to OpenRouter".into()));
            }
            merge(&mut fields, "provider", &json!({"order": [provider], "allow_fallbacks": false}));
        }
        Ok(Self {
            model: served.name.clone(),
            dialect,
            continues: served.continues,
            fields,
            no_thinking: object(dialect.no_thinking),
            extra: options.extra_body.clone(),
            omit: options.omit.iter().cloned().collect(),
            reasoning_tokens: options.reasoning_tokens,
            stated_length: options.stated_length(),
            context: options.context_tokens.map(Into::into).or(dialect.silent_context),
        })
    }

    /// Everything here that can change an answer.
    pub(super) fn describe(&self) -> String {
        let mut all = json!({
            "fields": self.fields, "extra": without_keys(&self.extra), "omit": self.omit,
            "reasoning_tokens": self.reasoning_tokens, "continues": self.continues,
        });
        all.sort_all_objects();
        all.to_string()
    }

    /// Refuses a query that the server would answer wrongly instead of rejecting.
    pub(super) fn check(&self, query: Query<'_>) -> Result<(), String> {
        let ask = match query {
            Query::Choices(query) => {
                let distinct: BTreeSet<_> = query.choices.iter().map(|choice| choice.trim()).collect();
                if distinct.is_empty() || distinct.contains("") || distinct.len() < query.choices.len() {
                    return Err("give one or more choices, all different and none empty".into());
                } else if query.readout == Readout::Reply {
                    verdict::words(&query.choices)?;
                }
                Ask::lists(query, &query.messages, self.continues)
            }
            Query::Chat(chat) if chat.temperature != 1.0 && self.omit.contains("temperature") => {
                return Err(format!("its temperature is {}, which --omit leaves out; use 1", chat.temperature));
            }
            Query::Chat(chat) => Ask::Reply(chat),
            Query::Distribution(_) | Query::Draw(_) => return Ok(()),
        };
        if ask.messages().is_empty() {
            return Err("there are no messages".into());
        }
        let tokens = estimate_tokens(ask.messages()) + self.length(ask) as usize;
        match self.context {
            Some(context) if tokens > context as usize => Err(format!(
                "it may take {tokens} tokens, and the server silently cuts what exceeds {context}; \
                 give the server a longer context and state it with --context-tokens"
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn body(&self, ask: Ask<'_>, form: Form) -> Map<String, Value> {
        let mut body = self.fields.clone();
        if !form.has(Optional::TopP) {
            body.shift_remove("top_p");
        }
        if form.has(Optional::Switch) {
            body.extend(self.no_thinking.clone());
        }
        let mut messages = ask.messages();
        match opening(messages) {
            // Servers differ over an empty opening, and it asks for nothing.
            Some("") => messages = &messages[..messages.len() - 1],
            Some(_) => body.extend(self.dialect.continuation.map(object).unwrap_or_default()),
            None => {}
        }
        let mut set = |field: &str, value: Value| drop(body.insert(field.to_owned(), value));
        set("model", self.model.as_str().into());
        set("messages", json!(messages));
        set(
            if form.renames_length { "max_completion_tokens" } else { self.dialect.length_field },
            self.length(ask).into(),
        );
        match ask {
            Ask::Reply(chat) if chat.temperature != 1.0 => set("temperature", chat.temperature.into()),
            // Lists are asked for at 1 whatever the query's temperature, since only some servers apply it to them.
            _ if form.has(Optional::Temperature) => set("temperature", 1.into()),
            _ => {}
        }
        match ask {
            Ask::Reply(chat) if form.has(Optional::Seed) => {
                // Some servers hold a seed in a signed 32-bit integer.
                set("seed", (Seed::new(chat.seed).child("server").value() >> 33).into());
            }
            Ask::Reply(_) => {}
            Ask::Lists { .. } if form.counts_logprobs => set("logprobs", self.list_length(form).into()),
            Ask::Lists { .. } => {
                set("logprobs", true.into());
                set("top_logprobs", self.list_length(form).into());
            }
        }
        for (field, value) in self.extra.iter().filter(|(field, _)| *field != "top_logprobs") {
            merge(&mut body, field, value);
        }
        body.retain(|field, _| !self.omit.contains(field));
        body
    }

    pub(super) fn list_length(&self, form: Form) -> usize {
        let stated = self.extra.get("top_logprobs").and_then(|length| length.as_u64()?.try_into().ok());
        stated.unwrap_or(if form.short_list { TOP_LOGPROBS.1 } else { TOP_LOGPROBS.0 })
    }

    /// The opening that the server will repeat at the start of its reply.
    pub(super) fn echoed<'a>(&self, ask: Ask<'a>) -> Option<&'a str> {
        opening(ask.messages()).filter(|_| self.dialect.server == Server::LlamaServer)
    }

    /// Whether the user has ruled out log-probabilities.
    pub(super) fn omits_logprobs(&self) -> bool {
        self.omit.contains("logprobs")
    }

    /// The most tokens that the server may write.
    pub(super) fn length(&self, ask: Ask<'_>) -> u32 {
        let wanted = match ask {
            Ask::Lists { tokens, .. } => tokens,
            Ask::Reply(chat) => chat.max_tokens.saturating_add(self.reasoning_tokens),
        };
        self.stated_length.unwrap_or(wanted.max(self.dialect.min_length))
    }
}

fn object(text: &str) -> Map<String, Value> {
    serde_json::from_str(text).expect("the table of dialects holds JSON objects")
}

/// Sets a field. An object adds to the object that is there, so that one routing option does not undo the others.
fn merge(body: &mut Map<String, Value>, field: &str, value: &Value) {
    match (body.get_mut(field), value) {
        (Some(Value::Object(present)), Value::Object(more)) => present.extend(more.clone()),
        _ => drop(body.insert(field.to_owned(), value.clone())),
    }
}
