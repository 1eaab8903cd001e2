//! What format 1 made of the settings of experiments on beliefs, where that is more than a default.

use belief_kernel::{Catalogue, Level};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const KINDS: [&str; 7] = ["kernel", "coherence", "spread", "ignition", "clustering", "hysteresis", "tipping"];

/// Says in today's keys what `settings` meant in format 1.
pub(super) fn restate(kind: &str, settings: &mut DeTable<'_>) {
    // The default share of seeds could round to nobody, as a given one still does.
    let has_cast =
        ["seed_fraction", "seed_nodes", "zealot_fraction", "zealot_nodes"].iter().any(|key| is_set(settings, key));
    if ["cascade", "spread", "ignition"].contains(&kind) && !has_cast {
        settings.extend(DeTable::parse("seed_fraction = 0.1").expect("that is TOML").into_inner());
    }
    if !KINDS.contains(&kind) {
        return;
    }
    drop_ignored(kind, settings);
    let Catalogue { families, personas, sources, source_priors, disposition_priors, .. } = Catalogue::built_in();
    let claim_priors: Vec<Level> = families.iter().flat_map(|family| family.claim_priors.clone()).collect();
    for (keys, known) in [
        (&["persona", "personas", "block_personas"][..], personas),
        (&["source", "sources"], sources),
        (&["claim_priors"], &claim_priors),
        (&["source_priors"], source_priors),
        (&["disposition_priors"], disposition_priors),
    ] {
        for (_, value) in settings.iter_mut().filter(|(key, _)| keys.contains(&key.get_ref().as_ref())) {
            match value.get_mut() {
                DeValue::Array(all) => all.iter_mut().for_each(|value| pin(value, known)),
                _ => pin(value, known),
            }
        }
    }
}

fn is_set(settings: &DeTable<'_>, key: &str) -> bool {
    match settings.get(key).map(Spanned::get_ref) {
        None | Some(DeValue::Boolean(false)) => false,
        Some(DeValue::String(text)) => !text.is_empty(),
        Some(DeValue::Array(all)) => !all.is_empty(),
        Some(_) => true,
    }
}

/// Format 1 ignored these keys beside the others. They are refused now.
fn drop_ignored(kind: &str, settings: &mut DeTable<'_>) {
    let is_set = |key| is_set(settings, key);
    let has_true_counts = is_set("true_counts");
    let ignored = [
        (is_set("claim") || is_set("claims"), &["family"][..]),
        (is_set("kernel_files"), &["family", "prompts", "readout", "all_wordings"]),
        (is_set("block_personas"), &["persona"]),
        (has_true_counts, &["rounding"]),
        (kind == "coherence", &["source"]),
    ];
    for key in ignored.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, keys)| keys) {
        settings.remove(*key);
    }
    if let Some(DeValue::Table(prompts)) = settings.get_mut("prompts").map(Spanned::get_mut).filter(|_| has_true_counts)
    {
        prompts.remove("peers");
    }
}

/// Format 1 took a `known` name for that level, even if saved as a table, and any other word for the prompt itself.
fn pin<'a>(value: &mut Spanned<DeValue<'a>>, known: &[Level]) {
    let field = |key: &str| value.get_ref().get(key)?.get_ref().as_str();
    let Some(text) = value.get_ref().as_str().or(field("text").filter(|_| field("name") == field("text"))) else {
        return;
    };
    let is_kept = text.is_empty() || known.iter().any(|level| level.name.eq_ignore_ascii_case(text.trim()));
    let (span, text) = (value.span(), DeValue::String(text.to_owned().into()));
    let entry = |key: &'static str| (Spanned::new(span.clone(), key.into()), Spanned::new(span.clone(), text.clone()));
    *value.get_mut() =
        if is_kept { text.clone() } else { DeValue::Table(["name", "text"].map(entry).into_iter().collect()) };
}
