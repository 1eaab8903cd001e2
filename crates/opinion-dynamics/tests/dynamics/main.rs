//! Dynamics against closed forms, plain iteration and planted truths.

mod averaging;
mod cohorts;
mod files;
mod fitting;
mod own_weights;
mod propositions;
mod signed;
mod societies;
mod support;
