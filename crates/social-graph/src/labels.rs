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
        let label = &*narrow(label);
        let node = match small_number(label) {
            Some(number) => self.by_number.get(number).filter(|&&node| node != ABSENT),
            None => self.by_name.get(&*canonical(label)),
        };
        node.map(|&node| node as usize)
    }

    pub fn find_or_add(&mut self, label: &str) -> usize {
        self.find(label).unwrap_or_else(|| self.add(label))
    }

    /// The earliest two nodes whose names differ only in case or in a final full stop.
    pub fn lookalikes(&self) -> Option<[usize; 2]> {
        let mut first_with = FxHashMap::default();
        let mut names = (0..self.len()).map(|node| (node, self.get(node)));
        names.find_map(|(node, name)| {
            let has_letters = name.contains(char::is_alphabetic);
            let key = has_letters.then(|| name.trim_end_matches('.').to_lowercase())?;
            first_with.insert(key, node).map(|first| [first, node])
        })
    }

    fn add(&mut self, label: &str) -> usize {
        let (node, key) = (self.len(), narrow(label));
        if let Some(number) = small_number(&key) {
            self.by_number.resize(self.by_number.len().max(number + 1), ABSENT);
            self.by_number[number] = node as u32;
        } else {
            self.by_name.insert(canonical(&key).into(), node as u32);
        }
        self.text.push_str(&if scientific(label).is_some() { canonical(label) } else { label.into() });
        self.ends.push(self.text.len());
        node
    }
}

/// The whole number that `label` spells. pandas' `7.0` is 7, but `007` and `+7` are names of their own.
pub(crate) fn plain_number(label: &str) -> Option<usize> {
    let digits = label.strip_suffix(".0").unwrap_or(label);
    let plain = matches!(digits.as_bytes(), [b'1'..=b'9', ..] | [b'0']).then(|| digits.parse().ok());
    plain.flatten().or_else(|| scientific(label))
}

/// A whole number as R writes 100000, `1e+05`, and as NumPy writes any.
fn scientific(label: &str) -> Option<usize> {
    let [b'0'..=b'9', .., b'e', b'+', _, _] = label.as_bytes() else { return None };
    label.parse().ok().filter(|value: &f64| value.fract() == 0.0 && *value < 1e15).map(|value| value as usize)
}

fn small_number(label: &str) -> Option<usize> {
    plain_number(label).filter(|&number| number < SMALL_NUMBERS)
}

/// The label with ASCII in place of the full-width digits and letters that East Asian keyboards type.
///
/// Unicode's compatibility forms would also merge names such as x² and x2.
fn narrow(label: &str) -> Cow<'_, str> {
    let narrowed =
        |c| if ('！'..='～').contains(&c) { char::from((c as u32 - '！' as u32) as u8 + b'!') } else { c };
    if label.is_ascii() { label.into() } else { label.chars().map(narrowed).collect() }
}

/// One spelling for labels that mean the same, such as an accent typed as one character or as two.
fn canonical(label: &str) -> Cow<'_, str> {
    match plain_number(label) {
        Some(number) if !label.bytes().all(|byte| byte.is_ascii_digit()) => number.to_string().into(),
        _ if label.is_ascii() => label.into(),
        _ => label.nfc().collect(),
    }
}
