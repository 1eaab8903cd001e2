//! Numbers with a decimal point or a decimal comma.

use std::{borrow::Cow, cell::Cell};

use crate::records::Separator;

/// Reads the numbers of one table, which must agree on their decimal mark.
pub(crate) struct Numbers {
    separator: Separator,
    seen_comma: Cell<bool>,
    /// Whether a number such as 1.234 was read, whose point may group thousands.
    seen_grouping_point: Cell<bool>,
}

impl Numbers {
    pub fn new(separator: Separator) -> Self {
        Self { separator, seen_comma: Cell::new(false), seen_grouping_point: Cell::new(false) }
    }

    /// The number in `cell`, or the end of a sentence that says why there is none.
    pub fn parse(&self, cell: &str) -> Result<f64, &'static str> {
        let cell = &*in_ascii(cell.trim());
        let value = cell.parse().or_else(|_| cell.replacen(',', ".", 1).parse::<f64>());
        let value = value.map_err(|_| "which is not a number")?;
        if !value.is_finite() {
            return Err("which is not a finite number");
        }
        if cell.contains(',') {
            if self.separator != Separator::Semicolon && could_group_thousands(cell, b',') {
                return Err("where the comma could mark decimals or thousands; write it with a decimal point");
            }
            self.seen_comma.set(true);
        } else if could_group_thousands(cell, b'.') {
            self.seen_grouping_point.set(true);
        }
        if self.seen_comma.get() && self.seen_grouping_point.get() {
            return Err("but the file mixes points and commas in numbers; use one decimal mark and no thousands marks");
        }
        Ok(value)
    }
}

/// The number with ASCII in place of a typeset minus sign and of full-width digits and marks.
fn in_ascii(number: &str) -> Cow<'_, str> {
    let plain = |c| match c {
        '−' => '-',
        '＋'..='９' => char::from((c as u32 - '＋' as u32) as u8 + b'+'),
        _ => c,
    };
    if number.is_ascii() { number.into() } else { number.chars().map(plain).collect() }
}

fn could_group_thousands(number: &str, mark: u8) -> bool {
    let digits = number.trim_start_matches(['-', '+']).as_bytes();
    (5..=7).contains(&digits.len()) && digits[0] != b'0' && digits[digits.len() - 4] == mark
}
