//! Keeps keys out of whatever is shown or stored.

use serde_json::{Map, Value};

/// What stands in place of a key.
pub(crate) const HIDDEN_KEY: &str = "[key]";
/// A shorter key, such as `none` or `1234`, is a placeholder that an honest reply may hold.
const SHORTEST_SECRET: usize = 12;
/// How the name of a field that holds a secret ends, in lower case and without punctuation or numbering.
const SECRET_FIELDS: &[&str] = &[
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "jwt",
    "key",
    "keyid",
    "keys",
    "passwd",
    "password",
    "secret",
    "token",
];
/// Fields that only look so, and that affect answers.
const PLAIN_FIELDS: &[&str] = &["bostoken", "eostoken", "promptcachekey", "stoptoken"];
const SECRET_STARTS: &[&str] = &["sk-", "Bearer "];

/// Request fields with `[key]` in place of each key, token or password, at any depth.
pub fn without_keys(fields: &Map<String, Value>) -> Map<String, Value> {
    Secrets::default().take_from(fields)
}

/// It has no `Debug`, `Display` or `Serialize`.
#[derive(Default)]
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn add(&mut self, secret: &str) {
        let secret = secret.strip_prefix("Bearer ").unwrap_or(secret);
        self.0.extend(Some(secret.to_owned()).filter(|secret| !secret.is_empty()));
    }

    /// Learns the secrets in `fields`, and gives the fields without them.
    pub(crate) fn take_from(&mut self, fields: &Map<String, Value>) -> Map<String, Value> {
        let mut fields = fields.clone();
        fields.iter_mut().for_each(|(name, value)| self.take(value, is_secret_field(name)));
        fields
    }

    fn take(&mut self, value: &mut Value, is_secret: bool) {
        match value {
            Value::String(text) if is_secret || is_secret_text(text) => {
                self.add(&std::mem::replace(text, HIDDEN_KEY.into()));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.take(item, is_secret)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, value)| self.take(value, is_secret || is_secret_field(name)));
            }
            _ => {}
        }
    }

    /// Servers quote keys in their errors.
    pub(crate) fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN_KEY))
    }

    /// Hides the keys in every text of a response, since answers are stored too.
    pub(crate) fn hide_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => {
                for secret in self.0.iter().filter(|secret| secret.len() >= SHORTEST_SECRET) {
                    *text = text.replace(secret, HIDDEN_KEY);
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.hide_in(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.hide_in(field)),
            _ => {}
        }
    }
}

fn is_secret_field(name: &str) -> bool {
    let name = name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let stem = name.trim_end_matches("value");
    SECRET_FIELDS.iter().any(|ending| stem.ends_with(ending)) && !PLAIN_FIELDS.contains(&name.as_str())
}

/// Whether a text starts as keys do, or is an address with a password or a key in it.
fn is_secret_text(text: &str) -> bool {
    let in_address = |(_, rest): (&str, &str)| {
        let mut parameters = rest.split(['?', '&']).skip(1).filter_map(|parameter| parameter.split_once('='));
        rest.split('/').next().is_some_and(|host| host.contains('@'))
            || parameters.any(|(name, _)| is_secret_field(name))
    };
    SECRET_STARTS.iter().any(|start| text.starts_with(start)) || text.split_once("://").is_some_and(in_address)
}
