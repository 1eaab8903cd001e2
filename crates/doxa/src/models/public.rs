//! What is shared about a model: nothing that says where it is on this machine, and no key.

use llm_backend::{Identity, without_keys};
use serde_json::Value;

/// The parts of `name`, last first, if it is an absolute path on any system.
fn parts(name: &str) -> Option<impl Iterator<Item = &str>> {
    let is_absolute = name.starts_with(['/', '\\']) || matches!(name.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    is_absolute.then(|| name.rsplit(['/', '\\']).filter(|part| !part.is_empty()))
}

/// The last `count` parts of an absolute path, joined so as to be neither a path nor a Hugging Face name.
fn ending(name: &str, count: usize) -> String {
    let Some(parts) = parts(name) else { return name.to_owned() };
    let mut parts: Vec<_> = parts.take(count).collect();
    parts.reverse();
    parts.join("+")
}

pub(super) fn last_part(name: &str) -> String {
    ending(name, 1)
}

/// `name` with as few parts of its path as tell it from the other `names`.
pub(super) fn name_among(name: &str, names: &[&str]) -> String {
    let all = parts(name).map_or(1, Iterator::count);
    let clashes = |count| names.iter().any(|other| *other != name && ending(other, count) == ending(name, count));
    ending(name, (1..all).find(|&count| !clashes(count)).unwrap_or(all))
}

/// `identity` with its keys hidden, and `rename` applied to what its server lists.
pub(super) fn identity(identity: &Identity, name: String, rename: fn(&str) -> String) -> Identity {
    let mut details = identity.details.clone();
    for (key, detail) in &mut details {
        let Ok(Value::Object(mut fields)) = serde_json::from_str(detail) else { continue };
        for field in fields.values_mut().filter(|_| key == "serves") {
            *field = field.as_str().map_or(field.clone(), |name| rename(name).into());
        }
        *detail = Value::from(without_keys(&fields)).to_string();
    }
    Identity { name, details }
}
