//! What a network of agents does with a belief.

mod agents;
mod basis;
mod classes;
pub(crate) mod clustering;
mod hysteresis;
mod ignition;
mod keys;
mod outcomes;
mod prelude;
mod settings;
pub(crate) mod society;
mod spread;
pub(crate) mod tipping;

pub use basis::{Basis, ByClaim, GivenChance, MemberClass};
pub use clustering::{Clustering, ClusteringTest, ClusteringTests, Searched};
pub use hysteresis::{Hysteresis, Loops};
pub use ignition::{Ignited, Ignition};
pub use spread::{Influences, Spread, SpreadDesign, Spreading};
pub use tipping::{Tipping, TippingPoint};
