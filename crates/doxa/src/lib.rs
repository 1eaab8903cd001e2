//! Measure, forecast and validate societies of language-model agents.

mod error;
mod experiment;
mod figure;
mod section;
mod table;

pub use error::{Error, Result};
pub use experiment::{Context, Experiment, Subject};
pub use figure::{Axis, Figure, Point};
pub use section::{Comparison, Finding, Measure, Section};
pub use table::{Cell, Cells, Table};
