//! Tests the contagion experiments on planted kernels and scripted models.

mod asking;
mod paper;
mod populations;
mod rosters;
mod subjects;
mod support;
