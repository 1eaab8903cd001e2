//! A study's input files: where they may be read from, and their copies for the result folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use study_report::text::Names;
use study_tables::{Table, read_bytes};

use crate::{Error, Result};

/// The folder inside a result folder that holds the copies.
pub(crate) const INPUTS: &str = "inputs";

/// Reads each input once, so that a pipe serves every experiment and the copy is what was used.
#[derive(Default)]
pub(crate) struct Inputs {
    /// The folder that paths are relative to.
    pub base: PathBuf,
    /// Where a result folder keeps its copy of each input.
    pub copies: BTreeMap<PathBuf, PathBuf>,
    /// Whether `base` is a result folder that is being recomputed, and so may be someone else's.
    pub is_confined: bool,
    /// Each input as the settings name it, with its contents.
    read: BTreeMap<PathBuf, Vec<u8>>,
    /// The absolute path that each short name stands for.
    pub shortened: BTreeMap<PathBuf, PathBuf>,
}

impl Inputs {
    pub fn read(&mut self, path: &Path) -> Result<Table> {
        if !self.read.contains_key(path) {
            let bytes = match self.copies.get(path) {
                Some(copy) => bytes_of(&inside(&self.base, copy)?)?,
                None if self.is_confined => bytes_of(&inside(&self.base, path)?)?,
                None if path == "-" => bytes_of(path)?,
                None => bytes_of(self.shortened.get(path).unwrap_or(&self.base.join(path)))?,
            };
            self.read.insert(path.to_owned(), bytes);
        }
        Ok(Table::from_bytes(path.display().to_string(), self.read[path].as_slice())?)
    }

    /// The file beside an input that differs in its `extension`. It is kept as an input only if `accept` takes it.
    pub fn beside<T>(&mut self, path: &Path, extension: &str, accept: impl Fn(&Table) -> Option<T>) -> Option<T> {
        let name = path.with_extension(extension);
        if name == path || (self.copies.contains_key(path) && !self.copies.contains_key(&name)) {
            return None;
        }
        let name = match self.shortened.get(path) {
            Some(whole) => self.shorten(&whole.with_extension(extension)).filter(|short| *short == name)?,
            None => name,
        };
        let was_read = self.read.contains_key(&name);
        let accepted = self.read(&name).ok().and_then(|file| accept(&file));
        if accepted.is_none() && !was_read {
            self.read.remove(&name);
        }
        accepted
    }

    /// A name for an absolute path that does not show where its owner keeps files. It then reads as that path.
    pub fn shorten(&mut self, path: &Path) -> Option<PathBuf> {
        if !path.is_absolute() || self.is_confined || self.copies.contains_key(path) {
            return None;
        }
        let file = path.file_name()?.to_string_lossy();
        let is_free = |name: &PathBuf| match self.shortened.get(name) {
            Some(other) => other == path,
            None if self.copies.contains_key(name) => false,
            None => self.base.join(name).canonicalize().map_or(true, |other| Some(other) == path.canonicalize().ok()),
        };
        let name = (1..)
            .map(|n| PathBuf::from(if n == 1 { file.to_string() } else { format!("{n}-{file}") }))
            .find(is_free)?;
        self.shortened.insert(name.clone(), path.to_owned());
        Some(name)
    }

    /// Each input's name in the settings, its place in the result folder, and its contents.
    pub fn into_copies(self) -> impl Iterator<Item = (PathBuf, PathBuf, Vec<u8>)> {
        let mut names = Names::default();
        self.read.into_iter().map(move |(named, contents)| {
            let copy = names.claim_file(&named.file_name().unwrap_or_default().to_string_lossy());
            (named, format!("{INPUTS}/{copy}").into(), contents)
        })
    }
}

/// The contents of a file or, for `-`, of standard input.
pub(crate) fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(Error::file("read", path))?)
    };
    Ok(read_bytes(&path.display().to_string(), source)?)
}

/// The file `name` in a result folder, unless the name or a link leads out of it.
pub(crate) fn inside(folder: &Path, name: impl AsRef<Path>) -> Result<PathBuf> {
    let (path, folder) = (folder.join(&name), Path::new(".").join(folder));
    let real = |path: &Path| path.canonicalize().map_err(Error::file("read", path));
    if real(&path)?.starts_with(real(&folder)?) {
        return Ok(path);
    }
    let name = name.as_ref().display();
    Err(Error::invalid(format!("{name} leads outside its result folder, so it is not read; put the file itself there")))
}
