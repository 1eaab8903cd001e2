//! Writes the body of a request.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use study_stats::Seed;

use super::dialect::{Dialect, Server};
use super::listing::Served;
use super::{HttpError, HttpOptions};
use crate::stack::source::Query;
use crate::{Error, estimate_tokens};

/// The most that every server gives.
const TOP_LOGPROBS: u32 = 20;
/// The fields that say what is asked, and that a reply is one whole JSON answer.
const RESERVED: &[&str] = &["model", "messages", "stream", "n"];

/// Which of the fields that a model may reject are left out: the switch for reasoning, the seed, or both.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Form(u8);

impl Form {
    const WITHOUT_SWITCH: u8 = 1;
    const WITHOUT_SEED: u8 = 2;

    /// The next form to try.
    pub(super) fn next(self) -> Option<Self> {
        (self.0 < Self::WITHOUT_SWITCH | Self::WITHOUT_SEED).then_some(Self(self.0 + 1))
    }
}

pub(super) struct Requests {
    model: String,
    dialect: &'static Dialect,
    fields: Map<String, Value>,
    no_thinking: Map<String, Value>,
    extra: Map<String, Value>,
    omit: BTreeSet<String>,
    reasoning_tokens: u32,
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
        let object = |text| serde_json::from_str(text).expect("the table of dialects holds JSON objects");
        let mut fields: Map<_, _> = object(dialect.fields);
        if let Some(provider) = &options.provider {
            if dialect.server != Server::Openrouter {
                return Err(HttpError::Setting("--provider applies only to OpenRouter".into()));
            }
            merge(&mut fields, "provider", &json!({"order": [provider], "allow_fallbacks": false}));
        }
        Ok(Self {
            model: served.name.clone(),
            dialect,
            fields,
            no_thinking: object(dialect.no_thinking),
            extra: options.extra_body.clone(),
            omit: options.omit.iter().cloned().collect(),
            reasoning_tokens: options.reasoning_tokens,
            context: options.context_tokens.map(Into::into).or(dialect.silent_context),
        })
    }

    /// Everything here that can change an answer.
    pub(super) fn describe(&self) -> String {
        let mut all = json!({
            "fields": self.fields, "extra": self.extra, "omit": self.omit, "reasoning_tokens": self.reasoning_tokens
        });
        all.sort_all_objects();
        all.to_string()
    }

    /// Refuses a query that the server would answer wrongly instead of rejecting.
    pub(super) fn check(&self, index: usize, query: Query<'_>) -> Result<(), Error> {
        let invalid = |reason| Err(Error::InvalidQuery { index, reason });
        if let Query::Choices(query) = query {
            let distinct: BTreeSet<_> = query.choices.iter().map(|choice| choice.trim()).collect();
            if distinct.is_empty() || distinct.contains("") || distinct.len() < query.choices.len() {
                return invalid("give one or more choices, all different and none empty".into());
            }
        }
        if query.messages().is_empty() {
            return invalid("there are no messages".into());
        }
        let tokens = estimate_tokens(query.messages()) + self.length(query) as usize;
        match self.context {
            Some(context) if tokens > context as usize => invalid(format!(
                "it may take {tokens} tokens, and the server silently cuts what exceeds {context}; \
                 give the server a longer context and state it with --context-tokens"
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn body(&self, query: Query<'_>, form: Form) -> Map<String, Value> {
        let mut body = self.fields.clone();
        let mut set = |field: &str, value: Value| body.insert(field.to_owned(), value);
        set("model", self.model.as_str().into());
        set("messages", json!(query.messages()));
        set(self.dialect.length_field, self.length(query).into());
        if let Query::Chat(chat) = query {
            set("temperature", chat.temperature.into());
            if form.0 & Form::WITHOUT_SEED == 0 {
                // Some servers hold a seed in a signed 32-bit integer.
                set("seed", (Seed::new(chat.seed).child("server").value() >> 33).into());
            }
        } else {
            // SGLang's log-probabilities are those after temperature.
            set("temperature", 1.into());
            set("logprobs", true.into());
            set("top_logprobs", TOP_LOGPROBS.into());
        }
        if form.0 & Form::WITHOUT_SWITCH == 0 {
            body.extend(self.no_thinking.clone());
        }
        for (field, value) in &self.extra {
            if field != "top_logprobs" || body.contains_key(field) {
                merge(&mut body, field, value);
            }
        }
        body.retain(|field, _| !self.omit.contains(field));
        body
    }

    /// Whether the user has ruled out log-probabilities.
    pub(super) fn omits_logprobs(&self) -> bool {
        self.omit.contains("logprobs")
    }

    fn length(&self, query: Query<'_>) -> u32 {
        let wanted =
            if let Query::Chat(chat) = query { chat.max_tokens.saturating_add(self.reasoning_tokens) } else { 1 };
        wanted.max(self.dialect.min_length)
    }
}

/// Sets a field. An object adds to the object that is there, so that one routing option does not undo the others.
fn merge(body: &mut Map<String, Value>, field: &str, value: &Value) {
    match (body.get_mut(field), value) {
        (Some(Value::Object(present)), Value::Object(more)) => present.extend(more.clone()),
        _ => drop(body.insert(field.to_owned(), value.clone())),
    }
}
