//! Tests the contagion experiments on planted kernels and scripted models.

mod paper;
mod populations;
mod subjects;
mod support;
