use std::fmt;
use std::marker::PhantomData;

use coupling_gain::{Persona, Topic};
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;

/// Something, such as a [`Topic`] or a [`Persona`], that a study file gives by name, or in full as a table.
#[derive(Clone, Debug, Default, PartialEq, derive_more::Deref)]
pub struct Named<T>(pub T);

/// What a name alone can stand for.
pub trait FromName: Sized + PartialEq {
    /// What the name stands for.
    fn find(name: &str) -> Result<Self, Error>;

    /// This instance's name.
    fn name(&self) -> &str;
}

impl FromName for Topic {
    fn find(name: &str) -> Result<Self, Error> {
        Ok(Self::builtin(name)?)
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// A sentence describes a persona of one's own, as it does in the experiments on beliefs.
impl FromName for Persona {
    fn find(name: &str) -> Result<Self, Error> {
        if name.trim().contains(char::is_whitespace) {
            return Ok(Self { name: name.into(), description: name.into(), recalls_initial: false });
        }
        Ok(Self::builtin(name)?)
    }

    fn name(&self) -> &str {
        &self.name
    }
}

/// The built-in instance that a default setting names.
pub(crate) fn builtin<T: FromName>(name: &str) -> Named<T> {
    Named(T::find(name).expect("defaults name only what is built in"))
}

impl<T: FromName + Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match T::find(self.name()) {
            Ok(builtin) if builtin == self.0 => serializer.serialize_str(self.name()),
            _ => self.0.serialize(serializer),
        }
    }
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
