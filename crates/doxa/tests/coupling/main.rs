//! The coupling paper's experiments, on planted agents and on a scripted model.

mod command;
mod paper;
mod refusals;
mod saved;
mod scripted;
mod societies;
mod support;
