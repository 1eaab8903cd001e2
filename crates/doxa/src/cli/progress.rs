//! What the user sees while a run works, and on stopping it.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use study_report::text::printable;

use super::say;
use crate::{Event, Observer};

/// How often a log file gets a line, in place of the bar.
const LOG_EVERY: Duration = Duration::from_secs(10);
/// The shell's status for a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Shows progress on standard error.
pub(super) fn observer() -> Observer {
    let state = Mutex::new((ProgressBar::hidden(), Instant::now()));
    Arc::new(move |event| {
        let (bar, logged) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            // A large sweep gets about twenty lines.
            Event::Experiment { name, number, total: total @ 2.. } if (number - 1) % total.div_ceil(20) == 0 => {
                say(format_args!("[{number}/{total}] {name}"))
            }
            Event::Experiment { .. } => {}
            Event::Batch { model, calls } => {
                let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} calls, {eta} left");
                *bar = ProgressBar::new(calls as u64).with_style(style.expect("the template is valid"));
                bar.set_message(printable(model));
            }
            Event::Calls(calls) => {
                bar.inc(calls as u64);
                if logged.elapsed() > LOG_EVERY && !std::io::stderr().is_terminal() {
                    *logged = Instant::now();
                    say(format_args!("{}: {}/{} calls", bar.message(), bar.position(), bar.length().unwrap_or(0)));
                }
            }
            Event::BatchEnded => bar.finish_and_clear(),
            Event::Note(text) => say(text),
        }
    })
}

/// Makes Ctrl-C say how to resume and end the process at once, which is safe because each answer is stored as it
/// arrives. It needs a multi-threaded tokio runtime.
pub(super) fn exit_on_ctrl_c(is_stored: bool) {
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            let advice = if is_stored { "; the same command resumes from the response store" } else { "" };
            say(format_args!("\ninterrupted{advice}"));
            std::process::exit(INTERRUPTED);
        }
    });
}
