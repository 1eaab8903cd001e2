//! Dynamics against closed forms, plain iteration and planted truths.

mod averaging;
mod cohorts;
mod files;
mod propositions;
mod signed;
mod societies;
mod support;
