//! Measure, forecast and validate societies of language-model agents.
//!
//! A [`Study`] is a list of experiments with a seed and the models to ask. Running it gives findings in plain
//! sentences, tidy tables and figures, which can be printed or saved as a result folder with a report.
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
//! # Your own experiment
//!
//! Any settings struct that implements [`Experiment`] gets the same flags, result folder and report as a built-in one.
//!
//! ```no_run
//! use clap::Parser;
//! use doxa::{Context, Experiment, Section, Study, cli};
//! use llm_backend::{ChoiceQuery, Message};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Poll {
//!     question: String,
//! }
//!
//! impl Experiment for Poll {
//!     const KIND: &'static str = "poll";
//!
//!     async fn run(&self, context: &Context) -> doxa::Result<Section> {
//!         let mut section = Section::new("What does the model say when it is alone?");
//!         let (messages, seed) = (vec![Message::user(&self.question)], context.seed().value());
//!         let queries = [ChoiceQuery { messages, choices: vec!["Yes".into(), "No".into()], seed }];
//!         for subject in context.models()? {
//!             let label = subject.label.as_str();
//!             match subject.model.score(&queries).await?.remove(0).map(|choices| choices[0].exact_logprob()) {
//!                 Ok(Some(yes)) => section.finding(label, format!("It says yes with probability {:.2}.", yes.exp())),
//!                 Ok(None) => section.caution(label, "It gave no exact probability."),
//!                 Err(failure) => section.caution(label, failure.to_string()),
//!             }
//!         }
//!         Ok(section)
//!     }
//! }
//!
//! #[derive(Parser)]
//! struct Args {
//!     question: String,
//!     #[command(flatten)]
//!     flags: cli::RunFlags,
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     let Args { question, flags } = Args::parse();
//!     cli::exit(flags.run(Study::of(Poll { question })))
//! }
//! ```

pub mod cascade;
pub mod cli;
pub mod contagion;
pub mod coupling;
pub mod dynamics;
pub mod models;
pub mod validity;

mod audit;
mod error;
mod experiment;
mod figure;
mod folder;
mod network;
mod report;
mod run;
mod section;
mod study;
mod table;
mod text;

pub use audit::Audit;
pub use error::{Error, Result};
pub use experiment::{Context, Experiment, Subject};
pub use figure::{Axis, Figure, Point};
pub use folder::Destination;
pub use report::Report;
pub use run::Run;
pub use section::{Comparison, Finding, Measure, Section};
pub use study::Study;
pub use table::{Cell, Cells, TidyTable};
