use std::borrow::Cow;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// Whole-number labels below this are found in an array, which is several times faster than hashing them.
const SMALL_NUMBERS: usize = 1 << 24;
const ABSENT: u32 = u32::MAX;

/// Distinct node names, numbered in order of first appearance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    text: String,
    ends: Vec<usize>,
    by_number: Vec<u32>,
    by_name: FxHashMap<Box<str>, u32>,
}

impl Labels {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, node: usize) -> Cow<'_, str> {
        let start = node.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Cow::Borrowed(&self.text[start..self.ends[node]])
    }

    pub fn find(&self, label: &str) -> Option<usize> {
        let node = match small_number(label) {
            Some(number) => self.by_number.get(number).filter(|&&node| node != ABSENT),
            None => self.by_name.get(&*canonical(label)),
        };
        node.map(|&node| node as usize)
    }

    pub fn find_or_add(&mut self, label: &str) -> usize {
        self.find(label).unwrap_or_else(|| self.add(label))
    }

    fn add(&mut self, label: &str) -> usize {
        let node = self.len();
        if let Some(number) = small_number(label) {
            self.by_number.resize(self.by_number.len().max(number + 1), ABSENT);
            self.by_number[number] = node as u32;
        } else {
            self.by_name.insert(canonical(label).into(), node as u32);
        }
        self.text.push_str(label);
        self.ends.push(self.text.len());
        node
    }
}

/// The whole number that `label` spells. `7.0`, as pandas may write it, is 7, but `007` and `+7` are names of their own.
pub(crate) fn plain_number(label: &str) -> Option<usize> {
    let digits = label.strip_suffix(".0").unwrap_or(label);
    matches!(digits.as_bytes(), [b'1'..=b'9', ..] | [b'0']).then(|| digits.parse().ok())?
}

fn small_number(label: &str) -> Option<usize> {
    plain_number(label).filter(|&number| number < SMALL_NUMBERS)
}

/// One spelling for labels that mean the same, such as an accent typed as one character or as two.
fn canonical(label: &str) -> Cow<'_, str> {
    match label.strip_suffix(".0") {
        Some(digits) if plain_number(label).is_some() => digits.into(),
        _ if label.is_ascii() => label.into(),
        _ => label.nfc().collect(),
    }
}
