//! Numbers as they are written in sentences.

use std::fmt::Display;

/// A value to two decimal places, or `n/a`.
pub fn shown(value: Option<impl Display>) -> String {
    shown_to(2, value)
}

/// A value to so many decimal places, or `n/a`.
pub fn shown_to(decimals: usize, value: Option<impl Display>) -> String {
    let Some(text) = value.map(|value| format!("{value:.decimals$}")) else { return "n/a".into() };
    if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
}

/// A share as a whole percentage.
pub fn percent(share: f64) -> String {
    shown_to(0, Some(100.0 * share)) + "%"
}

/// A p-value, as in `p = 0.008`.
pub fn p_value(p: f64) -> String {
    if p < 0.001 { format!("p = {p:.1e}") } else { format!("p = {p:.3}") }
}

/// The decimals that show a thousandth of `range`.
pub fn decimals(range: f64) -> usize {
    if range > 0.0 { (3.0 - range.log10().round()).clamp(0.0, 12.0) as usize } else { 1 }
}
