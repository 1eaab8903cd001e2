//! Downloads from Hugging Face into the cache that its Python library shares.

use std::fs::File;
use std::path::PathBuf;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFError};
use indicatif::{ProgressBar, ProgressStyle};

use super::CONFIG;
use crate::local::error::{LocalError, Result};

pub(super) const OFFLINE: &str = "it is not in the cache, and HF_HUB_OFFLINE is set";

/// One revision of a repository.
pub(super) struct Snapshot {
    repository: String,
    revision: String,
}

impl Snapshot {
    /// Pins `owner/model` or `owner/model@revision` to a commit, and gives its folder in the cache. A cached copy
    /// wins, so that a study's model does not change under it.
    pub fn resolve(name: &str) -> Result<(Self, PathBuf)> {
        let (repository, revision) = name.split_once('@').unwrap_or((name, "main"));
        let is_part = |part: &str| {
            part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        };
        if !repository.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model)) {
            return Err(LocalError::NoSuchModel(name.into()));
        }
        let mut snapshot = Self { repository: repository.into(), revision: revision.into() };
        let absent = if is_offline() { OFFLINE } else { "there is no such file; check the model's name" };
        let mut folder = snapshot.fetch(CONFIG)?.ok_or_else(|| snapshot.failure(CONFIG, absent))?;
        folder.pop();
        snapshot.revision = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((snapshot, folder))
    }

    pub fn commit(&self) -> &str {
        &self.revision
    }

    /// The file's place in the cache, or `None` if the repository lacks it.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>> {
        // A runtime and thread of its own let callers use any executor, or none.
        let download = || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(self.get(file));
        let outcome = std::thread::scope(|scope| scope.spawn(download).join());
        match outcome.map_err(|_| self.failure(file, "the download crashed"))? {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
            Err(HFError::RepoNotFound { .. } | HFError::AuthRequired { .. } | HFError::Forbidden { .. }) => {
                let reason = "it does not exist or is gated; check the name, or accept its licence and set HF_TOKEN";
                Err(self.failure(file, reason))
            }
            Err(error) => Err(self.failure(file, error)),
        }
    }

    async fn get(&self, file: &str) -> Result<PathBuf, HFError> {
        let (owner, model) = hf_hub::split_id(&self.repository);
        let repository = HFClient::new()?.model(owner, model);
        let request = || repository.download_file().filename(file).revision(&self.revision);
        loop {
            let fetched = match request().local_files_only(true).send().await {
                Err(HFError::LocalEntryNotFound { .. }) if !is_offline() => {
                    request().progress(Bar::new(file)).send().await
                }
                cached => cached,
            };
            let Err(HFError::CacheLockTimeout { path }) = &fetched else { return fetched };
            // Another process is downloading the file, and hf-hub waits for it only ten seconds.
            let waiting = ProgressBar::new_spinner().with_message(format!("Waiting for another download of {file}"));
            waiting.tick();
            File::create(path)?.lock()?;
        }
    }

    fn failure(&self, file: &str, reason: impl ToString) -> LocalError {
        LocalError::Download { model: self.repository.clone(), file: file.into(), reason: reason.to_string() }
    }
}

/// hf-hub does not read this variable itself.
pub(super) fn is_offline() -> bool {
    std::env::var("HF_HUB_OFFLINE").is_ok_and(|value| ["1", "on", "true", "yes"].contains(&&*value.to_lowercase()))
}

struct Bar(ProgressBar);

impl Bar {
    fn new(file: &str) -> Self {
        let style = ProgressStyle::with_template("Downloading {msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::no_length().with_style(style).with_message(file.to_owned()))
    }
}

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) => self.0.set_length(*total_bytes),
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed));
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, .. }) => {
                self.0.set_position(*bytes_completed);
            }
            _ => {}
        }
    }
}
