//! Measure, forecast and validate societies of language-model agents.
//!
//! A [`Study`] is a list of experiments with a seed and the models to ask. Running it gives typed outcomes, findings
//! in plain sentences, tidy tables and figures, which can be printed or saved as a result folder with a report.
//!
//! ```
//! use doxa::{Destination, Study};
//!
//! // Leave out `planted`, and call `run` instead of `run_on`, to study a language model.
//! let study = Study::parse(
//!     r#"
//!     planted = true
//!
//!     [[experiment]]
//!     kind = "kernel"
//!     claim = "The office kettles have been recalled."
//!     planted_kernel = { threshold = 4.5 }
//!     "#,
//! )?;
//! let run = tokio::runtime::Runtime::new()?.block_on(study.run_on(&[]))?;
//! assert!(run.report().to_string().contains("4.5 of 10 peers"));
//!
//! let results = tempfile::tempdir()?;
//! let folder = run.save(&Destination::Inside(results.path().into()), None)?;
//! assert!(folder.join("report.html").is_file() && folder.join("kernel.csv").is_file());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Subject`] is whatever is studied: a language model, or an agent or rule of your own. `docs/library.md` shows how
//! to study your own, and how to write an [`Experiment`].

pub mod cascade;
pub mod caution;
#[cfg(feature = "cli")]
pub mod cli;
pub mod contagion;
pub mod coupling;
pub mod dynamics;
pub mod models;
pub mod roster;
pub mod validity;

mod audit;
mod context;
mod draft;
mod error;
mod experiment;
mod folder;
mod glossary;
mod inputs;
mod named;
mod observer;
mod outcome;
mod papers;
mod published;
mod recompute;
mod run;
mod study;
mod subject;
mod sweep;

pub use audit::Audit;
pub use caution::Caution;
pub use context::{Context, Network};
use error::refuse_if;
pub use error::{Error, Result};
pub use experiment::{Experiment, OutcomeOf};
pub use folder::Destination;
pub use named::{FromName, Named};
pub use observer::{Event, Observer};
pub use outcome::{Measured, Outcome, Sample};
pub use published::{Group, Grouped};
pub use recompute::differences;
pub use run::Run;
pub use study::{Checked, Kinds, Study};
pub use study_report::{
    Axis, Cell, Cells, Comparison, Figure, Finding, Measure, Point, Report, Section, TidyTable, row, table,
};
pub use subject::{Mind, Subject};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryGuide;
