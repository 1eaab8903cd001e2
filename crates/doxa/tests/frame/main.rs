//! Study files, result folders, reports and the command line around them.

mod commands;
mod folders;
mod sharing;
mod study_files;
mod support;
mod sweeps;
