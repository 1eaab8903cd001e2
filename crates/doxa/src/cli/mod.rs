//! The command line, and the parts of it that examples and other programs share.

mod audit;
mod commands;
mod coupling;
mod diagnose;
mod estimate;
mod flags;
mod kernel;
mod model_flags;
mod output;
mod progress;
mod report;
mod run;
mod score;

pub use commands::{main, main_with};
pub use flags::{OutputFlags, RunFlags};
pub use model_flags::ModelFlags;
pub use output::{exit, print, say};
