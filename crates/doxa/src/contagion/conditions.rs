//! From settings to the conditions under which a kernel is measured.

use std::collections::HashSet;

use belief_kernel::{Catalogue, Condition, Family, Level};

use crate::named::{FromName, Named};
use crate::{Error, Result};

pub(super) const DEFAULT_FAMILY: &str = "boston";
pub(super) const DEFAULT_PERSONA: &str = "peer-sensitive";

/// A text names itself. What it means as the name of a built-in level depends on its key.
impl FromName for Level {
    fn find(text: &str) -> Result<Self> {
        Ok(Self::of(text))
    }
}

pub(super) fn default_claim() -> String {
    Catalogue::built_in().families[0].claims[0].text.clone()
}

/// A condition from settings, in which a persona or a source may be the name of a built-in one.
pub(super) fn condition(claim: &str, persona: &str, source: &str, prior: &str) -> Condition {
    let Catalogue { personas, sources, .. } = Catalogue::built_in();
    let (persona, source) = (level(persona, personas).text, level(source, sources).text);
    Condition { claim: claim.into(), persona, source, prior: prior.into() }
}

/// The built-in level of this name, or else one with this text.
pub(super) fn level(name_or_text: &str, built_in: &[Level]) -> Level {
    let named = built_in.iter().find(|level| level.name.eq_ignore_ascii_case(name_or_text.trim()));
    named.cloned().unwrap_or_else(|| Level::of(name_or_text))
}

/// The list under `key` with built-in names resolved, or the whole built-in list if the key is not set.
pub(super) fn levels(key: &str, given: Option<&[Named<Level>]>, built_in: &[Level]) -> Result<Vec<Level>> {
    let resolve = |Named(it): &Named<Level>| if it.name == it.text { level(&it.text, built_in) } else { it.clone() };
    let levels: Vec<_> = given.map_or_else(|| built_in.to_vec(), |given| given.iter().map(resolve).collect());
    let (mut names, mut texts) = (HashSet::new(), HashSet::new());
    match levels.iter().find(|level| !(names.insert(&level.name) && texts.insert(&level.text))) {
        Some(twice) => Err(Error::invalid(format!("`{key}` repeats the name or the text of \"{}\"", twice.name))),
        None => Ok(levels),
    }
}

/// The claims that the keys `claim` and `claims` give, if any.
pub(super) fn own_claims(claim: &str, claims: &[Named<Level>]) -> Result<Vec<Level>> {
    match (claim, claims) {
        ("", _) => levels("claims", Some(claims), &[]),
        (_, []) => Ok(vec![Level::of(claim)]),
        _ => Err(Error::invalid(
            "give `claim` or `claims`, not both; `claim = \"\"` or `claims = []` drops a shared one",
        )),
    }
}

/// The user's own claims, with sources that suit any claim and no priors, or else the built-in family of this name.
pub(super) fn family(name: &str, claims: Vec<Level>) -> Result<Family> {
    let Catalogue { families, sources, .. } = Catalogue::built_in();
    if !claims.is_empty() {
        return Ok(Family { name: "claims".into(), claims, sources: sources.clone(), claim_priors: Vec::new() });
    }
    families.iter().find(|family| family.name.eq_ignore_ascii_case(name)).cloned().ok_or_else(|| {
        let names = families.iter().map(|family| family.name.as_str()).collect::<Vec<_>>().join(" or ");
        Error::invalid(format!("there is no claim family \"{name}\"; use {names}, or list your own `claims`"))
    })
}

/// The first, middle and last of a list, or all of a shorter one.
pub(super) fn three_of<T>(list: &[T]) -> Vec<&T> {
    match list {
        [first, _, .., last] if list.len() > 2 => vec![first, &list[list.len() / 2], last],
        _ => list.iter().collect(),
    }
}
