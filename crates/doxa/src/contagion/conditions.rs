//! From settings to the claims, personas, sources and priors that they stand for.

use std::collections::HashSet;

use belief_kernel::{Catalogue, Family, Level};
use llm_backend::prompts::{Persona, find, is_name};
use serde::{Deserialize, Serialize};

use crate::named::{FromName, Named};
use crate::{Error, Result};

/// A claim, persona, source or prior in settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, from = "Level")]
pub enum Phrase {
    /// The name of a built-in one, or else a text. Which are built in depends on the key.
    Typed(String),
    /// A name with its text.
    Whole(Level),
}

impl From<Level> for Phrase {
    fn from(level: Level) -> Self {
        Self::Whole(level)
    }
}

impl From<&str> for Named<Phrase> {
    fn from(text: &str) -> Self {
        Self(Phrase::Typed(text.into()))
    }
}

impl FromName for Phrase {
    fn find(text: &str) -> Result<Self> {
        Ok(Self::Typed(text.into()))
    }
}

impl Phrase {
    /// What it stands for. Where some are built in, one unknown word is a slip, and not a prompt.
    pub(super) fn resolve(&self, kind: &'static str, built_in: &[Level]) -> Result<Level> {
        let text = match self {
            Self::Whole(level) => return Ok(level.clone()),
            Self::Typed(text) => text,
        };
        match find(kind, text, built_in, |level| &level.name) {
            Ok(level) => Ok(level.clone()),
            Err(unknown) if is_name(text) && !built_in.is_empty() => Err(unknown.into()),
            Err(_) => Ok(Level::of(text)),
        }
    }

    pub(super) fn is(&self, name: &str) -> bool {
        matches!(self, Self::Typed(text) if text.trim().eq_ignore_ascii_case(name))
    }
}

impl FromName for Family {
    fn find(name: &str) -> Result<Self> {
        Ok(find("claim family", name, &Catalogue::built_in().families, |family| &family.name)?.clone())
    }
}

pub(super) fn whole(level: Level) -> Named<Phrase> {
    Named(level.into())
}

pub(super) fn all_personas() -> Vec<Level> {
    Persona::all().iter().map(Level::from).collect()
}

/// The list under `key`, in which no name and no text may come twice.
pub(super) fn levels(key: &str, kind: &'static str, given: &[Named<Phrase>], known: &[Level]) -> Result<Vec<Level>> {
    let levels = given.iter().map(|phrase| phrase.resolve(kind, known)).collect::<Result<Vec<_>>>()?;
    let (mut names, mut texts) = (HashSet::new(), HashSet::new());
    match levels.iter().find(|level| !(names.insert(&level.name) && texts.insert(&level.text))) {
        Some(twice) => Err(Error::invalid(format!("`{key}` repeats the name or the text of \"{}\"", twice.name))),
        None => Ok(levels),
    }
}

/// The claims that the keys `claim`, `claims` and `family` give. The user's own have sources that suit any claim.
pub(super) fn family(claim: &str, claims: &[Named<Phrase>], family: Option<&Family>) -> Result<Family> {
    let Catalogue { families, sources, .. } = Catalogue::built_in();
    let own = |claims| Family { name: "claims".into(), claims, sources: sources.clone(), claim_priors: Vec::new() };
    match (claim, claims, family) {
        ("", [], None) => Ok(families[0].clone()),
        ("", [], Some(family)) if family.claims.is_empty() => {
            Err(Error::invalid("a `family` needs at least one claim"))
        }
        ("", [], Some(family)) => Ok(family.clone()),
        ("", _, None) => Ok(own(levels("claims", "claim", claims, &[])?)),
        (_, [], None) => Ok(own(vec![Level::of(claim)])),
        (.., None) => Err(Error::invalid(
            "give `claim` or `claims`, not both; `claim = \"\"` or `claims = []` drops a shared one",
        )),
        _ => Err(Error::invalid("give `family` or your own claims, not both; `claim = \"\"` drops a shared claim")),
    }
}

/// The first, middle and last of a list, or all of a shorter one.
pub(super) fn three_of<T>(list: &[T]) -> Vec<&T> {
    match list {
        [first, _, .., last] if list.len() > 2 => vec![first, &list[list.len() / 2], last],
        _ => list.iter().collect(),
    }
}
