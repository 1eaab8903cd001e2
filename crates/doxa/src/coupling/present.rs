//! Small conventions for showing results that may be missing.

use std::fmt::Display;

use opinion_dynamics::RegimeForecast;
use study_stats::Estimate;

/// A value to two decimal places, or `n/a`.
pub(crate) fn shown(value: Option<impl Display>) -> String {
    shown_to(2, value)
}

/// A value to so many decimal places, or `n/a`.
pub(crate) fn shown_to(decimals: usize, value: Option<impl Display>) -> String {
    let Some(text) = value.map(|value| format!("{value:.decimals$}")) else { return "n/a".into() };
    if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
}

/// Column names from a list with spaces between them, where `gamma±` stands for an estimate and its two ends.
pub(crate) fn columns(names: &str) -> Vec<String> {
    let expand = |name: &str| match name.strip_suffix('±') {
        Some(name) => vec![name.to_owned(), format!("{name}_low"), format!("{name}_high")],
        None => vec![name.to_owned()],
    };
    names.split_whitespace().flat_map(expand).collect()
}

/// The values that exist, each with its position on an axis of categories.
pub(crate) fn by_position<T>(values: impl IntoIterator<Item = Option<T>>) -> Vec<(f64, T)> {
    values.into_iter().enumerate().filter_map(|(position, value)| Some((position as f64, value?))).collect()
}

/// Whether a whole interval is inside a range or wholly outside it, and `None` if neither.
pub(crate) fn lies_in(value: Option<Estimate>, low: f64, high: f64) -> Option<bool> {
    let value = value?;
    if value.is_within(low, high) { Some(true) } else { value.is_outside(low, high).then_some(false) }
}

/// Whether a whole interval is above zero or below it, and `None` if neither.
pub(super) fn is_positive(value: Option<Estimate>) -> Option<bool> {
    value.filter(|value| !value.contains(0.0)).map(|value| value.estimate > 0.0)
}

/// A p-value as it is written in a sentence.
pub(super) fn p_value(p: f64) -> String {
    if p < 0.001 { format!("p = {p:.1e}") } else { format!("p = {p:.3}") }
}

/// A forecast regime, marked if an end of the coupling's interval gives another.
pub(super) fn regime_in_words(forecast: Option<&RegimeForecast>) -> String {
    match forecast {
        Some(RegimeForecast { regime, robust: true, .. }) => regime.to_string(),
        Some(RegimeForecast { regime, .. }) => format!("{regime} (uncertain)"),
        None => "n/a".into(),
    }
}
