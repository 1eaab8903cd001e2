//! `doxa dynamics`, `doxa diagnose` and the validity experiments.

mod commands;
mod published;
mod validity;

use serde_json::Value;

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    let number = found.as_f64().or(found["estimate"].as_f64());
    assert!(number.is_some_and(|number| (number - expected).abs() <= tolerance), "{found} is not {expected}");
}
