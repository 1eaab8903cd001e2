//! Keys that an experiment takes from `[shared]`.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

const CLAIM: &str = "claim";
const TOPIC: &str = "topic";
const TEMPERATURE: &str = "temperature";

/// The keys that a file can give to an experiment whose settings have `fields`.
pub(super) fn keys_for(fields: &[&'static str]) -> Vec<&'static str> {
    let aliases = [takes_claim_as_topic(fields).then_some(CLAIM), has_agents(fields).then_some(TEMPERATURE)];
    fields.iter().copied().chain(aliases.into_iter().flatten()).collect()
}

/// Adds to an experiment's `own` keys those of `shared` that its settings' `fields` include.
pub(super) fn inherit<'a>(own: &mut DeTable<'a>, shared: &DeTable<'a>, fields: &[&str]) {
    let mut shared = shared.clone();
    if takes_claim_as_topic(fields) {
        claim_to_topic(own);
        claim_to_topic(&mut shared);
    }
    if has_agents(fields) {
        temperature_to_agents(own);
        temperature_to_agents(&mut shared);
    }
    merge(own, &shared.into_iter().filter(|(key, _)| fields.contains(&key.get_ref().as_ref())).collect());
}

/// One `claim` then serves the experiments on beliefs and those on opinions.
fn takes_claim_as_topic(fields: &[&str]) -> bool {
    fields.contains(&TOPIC) && !fields.contains(&CLAIM)
}

fn claim_to_topic(table: &mut DeTable) {
    if table.contains_key(TOPIC) {
        return;
    }
    let Some(claim) = table.remove(CLAIM) else { return };
    let span = claim.span();
    let key = |name: &'static str| Spanned::new(span.clone(), name.into());
    let name = Spanned::new(span.clone(), DeValue::String(CLAIM.into()));
    let topic = DeTable::from_iter([(key("name"), name), (key(CLAIM), claim)]);
    table.insert(key(TOPIC), Spanned::new(span.clone(), DeValue::Table(topic)));
}

/// One `temperature` then serves kernels and ratings.
fn has_agents(fields: &[&str]) -> bool {
    fields.contains(&"agents") && !fields.contains(&TEMPERATURE)
}

/// It stays, as a mistake, beside a temperature that `agents.sampling` has of its own.
fn temperature_to_agents(table: &mut DeTable) {
    let own = table.get("agents").and_then(|agents| agents.get_ref().get("sampling")?.get_ref().get(TEMPERATURE));
    let Some(value) = table.get(TEMPERATURE).filter(|_| own.is_none()).cloned() else { return };
    let span = value.span();
    let nest = |key: &'static str, value| DeTable::from_iter([(Spanned::new(span.clone(), key.into()), value)]);
    let inner = |table| Spanned::new(span.clone(), DeValue::Table(table));
    table.remove(TEMPERATURE);
    merge(table, &nest("agents", inner(nest("sampling", inner(nest(TEMPERATURE, value))))));
}

/// Tables merge key by key, except that one with a `name`, such as a topic, is a whole.
pub(super) fn merge<'a>(own: &mut DeTable<'a>, shared: &DeTable<'a>) {
    for (key, value) in shared {
        let mine = own.entry(key.clone()).or_insert_with(|| value.clone());
        if let (DeValue::Table(mine), DeValue::Table(theirs)) = (mine.get_mut(), value.get_ref())
            && !mine.contains_key("name")
        {
            merge(mine, theirs);
        }
    }
}
