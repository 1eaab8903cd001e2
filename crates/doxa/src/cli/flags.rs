//! The flags that commands share, and the way from a study to what the user sees.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use study_stats::Seed;

use super::progress::{exit_on_ctrl_c, observer};
use super::{ModelFlags, estimate, print, say};
use crate::error::refuse_if;
use crate::models::{CallFlags, Models};
use crate::{Destination, Error, Experiment, Result, Run, Study};

/// Where result folders go without `--out`.
const RESULTS: &str = "results";
const NO_MODEL: &str = "this run asks no model, so the model's flags have no effect";

// The flags of every command that runs an experiment. clap would show a doc comment here as the command's help.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Run and output")]
pub struct OutputFlags {
    /// Fixes every random draw [default: a study file's seed, or 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<Seed>,

    /// Threads to compute with; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,

    /// Folder for the tables, figures and report; if it is in use, they go in a new folder inside it
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
}

// The flags of every command that may run an experiment on a model.
#[allow(missing_docs)]
#[derive(Clone, Debug, clap::Args)]
pub struct RunFlags {
    #[command(flatten)]
    pub models: ModelFlags,
    #[command(flatten)]
    pub calls: CallFlags,
    #[command(flatten)]
    pub output: OutputFlags,
}

// Scripts pass these to every command, so those that ask no model take them too.
#[derive(clap::Args)]
pub(super) struct IdleFlags {
    #[arg(long, hide = true)]
    model: Vec<String>,
    #[arg(long, hide = true)]
    base_url: Option<String>,
    #[arg(long, hide = true)]
    precision: Option<String>,
    #[arg(long = "no-cache", hide = true)]
    _no_cache: bool,
}

impl IdleFlags {
    pub fn mention(&self) {
        if !self.model.is_empty() || self.base_url.is_some() || self.precision.is_some() {
            say(NO_MODEL);
        }
    }
}

// A command whose flags are the settings of an experiment that asks no model.
#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct WithoutModel<E: clap::Args> {
    #[command(flatten)]
    settings: E,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    idle: IdleFlags,
}

impl<E: Experiment + clap::Args> WithoutModel<E> {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        self.output.run(Study::of(self.settings))
    }
}

impl OutputFlags {
    /// Runs a study that needs no model and prints its results. Only `--out` makes it write a result folder.
    pub fn run(&self, study: Study) -> Result<()> {
        self.carry_out(study, CallFlags::default(), self.out.clone().map(Destination::At), false).map(drop)
    }

    /// Returns the result folder, if one was written.
    fn carry_out(
        &self,
        mut study: Study,
        calls: CallFlags,
        destination: Option<Destination>,
        estimates: bool,
    ) -> Result<Option<PathBuf>> {
        if let Some(seed) = self.seed {
            refuse_if(
                study.cells[0].seed.is_some(),
                "this study sweeps its seed; edit that list, and leave out --seed",
            )?;
            study = study.seed(seed);
        }
        destination.iter().try_for_each(Destination::check)?;
        let (needs_model, is_stored) = (study.needs_model(), !calls.no_cache);
        let models = Models::new(calls.clone())?.observed_by(observer());
        let run = block_on(self.threads, async {
            let mut study = study.observed_by(observer()).check()?;
            if needs_model {
                exit_on_ctrl_c(is_stored);
            }
            if estimates {
                estimate::say_duration(&mut study, &calls).await?;
            }
            study.run(&models).await
        });
        // A dry run's answers are placeholders, so whatever was computed from them is not a result.
        if let (Ok(_), Some(plan)) = (&run, models.plan()) {
            if self.json { print_json(&plan) } else { print(|output| writeln!(output, "{plan}")) }?;
            return Ok(None);
        }
        let run = run?;
        let saved = destination.map(|destination| run.save(&destination, needs_model.then_some(&models))).transpose();
        // The results are worth seeing even if they could not be saved.
        let shown = self.show(&run, saved.as_ref().ok().and_then(Option::as_ref));
        saved.and_then(|folder| shown.map(|()| folder))
    }

    fn show(&self, run: &Run, folder: Option<&PathBuf>) -> Result<()> {
        if let (Some(out), Some(folder)) = (&self.out, folder) {
            say_if_moved(out, folder);
        }
        let page = folder.map(|folder| format!("Report: {}", folder.join(study_report::files::PAGE).display()));
        if self.json {
            let findings = run.report().sections().flat_map(|section| &section.findings);
            for caution in findings.filter(|finding| finding.caution) {
                let subject = caution.subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
                say(study_report::text::printable(&format!("! {subject}{}", caution.text)));
            }
            run.report().notes.iter().chain(&page).for_each(say);
            return print_json(run.json());
        }
        print(|output| {
            write!(output, "{}", run.report().for_terminal())?;
            page.map_or(Ok(()), |page| writeln!(output, "\n{page}"))
        })
    }
}

impl RunFlags {
    /// Runs a study, writes its result folder and prints its results. Models named by flags replace the study's own.
    ///
    /// A lone experiment on files, with neither a model nor planted agents, writes a folder only with `--out`.
    pub fn run(&self, study: Study) -> Result<()> {
        let is_a_filter =
            study.cells[0].steps.len() == 1 && study.cells.len() == 1 && !study.needs_model() && !study.header.planted;
        self.carry_out(study, !is_a_filter, false).map(drop)
    }

    /// Says how many calls the study needs on each model and about how long they will take, and then runs it.
    ///
    /// The calls are counted by a dry run. A local model is timed on a few prompts; a server is sent none.
    pub fn run_with_estimate(&self, study: Study) -> Result<()> {
        self.carry_out(study, true, true).map(drop)
    }

    pub(super) fn carry_out(&self, mut study: Study, always_saves: bool, estimates: bool) -> Result<Option<PathBuf>> {
        if !self.models.is_empty() {
            if study.header.planted && self.models.names_a_model() {
                return Err(Error::invalid(
                    "this run studies planted agents and asks no model; leave out `planted` or the model's flags",
                ));
            } else if study.needs_model() {
                study.header.models = self.models.applied_to(&study.header.models)?;
            } else {
                say(NO_MODEL);
            }
        }
        let default = always_saves.then(|| Destination::Inside(RESULTS.into()));
        let destination = self.output.out.clone().map(Destination::At).or(default);
        self.output.carry_out(study, self.calls.clone(), destination, estimates)
    }
}

/// Runs `work` to its end, with `threads` threads for computing or one for each core.
pub(super) fn block_on<T>(threads: Option<u16>, work: impl Future<Output = Result<T>>) -> Result<T> {
    let unstartable = |error: &dyn std::error::Error| Error::invalid(format!("cannot start threads: {error}"));
    if let Some(threads) = threads {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.into());
        pool.build_global().map_err(|error| unstartable(&error))?;
    }
    // These threads only wait on servers and signals.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.map_err(|error| unstartable(&error))?.block_on(work)
}

/// Takes the folder of `--out` for a command that is no study, by the rule for result folders.
pub(super) fn claim_out(out: &Path, name: &str, first_file: &str) -> Result<PathBuf> {
    let folder = Destination::At(out.to_owned()).claim(name, first_file)?;
    say_if_moved(out, &folder);
    Ok(folder)
}

fn say_if_moved(out: &Path, folder: &Path) {
    if out != folder {
        say(format_args!("{} was already in use, so these results are in {}", out.display(), folder.display()));
    }
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    print(|output| serde_json::to_writer(&mut *output, value).map_err(io::Error::from).and_then(|()| writeln!(output)))
}
