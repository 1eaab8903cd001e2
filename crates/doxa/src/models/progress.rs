//! What the user sees while a model works, and on stopping it.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use llm_backend::local::LocalModel;
use llm_backend::{Error, Progress};

use crate::cli::say;

/// How often a log file gets a line, in place of the bar.
const LOG_EVERY: Duration = Duration::from_secs(10);
/// The shell's status for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// A bar for one model's current batch.
pub(super) struct Bar {
    name: String,
    state: Mutex<State>,
    loading: Arc<Mutex<Duration>>,
}

struct State {
    bar: ProgressBar,
    logged: Instant,
    /// Loaded before the first bar, so that its download has the terminal and its time is counted apart.
    unloaded: Option<Arc<LocalModel>>,
}

impl Bar {
    /// `loading` gains the time that `local` takes to load.
    pub(super) fn new(name: &str, local: Option<Arc<LocalModel>>, loading: Arc<Mutex<Duration>>) -> Self {
        let state = State { bar: ProgressBar::hidden(), logged: Instant::now(), unloaded: local };
        Self { name: crate::text::printable(name).to_string(), state: Mutex::new(state), loading }
    }
}

impl Progress for Bar {
    fn started(&self, calls: usize) -> Result<(), Error> {
        let mut state = lock(&self.state);
        if let Some(local) = state.unloaded.take() {
            let start = Instant::now();
            local.load()?;
            *lock(&self.loading) += start.elapsed();
        }
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} calls, {eta} left");
        state.bar = ProgressBar::new(calls as u64)
            .with_style(style.expect("the template is valid"))
            .with_message(self.name.clone());
        state.bar.tick();
        Ok(())
    }

    fn advanced(&self, calls: usize) {
        let mut state = lock(&self.state);
        state.bar.inc(calls as u64);
        if state.logged.elapsed() > LOG_EVERY && !std::io::stderr().is_terminal() {
            state.logged = Instant::now();
            say(format_args!("{}: {}/{} calls", self.name, state.bar.position(), state.bar.length().unwrap_or(0)));
        }
    }

    fn ended(&self) {
        lock(&self.state).bar.finish_and_clear();
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes Ctrl-C say how to resume and end the process at once, which is safe because each answer is stored as it
/// arrives. It needs a multi-threaded tokio runtime.
pub(crate) fn exit_on_ctrl_c(is_stored: bool) {
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            let advice = if is_stored { "; the same command resumes from the response store" } else { "" };
            say(format_args!("\ninterrupted{advice}"));
            std::process::exit(INTERRUPTED);
        }
    });
}
