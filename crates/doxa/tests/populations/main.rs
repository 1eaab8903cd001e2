//! Rosters and memory, on planted agents and on a scripted model.

mod memory;
mod reading;
mod societies;
mod support;
mod validity;
