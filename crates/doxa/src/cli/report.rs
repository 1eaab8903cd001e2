use std::path::PathBuf;

use serde_json::Value;
use study_report::files::{PAGE, REPORT};

use super::flags::{IdleFlags, claim_out, print_json};
use super::{print, say};
use crate::glossary::TERMS;
use crate::inputs::inside;
use crate::run::RESULTS;
use crate::{Error, Report, Result};

/// Redraw a result folder's report and figures from its stored results
#[derive(clap::Args)]
pub(super) struct Args {
    /// The result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Draw the report and figures here, and leave the result folder as it is
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print the stored results as JSON
    #[arg(long)]
    json: bool,

    // Scripts pass these to every command. Nothing here is random or parallel.
    #[arg(long = "seed", hide = true)]
    _seed: Option<u64>,
    #[arg(long = "threads", hide = true)]
    _threads: Option<u16>,

    #[command(flatten)]
    idle: IdleFlags,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.idle.mention();
        for name in [REPORT, RESULTS].into_iter().filter(|name| self.folder.join(name).exists()) {
            inside(&self.folder, name)?;
        }
        let report = Report { terms: TERMS, ..Report::load(&self.folder)? };
        let out = self.out.map(|out| claim_out(&out, "report", PAGE)).transpose()?;
        let page = format!("Report: {}", report.draw_into(out.as_ref().unwrap_or(&self.folder))?.display());
        if !self.json {
            return print(|output| writeln!(output, "{}\n{page}", report.for_terminal()));
        }
        let path = self.folder.join(RESULTS);
        let results: Value = serde_json::from_str(&study_tables::read_text(&path)?)
            .map_err(|error| Error::invalid(format!("{} is damaged ({error})", path.display())))?;
        say(page);
        print_json(&results)
    }
}
