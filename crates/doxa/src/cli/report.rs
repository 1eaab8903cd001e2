//! `doxa report`.

use std::path::PathBuf;

use super::print;
use crate::{Report, Result};

/// Redraw a result folder's report and figures from its stored results
#[derive(clap::Args)]
pub struct Args {
    /// The result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let report = Report::load(&self.folder)?;
        let page = report.draw_into(&self.folder)?;
        print(|output| writeln!(output, "{}\nReport: {}", report.for_terminal(), page.display()))
    }
}
