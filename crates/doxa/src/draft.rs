//! The hidden folder in which results are written before they are moved into place.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::{Error, Result};

const PREFIX: &str = ".doxa-draft-";
/// Locked for as long as the draft's run lives, which the system ends even if that is killed.
const LOCK: &str = ".lock";
/// Far longer than a run takes to lock a draft that it has made.
const SETTING_UP: Duration = Duration::from_secs(600);

/// A draft, which is removed when dropped.
pub(crate) struct Draft {
    _lock: File,
    folder: TempDir,
}

impl Draft {
    /// Makes a draft in `parent`, and clears those that killed runs left there.
    pub fn new(parent: &Path) -> Result<Self> {
        // What cannot be cleared does no harm.
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        entries.filter(is_abandoned).for_each(|draft| drop(fs::remove_dir_all(draft.path())));
        let make = || -> io::Result<Self> {
            let folder = TempDir::with_prefix_in(PREFIX, parent)?;
            let lock = File::create(folder.path().join(LOCK))?;
            // A file system without locks refuses a later run's too, and that run then leaves the draft alone.
            drop(lock.lock());
            Ok(Self { _lock: lock, folder })
        };
        // tempfile's own message would name a draft that the user never asked for.
        make().map_err(|error| Error::file("write to", parent)(error.kind().into()))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Moves what was written into `folder`.
    pub fn publish(self, folder: &Path) -> Result<()> {
        let moved = |name: &PathBuf| fs::rename(self.path().join(name), folder.join(name));
        written(self.path()).and_then(|names| names.iter().try_for_each(moved)).map_err(Error::file("write to", folder))
    }
}

fn written(draft: &Path) -> io::Result<Vec<PathBuf>> {
    let names: io::Result<Vec<PathBuf>> = fs::read_dir(draft)?.map(|entry| Ok(entry?.file_name().into())).collect();
    Ok(names?.into_iter().filter(|name| name != LOCK).collect())
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let is_old = || {
        entry.metadata().and_then(|it| it.modified()).is_ok_and(|time| time.elapsed().unwrap_or_default() > SETTING_UP)
    };
    let is_unlocked = || match File::options().write(true).open(entry.path().join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    };
    entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
        && (written(&entry.path()).is_ok_and(|names| !names.is_empty()) || is_old())
        && is_unlocked()
}
