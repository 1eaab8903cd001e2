//! The results of a sweep: its cells' tables joined, their contrasts, and what is said and drawn about them.

mod combined;
mod contrasts;
mod place;
mod present;

pub(crate) use combined::Combined;
pub(crate) use place::{Place, describe};
