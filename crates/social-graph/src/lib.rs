//! Social network generators, files and metrics.
