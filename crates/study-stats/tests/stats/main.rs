//! The statistics against SciPy, against closed forms, and on planted data.

mod properties;
mod scipy;
