use std::process::ExitCode;

use clap::Parser;

use super::flags::WithoutModel;
use crate::Kinds;

/// Measure, forecast and validate societies of language-model agents.
#[derive(Parser)]
#[command(name = "doxa", version, max_term_width = 100)]
#[command(after_help = "Start with `doxa audit`, which needs no arguments.")]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    Audit(super::audit::Args),
    Kernel(super::kernel::Args),
    /// Simulate how a belief spreads through a network, from a kernel file
    Cascade(WithoutModel<crate::cascade::Cascade>),
    Coupling(super::coupling::Args),
    /// Run classical opinion dynamics on a network, to the limit or for some rounds
    Dynamics(WithoutModel<crate::dynamics::Classical>),
    Diagnose(super::diagnose::Args),
    Score(super::score::Args),
    Run(super::run::Args),
    Report(super::report::Args),
}

/// Runs the `doxa` command on the process's arguments.
pub fn main() -> ExitCode {
    main_with(&Kinds::default())
}

/// [`main`], where study files and result folders may name experiments of your own.
pub fn main_with(kinds: &Kinds) -> ExitCode {
    super::exit(match Command::parse() {
        Command::Audit(arguments) => arguments.run(),
        Command::Kernel(arguments) => arguments.run(),
        Command::Cascade(arguments) => arguments.run(),
        Command::Coupling(arguments) => arguments.run(),
        Command::Dynamics(arguments) => arguments.run(),
        Command::Diagnose(arguments) => arguments.run(),
        Command::Score(arguments) => arguments.run(),
        Command::Run(arguments) => arguments.run(kinds),
        Command::Report(arguments) => arguments.run(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn flags_are_consistent() {
        <super::Command as clap::CommandFactory>::command().debug_assert();
    }
}
