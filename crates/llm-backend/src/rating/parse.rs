//! Reads a rating from a written reply.

/// The words that may stand beside a rating. Any other word could make the number someone else's, a bound or a count.
const FILLERS: &[&str] = &[
    "a",
    "about",
    "agreement",
    "an",
    "answer",
    "approximately",
    "around",
    "as",
    "at",
    "be",
    "claim",
    "d",
    "estimate",
    "final",
    "give",
    "i",
    "is",
    "it",
    "json",
    "ll",
    "my",
    "new",
    "now",
    "number",
    "of",
    "opinion",
    "percent",
    "rate",
    "rating",
    "remains",
    "revised",
    "roughly",
    "say",
    "score",
    "statement",
    "still",
    "the",
    "this",
    "updated",
    "will",
    "would",
];

/// Ways to name the scale after a rating, or before it.
const SCALE_PHRASES: &[&str] =
    &["on a scale of 0 to 100", "on a scale from 0 to 100", "(0-100)", "out of 100", "/ 100", "/100"];

/// Why a reply gives no rating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// No sentence is plainly a rating.
    #[error("the reply states no single rating")]
    NoRating,
    /// Several sentences are, and they differ.
    #[error("the reply states several different ratings")]
    Several,
    /// The number is off the scale.
    #[error("the reply's number is not from 0 to 100")]
    OutOfRange,
    /// The token limit ended the reply.
    #[error("the reply was cut off at the token limit")]
    CutOff,
}

/// The reply without the reasoning that a model wrote in `<think>` tags, and without surrounding space.
///
/// A template may have written the opening tag, and the token limit may have cut off the closing one.
pub fn strip_reasoning(reply: &str) -> &str {
    let after = reply.rsplit_once("</think>").map_or(reply, |(_, after)| after);
    after.split_once("<think>").map_or(after, |(before, _)| before).trim()
}

/// The rating from 0 to 100 that a reply states.
///
/// A sentence states a rating when it is one number with nothing but punctuation and words such as "my new rating is".
/// Numbers in other sentences, such as those of an explanation, are ignored.
pub fn parse_rating(reply: &str) -> Result<f64, Unreadable> {
    let text = strip_reasoning(reply).to_lowercase();
    // A line that opens with "1. " starts a list, whose numbers are no ratings.
    let mut items = 0;
    let lines = text.lines().filter(|line| {
        let opens = |number: u32| line.trim().trim_start_matches(['*', '#', ' ']).starts_with(&format!("{number}. "));
        let item = [items + 1, 1].into_iter().find(|&number| opens(number));
        items = item.unwrap_or(items);
        item.is_none()
    });
    let mut stated = lines.flat_map(|line| line.split(". ")).filter_map(stated_number);
    let first = stated.next().ok_or(Unreadable::NoRating)?;
    if stated.any(|other| other != first) {
        return Err(Unreadable::Several);
    }
    if first.is_sign_positive() && first <= 100.0 { Ok(first) } else { Err(Unreadable::OutOfRange) }
}

fn stated_number(sentence: &str) -> Option<f64> {
    let bare = SCALE_PHRASES.iter().fold(sentence.to_owned(), |text, phrase| text.replace(phrase, "|"));
    let start = bare.find(|c: char| c.is_ascii_digit())?;
    let start = if bare[..start].ends_with('.') { start - 1 } else { start };
    let (before, rest) = bare.split_at(start);
    let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let (digits, after) = rest.split_at(length);
    let joined = before.ends_with(|c: char| c.is_alphabetic() || c == '.') || after.starts_with(char::is_alphabetic);
    if joined || !only_fillers(before) || !only_fillers(after) {
        return None;
    }
    let value: f64 = digits.trim_end_matches('.').parse().ok()?;
    Some(if before.ends_with(['-', '−', '–']) { -value } else { value })
}

fn only_fillers(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    !text.contains(['<', '>', '≤', '≥', '+', '?']) && words.all(|word| FILLERS.contains(&word))
}
