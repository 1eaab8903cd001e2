use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use study_report::files::{REPORT, write};
use study_report::text::{numbered, slug};

use crate::draft::Draft;
use crate::models::Models;
use crate::run::{RESULTS, STUDY};
use crate::{Error, Result, Run};

/// Where a run's result folder goes.
#[derive(Clone, Debug)]
pub enum Destination {
    /// This folder if it is new or empty, and otherwise a new folder inside it.
    At(PathBuf),
    /// A new folder inside this one, named after the study.
    Inside(PathBuf),
}

impl Destination {
    fn path(&self) -> &Path {
        let (Self::At(path) | Self::Inside(path)) = self;
        path
    }

    /// Fails now if results could not be written here, so that a long run does not find out at its end.
    pub fn check(&self) -> Result<()> {
        let existing = self.path().ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
        if !existing.is_dir() {
            return Err(Error::invalid(format!("{} is a file; give `--out` a folder", existing.display())));
        }
        Draft::new(existing).map(drop)
    }

    /// Takes a folder that no other run has, even one that finishes at the same moment. It may be left with an empty
    /// `first_file`, which the caller then replaces.
    pub(crate) fn claim(&self, name: &str, first_file: &str) -> Result<PathBuf> {
        let claimed = fs::create_dir_all(self.path()).and_then(|()| self.first_unused(name, first_file));
        claimed.map_err(Error::file("create a folder in", self.path()))
    }

    fn first_unused(&self, name: &str, first_file: &str) -> io::Result<PathBuf> {
        if let Self::At(path) = self
            && is_empty(path)?
            && is_new(File::create_new(path.join(first_file)))?
        {
            return Ok(path.clone());
        }
        for name in numbered(&slug(name)) {
            let path = self.path().join(name);
            if is_new(fs::create_dir(&path))? {
                return Ok(path);
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }
}

/// Hidden entries do not count: they are drafts, or what a file manager leaves behind.
fn is_empty(folder: &Path) -> io::Result<bool> {
    Ok(fs::read_dir(folder)?.flatten().all(|entry| entry.file_name().as_encoded_bytes().starts_with(b".")))
}

fn is_new<T>(created: io::Result<T>) -> io::Result<bool> {
    match created {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        other => other.map(|_| true),
    }
}

impl Run {
    /// Writes the result folder, with the prompts and answers that `models` recorded, and returns its path.
    ///
    /// No existing file is overwritten. The files are drafted out of sight and then moved into place, so a full disk
    /// or an interruption leaves no half-written results.
    pub fn save(&self, destination: &Destination, models: Option<&Models>) -> Result<PathBuf> {
        let parent = destination.path();
        fs::create_dir_all(parent).map_err(Error::file("create", parent))?;
        let draft = Draft::new(parent)?;
        self.write_into(draft.path())?;
        if let Some(models) = models {
            models.write_answers(draft.path())?;
        }
        let folder = destination.claim(&self.name, STUDY)?;
        draft.publish(&folder)?;
        Ok(folder)
    }

    fn write_into(&self, folder: &Path) -> Result<()> {
        write(folder, STUDY, &self.report.settings)?;
        for table in &self.tables {
            let path = folder.join(&table.name);
            table.write_csv(&path).map_err(Error::file("write", &path))?;
        }
        self.files.iter().try_for_each(|(name, contents)| write(folder, name, contents))?;
        write(folder, RESULTS, serde_json::to_string(&self.json)? + "\n")?;
        write(folder, REPORT, serde_json::to_string(&self.report)? + "\n")?;
        Ok(self.report.draw_into(folder).map(drop)?)
    }
}
