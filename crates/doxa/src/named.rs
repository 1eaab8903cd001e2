use std::fmt;
use std::marker::PhantomData;

use coupling_gain::{Persona, Topic};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;

/// Something, such as a [`Topic`] or a [`Persona`], that a study file gives by name, or in full as a table.
///
/// It is saved in full, so that a result folder does not depend on what a name stands for in a later release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, derive_more::Deref)]
#[serde(transparent)]
pub struct Named<T>(pub T);

/// What a name alone can stand for.
pub trait FromName: Sized {
    /// What the name stands for.
    fn find(name: &str) -> Result<Self, Error>;
}

impl FromName for Topic {
    fn find(name: &str) -> Result<Self, Error> {
        Ok(Self::builtin(name)?)
    }
}

/// A sentence describes a persona of one's own, as it does in the experiments on beliefs.
impl FromName for Persona {
    fn find(name: &str) -> Result<Self, Error> {
        let is_text = is_template(name) || !(name.trim().is_empty() || llm_backend::prompts::is_name(name));
        if is_text && Self::builtin(name).is_err() {
            return Ok(Self { name: name.into(), description: name.into(), recalls_initial: false });
        }
        Ok(Self::builtin(name)?)
    }
}

/// Whether a study's persona has slots for a roster to fill.
pub(crate) fn is_template(persona: &str) -> bool {
    persona.contains("{{") || persona.contains("{%")
}

/// The built-in instance that a default setting names.
pub(crate) fn builtin<T: FromName>(name: &str) -> Named<T> {
    Named(T::find(name).expect("defaults name only what is built in"))
}

// An untagged enum would replace the message about a misspelt key with one that names nothing.
impl<'de, T: FromName + Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NameOrTable(PhantomData)).map(Self)
    }
}

struct NameOrTable<T>(PhantomData<T>);

impl<'de, T: FromName + Deserialize<'de>> Visitor<'de> for NameOrTable<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a name in quotes or a table")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
        T::find(name).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(table))
    }
}
