//! A study: experiments to run, on whom, and from which seed.

mod builder;
mod cell;
mod checked;
mod file;
mod grid;
mod header;
mod kinds;
mod migration;
mod mistakes;
mod shared;
mod step;

pub use builder::Study;
pub use checked::Checked;
pub use kinds::Kinds;
