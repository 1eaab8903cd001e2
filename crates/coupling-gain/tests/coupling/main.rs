//! The estimators against planted truths, and the language-model agent against a scripted model.

mod forecasts;
mod language_model;
mod planted;
mod records;
mod refusals;
