//! Measure, forecast and validate societies of language-model agents.

pub mod cli;
pub mod contagion;
pub mod coupling;
pub mod models;

mod error;
mod experiment;
mod figure;
mod folder;
mod report;
mod run;
mod section;
mod study;
mod table;
mod text;

pub use error::{Error, Result};
pub use experiment::{Context, Experiment, Subject};
pub use figure::{Axis, Figure, Point};
pub use folder::Destination;
pub use report::Report;
pub use run::Run;
pub use section::{Comparison, Finding, Measure, Section};
pub use study::Study;
pub use table::{Cell, Cells, Table};
