//! Findings, tidy tables and figures as data, shown as one page or in the terminal. It knows no experiment.
//!
//! ```
//! use study_report::{Axis, Chapter, Figure, Report, Section};
//!
//! let mut section = Section::new("Do peers matter?");
//! section.finding(None, "Belief rises from 0.1 to 0.9.");
//! section.figure(Figure::new("kernel", "Adoption", "Peers", Axis::share("Chance")).line("", [(0.0, 0.1), (10.0, 0.9)]));
//! let report = Report { chapters: vec![Chapter::new("kernel", section)], ..Report::default() };
//! assert!(report.to_string().contains("Belief rises") && report.to_html()?.contains("<svg"));
//! # Ok::<(), study_report::ReportError>(())
//! ```

mod brief;
mod error;
mod figure;
pub mod files;
mod grid;
mod page;
mod report;
mod section;
mod table;
mod terminal;
pub mod text;
pub mod words;

pub use error::ReportError;
pub use figure::{Axis, Figure, Point, by_position, in_order, thinned};
pub use report::{Chapter, Listing, ModelEntry, Report, Term};
pub use section::{Comparison, Finding, Measure, Section, distinct};
pub use table::{Cell, Cells, TidyTable, columns};
