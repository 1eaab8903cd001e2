//! Options print and parse under the names that they have in serialised settings.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::value};

use crate::{Placement, Randomness, Rounding, Schedule};

macro_rules! named {
    ($($option:ty),+) => {$(
        impl fmt::Display for $option {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }

        impl FromStr for $option {
            type Err = value::Error;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::deserialize(value::StrDeserializer::new(name))
            }
        }
    )+};
}
named!(Randomness, Placement, Rounding, Schedule);
