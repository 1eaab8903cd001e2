//! Reads study files of format 1, which left some of their wording and methods to the defaults of their day.

mod beliefs;

use toml::de::DeTable;

use super::header::{FORMAT, Header};
use super::kinds::Kind;
use super::shared::merge;
use crate::models::ModelSpec;

const MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
/// Each `[[defaults]]` table has the `kinds` that it is for, and the `keys` that they had by default.
/// `when = [KEY]` limits it to experiments that have that key, and `when = [KEY, TEXT]` to that value of it.
const DEFAULTS: [&str; 3] = [include_str!("beliefs.toml"), include_str!("files.toml"), include_str!("opinions.toml")];

/// Brings the top of a file to the newest format.
pub(super) fn upgrade(header: &mut Header) {
    if header.format == 1 && header.models.is_empty() && !header.planted {
        header.models.push(ModelSpec::named(MODEL));
    }
    header.format = FORMAT;
}

/// The keys that a kind takes from `[shared]`. In format 1, the validity test had no network to share.
pub(super) fn inherited(format: u32, kind: &Kind) -> Vec<&'static str> {
    let keys = (kind.keys)();
    let is_new = |key: &str| format == 1 && keys.contains(&"members") && ["graph", "directed"].contains(&key);
    keys.iter().copied().filter(|key| !is_new(key)).collect()
}

/// Adds to an experiment's `settings` the defaults of its file's format.
pub(super) fn fill_in(format: u32, kind: &Kind, settings: &mut DeTable<'_>) {
    for text in DEFAULTS.into_iter().filter(|_| format == 1) {
        let file = DeTable::parse(text).expect("the built-in defaults are valid").into_inner();
        let all = file.get("defaults").and_then(|all| all.get_ref().as_array());
        for defaults in all.into_iter().flatten().filter_map(|defaults| defaults.get_ref().as_table()) {
            let mut kinds = defaults.get("kinds").and_then(|kinds| kinds.get_ref().as_array()).into_iter().flatten();
            if kinds.any(|name| name.get_ref().as_str() == Some(kind.name))
                && applies(defaults, settings)
                && let Some(keys) = defaults.get("keys").and_then(|keys| keys.get_ref().as_table())
            {
                merge(settings, keys);
            }
        }
    }
    if format == 1 {
        beliefs::restate(kind.name, settings);
    }
}

fn applies(defaults: &DeTable<'_>, settings: &DeTable<'_>) -> bool {
    let when = defaults.get("when").and_then(|when| when.get_ref().as_array());
    let mut when = when.into_iter().flatten().filter_map(|word| word.get_ref().as_str());
    let Some(key) = when.next() else { return true };
    settings.get(key).is_some_and(|value| when.next().is_none_or(|text| value.get_ref().as_str() == Some(text)))
}
