//! The experiments' default designs. A study file changes only the keys that it names.

use opinion_dynamics::Channel;
use serde::{Deserialize, Deserializer};
use validity_diag::Design;

/// Fifteen societies, the fewest for which the intervals are known to hold.
pub(super) fn quick() -> Design {
    Design { replicates: 3, ..Design::default() }
}

/// Starts at 15 and at 90 leave room for members 8 to each side.
pub(super) fn from_both_sides() -> Design {
    Design { means: vec![15.0, 35.0, 50.0, 70.0, 90.0], reach: 8.0, ..quick() }
}

pub(super) fn read_quick<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Design, D::Error> {
    Ok(Changes::deserialize(deserializer)?.to(quick()))
}

pub(super) fn read_from_both_sides<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Design, D::Error> {
    Ok(Changes::deserialize(deserializer)?.to(from_both_sides()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table of starts, replicates and rounds")]
struct Changes {
    means: Option<Vec<f64>>,
    replicates: Option<usize>,
    rounds: Option<usize>,
    reach: Option<f64>,
    shift: Option<u8>,
    channel: Option<Channel>,
}

impl Changes {
    fn to(self, base: Design) -> Design {
        Design {
            means: self.means.unwrap_or(base.means),
            replicates: self.replicates.unwrap_or(base.replicates),
            rounds: self.rounds.unwrap_or(base.rounds),
            reach: self.reach.unwrap_or(base.reach),
            shift: self.shift.unwrap_or(base.shift),
            channel: self.channel.unwrap_or(base.channel),
        }
    }
}
