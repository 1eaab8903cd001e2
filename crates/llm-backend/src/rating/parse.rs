//! Reads a rating from a written reply.

/// The words that may stand beside a rating. Any other word could make the number someone else's, a bound or a count.
const FILLERS: &str = "a about agreement an answer approximately around as at be boxed claim d estimate final give i is \
    it json ll mathbf my new now number of opinion percent rate rating remains response revised roughly say score \
    statement still text textbf the this updated will would";
/// The words that may gloss a rating after it, as in "65 (mostly agree)".
const GLOSSES: &str = "agree completely disagree disagreement fully largely lean leaning mildly moderate moderately mostly \
    neutral partly slight slightly somewhat strong strongly unchanged undecided";
/// The words that tell an answer from the opinion that the model started with.
const ANSWER_MARKS: &str = "answer boxed final new revised updated";
const NUMBER_WORDS: &str = "zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred";
/// A number before one of these is a count.
const COUNTED: &str = "agents arguments concerns days hours neighbours opinions others peers people reasons \
    sides things views years";
/// A number after one of these is someone else's rating, an earlier one or a step.
const NOT_THE_ANSWER: &[&str] = &[
    "from",
    "moved",
    "opinion was",
    "initial opinion of",
    "previous opinion of",
    "neighbour said",
    "neighbour says",
    "neighbour s opinion is",
    "neighbour s opinion of",
    "they said",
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
    /// One is, but another number could be the rating too.
    #[error("the reply states several different ratings")]
    Several,
    /// The number is off the scale.
    #[error("the reply's number is not from 0 to 100")]
    OutOfRange,
    /// The number is a fraction of 1, as on a scale from 0 to 1.
    #[error("the reply's number seems to be on a scale from 0 to 1, not from 0 to 100")]
    OtherScale,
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
/// Any other number makes the reply unreadable, with one exception: a reply that opens with the bare number, or marks
/// it as the answer, may also quote counts, other people's ratings and its own earlier one.
pub fn parse_rating(reply: &str) -> Result<f64, Unreadable> {
    let plain = plain(reply).to_lowercase().replace("neighbor", "neighbour");
    let text = SCALE_PHRASES.iter().fold(plain, |text, phrase| text.replace(phrase, "|"));
    let sentences = sentences(&text);
    let (sentence, digits, value) = sentences
        .iter()
        .filter(|sentence| !sentence.listed)
        .find_map(|sentence| stated_number(sentence.text).map(|(digits, value)| (sentence.text, digits, value)))
        .ok_or(Unreadable::NoRating)?;
    let opens = sentences[0].text == sentence && !sentence.contains(char::is_alphabetic);
    let firm = opens || words(sentence).any(|word| among(ANSWER_MARKS, word));
    if sentences.iter().any(|other| has_rival(other.text, value.abs(), firm)) {
        return Err(Unreadable::Several);
    }
    // "My opinion is 50" may be where the model starts, if it goes on.
    if !firm && words(sentence).any(|word| word == "is") && sentences.last().is_some_and(|last| last.text != sentence) {
        return Err(Unreadable::NoRating);
    }
    if value.is_sign_negative() || value > 100.0 {
        return Err(Unreadable::OutOfRange);
    }
    if value > 0.0 && value <= 1.0 && digits.contains('.') { Err(Unreadable::OtherScale) } else { Ok(value) }
}

/// The reply without reasoning or tags such as `<answer>`, and with full-width characters as their ASCII forms.
pub(super) fn plain(reply: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xFEE0).unwrap_or(c),
        '。' => '\n',
        _ => c,
    };
    let text: String = strip_reasoning(reply).chars().map(narrow).collect();
    let tags = ["answer", "choice", "decision", "final_answer", "opinion", "rating", "response", "score"];
    tags.iter().fold(text, |text, tag| text.replace(&format!("<{tag}>"), " ").replace(&format!("</{tag}>"), " "))
}

pub(super) fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

struct Sentence<'a> {
    text: &'a str,
    /// Whether it is in a numbered list, where it states no rating.
    listed: bool,
}

/// A line that opens with "1. " starts a list, whose numbering is left out.
fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let mut items = 0;
    let mut sentences = Vec::new();
    for line in text.lines() {
        let opening = line.trim().trim_start_matches(['*', '#', ' ']);
        let item = [items + 1, 1].into_iter().find_map(|n| Some((n, opening.strip_prefix(&format!("{n}. "))?)));
        let (number, line) = item.unwrap_or((items, line));
        items = number;
        let parts = line.split(". ").filter(|text| words(text).next().is_some());
        sentences.extend(parts.map(|text| Sentence { text, listed: item.is_some() }));
    }
    sentences
}

/// The digits and the value of the number that a sentence consists of.
fn stated_number(sentence: &str) -> Option<(&str, f64)> {
    let start = sentence.find(|c: char| c.is_ascii_digit())?;
    let start = if sentence[..start].ends_with('.') { start - 1 } else { start };
    let (before, rest) = sentence.split_at(start);
    let length = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
    let (digits, after) = rest.split_at(length);
    let joined = before.ends_with(|c: char| c.is_alphabetic() || c == '.') || after.starts_with(char::is_alphabetic);
    let only_fillers = words(before).all(|word| among(FILLERS, word))
        && words(after).all(|word| among(FILLERS, word) || among(GLOSSES, word));
    if joined || !only_fillers || sentence.contains(['<', '>', '≤', '≥', '+', '?']) || after.contains('=') {
        return None;
    }
    let digits = digits.trim_end_matches('.');
    let value: f64 = digits.parse().ok()?;
    Some((digits, if before.ends_with(['-', '−', '–']) { -value } else { value }))
}

/// Whether a sentence has a number other than `value` that could be the rating.
fn has_rival(sentence: &str, value: f64, firm: bool) -> bool {
    let parts = sentence.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_end_matches('.'));
    let words: Vec<_> = parts.filter(|word| !word.is_empty()).collect();
    let is_other_number =
        |word: &str| (word.contains(char::is_numeric) || among(NUMBER_WORDS, word)) && word.parse() != Ok(value);
    let is_quoted = |at: usize| {
        let follows = |phrase: &&str| words[..at].ends_with(&phrase.split(' ').collect::<Vec<_>>());
        NOT_THE_ANSWER.iter().any(follows) || words.get(at + 1).is_some_and(|next| among(COUNTED, next))
    };
    (0..words.len()).any(|at| is_other_number(words[at]) && !(firm && is_quoted(at)))
}
