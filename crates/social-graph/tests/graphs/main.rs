//! Generators, metrics, files and petgraph.

mod edge_lists;
mod generators;
mod graphml;
mod properties;
mod saved;
mod structure;
mod support;
mod tools;
