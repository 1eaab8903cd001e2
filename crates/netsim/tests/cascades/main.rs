//! The engine against exact chains, closed forms and graph-tool.

mod chains;
mod closed_forms;
mod experiments;
mod graph_tool;
mod mean_field;
mod members;
mod selection;
mod settings;
mod support;
mod variants;
