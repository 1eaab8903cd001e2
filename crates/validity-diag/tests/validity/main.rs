//! The validity test against planted truths, hand-made runs and logs.

mod calibration;
mod grouped;
mod logs;
mod support;
mod trials;
mod verdicts;
