//! Study files, result folders, reports and the command line around them.

mod folders;
mod support;
