//! Results go to standard output and messages to standard error. Neither panics when its pipe is closed.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use crate::{Error, Result};

/// Writes results to standard output.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    write(&mut output).and_then(|()| output.flush()).map_err(Error::Output)
}

/// Writes a line of progress or advice to standard error.
pub fn say(message: impl Display) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{message}");
}

/// Turns a program's result into its exit status, after saying what went wrong.
pub fn exit(result: Result<()>) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            say(format_args!("error: {}", study_report::text::printable(&error.to_string())));
            ExitCode::FAILURE
        }
    }
}
