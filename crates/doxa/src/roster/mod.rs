//! Rosters: a table that gives each node of a network its persona, model, start and commitment.
//!
//! [`Context::roster`](crate::Context::roster) reads one. Members with the same model and persona form a [`Class`],
//! and share their measurements.

mod attribute;
mod members;
mod personas;
mod reading;
mod troupe;

pub use attribute::Groups;
pub use members::{Class, Roster};
pub use troupe::Troupe;
