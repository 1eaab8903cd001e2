use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor, value};
use toml::Spanned;
use toml::de::DeTable;

use crate::{Experiment, Study};

/// The kinds of experiment that a study file can name. The default is the built-in ones.
#[derive(smart_default::SmartDefault)]
pub struct Kinds(#[default(KINDS.to_vec())] pub(super) Vec<Kind>);

impl Kinds {
    /// Adds an experiment of your own, in place of any other of its kind.
    #[must_use]
    pub fn with<E: Experiment>(mut self) -> Self {
        self.0.retain(|kind| kind.name != E::KIND);
        self.0.push(kind::<E>());
        self
    }
}

const KINDS: &[Kind] = &[
    AUDIT,
    kind::<crate::contagion::Kernels>(),
    kind::<crate::contagion::Coherence>(),
    kind::<crate::cascade::Cascade>(),
    kind::<crate::contagion::Spread>(),
    kind::<crate::contagion::Ignition>(),
    kind::<crate::contagion::Clustering>(),
    kind::<crate::contagion::Hysteresis>(),
    kind::<crate::contagion::Tipping>(),
    kind::<crate::coupling::CouplingGain>(),
    kind::<crate::coupling::Factorial>(),
    kind::<crate::coupling::Regimes>(),
    kind::<crate::coupling::Blocks>(),
    kind::<crate::coupling::TownHalls>(),
    kind::<crate::dynamics::Classical>(),
    kind::<crate::dynamics::LogDiagnosis>(),
    kind::<crate::validity::ModelDiagnosis>(),
    kind::<crate::validity::Priors>(),
    kind::<crate::validity::PriorPrediction>(),
    kind::<crate::validity::Battery>(),
    kind::<crate::validity::InteriorFacts>(),
];

/// Stands for several experiments.
const AUDIT: Kind = Kind {
    name: crate::Audit::KIND,
    keys: keys::<crate::Audit>,
    read: |table| Ok(crate::Audit::deserialize(toml::Deserializer::from(table))?.study()),
};

/// How to read one kind of experiment.
#[derive(Clone)]
pub(super) struct Kind {
    pub name: &'static str,
    pub keys: fn() -> &'static [&'static str],
    pub read: fn(Spanned<DeTable>) -> Result<Study, toml::de::Error>,
}

const fn kind<E: Experiment>() -> Kind {
    Kind {
        name: E::KIND,
        keys: keys::<E>,
        read: |table| Ok(Study::of(E::deserialize(toml::Deserializer::from(table))?)),
    }
}

fn keys<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    // The probe always fails, once it has seen the keys.
    let _ = T::deserialize(KeyProbe(&mut keys));
    keys
}

/// Learns a struct's keys, which serde tells only to a deserializer.
struct KeyProbe<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for KeyProbe<'_> {
    type Error = value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(value::Error::custom("only probing"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = keys;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use super::KINDS;
    use crate::Study;

    /// A result folder is recomputed from its saved settings, so a default must survive being saved.
    #[test]
    fn every_kind_saves_what_it_reads_and_refuses_unknown_keys() {
        for kind in KINDS {
            let table = format!("[[experiment]]\nkind = '{}'\n", kind.name);
            let refusal = Study::parse(&format!("{table}zzz = 1")).err().map(|error| error.to_string());
            assert!(refusal.is_some_and(|message| message.contains("unknown key `zzz`")), "{}", kind.name);
            let keys = (kind.keys)();
            assert!(!keys.is_empty() && !keys.contains(&"kind") && !keys.contains(&"name"), "{}", kind.name);
            match Study::parse(&table) {
                Ok(study) => {
                    let saved = study.to_toml().unwrap();
                    assert_eq!(Study::parse(&saved).unwrap().to_toml().unwrap(), saved);
                }
                Err(error) => assert!(error.to_string().contains("needs the key"), "{error}"),
            }
        }
    }
}
