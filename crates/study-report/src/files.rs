//! A report's files: reading the stored one, and writing the page and the figures.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::report::FORMAT;
use crate::{Report, ReportError};

/// The page.
pub const PAGE: &str = "report.html";
/// The data from which the page is drawn.
pub const REPORT: &str = "report.json";

impl Report {
    /// Reads the report that a result folder stores.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, ReportError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.as_ref().join(REPORT);
        if !path.is_file() {
            return Err(ReportError::NoReport(folder.as_ref().into()));
        }
        let text = study_tables::read_text(&path)?;
        let damaged = |cause| ReportError::Damaged { path: path.clone(), cause };
        match serde_json::from_str::<Version>(&text).map_err(damaged)?.format {
            ..=FORMAT => serde_json::from_str(&text).map_err(damaged),
            found => Err(ReportError::Newer { path, found, newest: FORMAT }),
        }
    }

    /// Writes the figures and `report.html` into `folder`, and returns the page's path.
    pub fn draw_into(&self, folder: impl AsRef<Path>) -> Result<PathBuf, ReportError> {
        let (folder, drawings) = (folder.as_ref(), self.drawings());
        drawings.iter().flatten().try_for_each(|drawing| write(folder, &drawing.file, &drawing.svg))?;
        write(folder, PAGE, self.page(&drawings)?)?;
        Ok(folder.join(PAGE))
    }
}

/// Writes the file `name` inside `folder`. A link on the way is replaced, since it could lead to some other file.
pub fn write(folder: &Path, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<(), ReportError> {
    let path = folder.join(&name);
    let inside = name.as_ref().ancestors().filter(|part| !part.as_os_str().is_empty()).map(|part| folder.join(part));
    let write = || {
        inside.collect::<Vec<_>>().iter().rev().filter(|part| part.is_symlink()).try_for_each(fs::remove_file)?;
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(&path, contents)
    };
    write().map_err(ReportError::file("write", &path))
}
