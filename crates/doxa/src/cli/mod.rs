//! The command line, and the parts of it that examples and other programs share.

mod audit;
mod cascade;
mod coupling;
mod diagnose;
mod dynamics;
mod estimate;
mod flags;
mod kernel;
mod output;
mod report;
mod run;
mod score;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use flags::{OutputFlags, RunFlags};
pub use output::{exit, print, say};

/// Measure, forecast and validate societies of language-model agents.
#[derive(Parser)]
#[command(
    name = "doxa",
    version,
    max_term_width = 100,
    after_help = "Start with `doxa audit`, which needs no arguments."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Each command's help is the documentation of its arguments.
macro_rules! commands {
    ($($variant:ident($arguments:ty),)+) => {
        #[derive(Subcommand)]
        enum Command {
            $($variant(Box<$arguments>),)+
        }

        impl Command {
            fn run(self) -> crate::Result<()> {
                match self {
                    $(Self::$variant(arguments) => arguments.run(),)+
                }
            }
        }
    };
}

commands! {
    Audit(audit::Args),
    Kernel(kernel::Args),
    Cascade(cascade::Args),
    Coupling(coupling::Args),
    Dynamics(dynamics::Args),
    Diagnose(diagnose::Args),
    Score(score::Args),
    Run(run::Args),
    Report(report::Args),
}

/// Runs the `doxa` command on the process's arguments.
pub fn main() -> ExitCode {
    exit(Cli::parse().command.run())
}

#[cfg(test)]
mod tests {
    #[test]
    fn flags_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
