//! Reads study files of format 1, which left some of their wording and methods to the defaults of their day.

use toml::de::DeTable;

use super::header::{FORMAT, Header};
use super::kinds::Kind;
use super::shared::merge;
use crate::models::ModelSpec;

const MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
/// Each `[[defaults]]` table has the `kinds` that it is for, and the `keys` that they had by default.
const DEFAULTS: [&str; 2] = [include_str!("beliefs.toml"), include_str!("opinions.toml")];

/// Brings the top of a file to the newest format.
pub(super) fn upgrade(header: &mut Header) {
    if header.format == 1 && header.models.is_empty() && !header.planted {
        header.models.push(ModelSpec::named(MODEL));
    }
    header.format = FORMAT;
}

/// Adds to an experiment's `settings` the defaults of its file's format.
pub(super) fn fill_in(format: u32, kind: &Kind, settings: &mut DeTable<'_>) {
    for text in DEFAULTS.into_iter().filter(|_| format == 1) {
        let file = DeTable::parse(text).expect("the built-in defaults are valid").into_inner();
        let all = file.get("defaults").and_then(|all| all.get_ref().as_array());
        for defaults in all.into_iter().flatten().filter_map(|defaults| defaults.get_ref().as_table()) {
            let mut kinds = defaults.get("kinds").and_then(|kinds| kinds.get_ref().as_array()).into_iter().flatten();
            if kinds.any(|name| name.get_ref().as_str() == Some(kind.name))
                && let Some(keys) = defaults.get("keys").and_then(|keys| keys.get_ref().as_table())
            {
                merge(settings, keys);
            }
        }
    }
}
