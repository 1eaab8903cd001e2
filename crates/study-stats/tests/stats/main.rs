//! The statistics against SciPy, against closed forms, and on planted data.

mod clustered;
mod groups;
mod properties;
mod repeats;
mod scipy;
