//! Result folders: where one goes, and what is written into it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::TempDir;

use crate::models::{ANSWERS, Models};
use crate::text::{numbered, slug};
use crate::{Error, Report, Result, Run};

pub(crate) const STUDY: &str = "study.toml";
pub(crate) const PAGE: &str = "report.html";
pub(crate) const REPORT: &str = "report.json";
pub(crate) const PUBLISHED: &str = "published.csv";
pub(crate) const INPUTS: &str = "inputs";
pub(crate) const FIGURES: &str = "figures";
pub(crate) const RESULTS: &str = "results.json";
/// Names that no experiment's file may take.
pub(crate) const RESERVED: [&str; 8] = [STUDY, PAGE, REPORT, PUBLISHED, INPUTS, FIGURES, RESULTS, ANSWERS];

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
        draft_in(existing).map(drop)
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

fn draft_in(folder: &Path) -> Result<TempDir> {
    // tempfile's own message would name a draft that the user never asked for.
    TempDir::with_prefix_in(".doxa-draft-", folder)
        .map_err(|error| Error::file("write to", folder)(error.kind().into()))
}

impl Run {
    /// Writes the result folder, with the prompts and answers that `models` recorded, and returns its path.
    ///
    /// No existing file is overwritten. The files are drafted out of sight and then moved into place, so a full disk
    /// or an interruption leaves no half-written results.
    pub fn save(&self, destination: &Destination, models: Option<&Models>) -> Result<PathBuf> {
        let parent = destination.path();
        fs::create_dir_all(parent).map_err(Error::file("create", parent))?;
        let draft = draft_in(parent)?;
        self.write_into(draft.path())?;
        if let Some(models) = models {
            models.write_answers(draft.path())?;
        }
        let folder = destination.claim(&self.name, STUDY)?;
        let publish = || -> io::Result<()> {
            for entry in fs::read_dir(draft.path())?.collect::<io::Result<Vec<_>>>()? {
                fs::rename(entry.path(), folder.join(entry.file_name()))?;
            }
            Ok(())
        };
        publish().map_err(Error::file("write to", &folder))?;
        Ok(folder)
    }

    fn write_into(&self, folder: &Path) -> Result<()> {
        write(&folder.join(STUDY), &self.report.settings)?;
        for (copy, contents) in &self.inputs {
            create_inside(folder, INPUTS)?;
            write(&folder.join(copy), contents)?;
        }
        for table in &self.tables {
            let path = folder.join(&table.name);
            table.write_csv(&path).map_err(Error::file("write", &path))?;
        }
        for (name, contents) in &self.files {
            write(&folder.join(name), contents)?;
        }
        write_json(&folder.join(RESULTS), &self.json)?;
        write_json(&folder.join(REPORT), &self.report)?;
        self.report.draw_into(folder).map(drop)
    }
}

/// The tables and results in the folder `recomputed` that `original` lacks or has otherwise.
pub(crate) fn differences(original: &Path, recomputed: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(recomputed).map_err(Error::file("read", recomputed))?;
    let mut names: Vec<_> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let differs = |name: &str| fs::read(original.join(name)).ok() != fs::read(recomputed.join(name)).ok();
    names.retain(|name| (name.ends_with(".csv") || name == RESULTS) && differs(name));
    names.sort();
    Ok(names)
}

impl Report {
    /// Reads the report that a result folder stores.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let path = folder.as_ref().join(REPORT);
        if !path.is_file() {
            let folder = folder.as_ref().display();
            return Err(Error::invalid(format!(
                "{folder} is not a result folder; name the folder that holds {REPORT}"
            )));
        }
        Self::from_json(&study_tables::read_text(&path)?)
            .map_err(|problem| Error::invalid(format!("{} {problem}", path.display())))
    }

    /// Writes the figures and `report.html` into `folder`, and returns the page's path.
    pub fn draw_into(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        let (folder, drawings) = (folder.as_ref(), self.drawings());
        for drawing in drawings.iter().flatten() {
            create_inside(folder, FIGURES)?;
            write(&folder.join(&drawing.file), &drawing.svg)?;
        }
        let page = folder.join(PAGE);
        write(&page, &self.page(&drawings)?)?;
        Ok(page)
    }
}

/// A folder from elsewhere may hold a link, and writing through it would damage some other file.
fn unlink(path: &Path) -> Result<()> {
    if path.is_symlink() { fs::remove_file(path).map_err(Error::file("replace", path)) } else { Ok(()) }
}

fn create_inside(folder: &Path, name: &str) -> Result<()> {
    let path = folder.join(name);
    unlink(&path)?;
    fs::create_dir_all(path).map_err(Error::file("write to", folder))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    unlink(path)?;
    fs::write(path, contents).map_err(Error::file("write", path))
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        serde_json::to_writer(&mut file, value)?;
        writeln!(file)?;
        file.flush()
    };
    write().map_err(Error::file("write", path))
}
