//! The `doxa` command.

fn main() -> std::process::ExitCode {
    doxa::cli::main()
}
