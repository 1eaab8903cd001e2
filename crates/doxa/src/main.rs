//! The `doxa` command.

fn main() {}
