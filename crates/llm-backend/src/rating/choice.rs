//! Reads a decision from a written reply.

use super::parse::{among, plain, words};

/// The words that may lead up to a decision, as in "My final answer is".
const LEAD_IN: &str =
    "answer boxed choice choose decision final i is json mathbf my response text textbf the to will would";
/// A choice after one of these is mentioned, not made. The `t` is that of "won't".
const NEGATIONS: &str = "cannot never not t than";

/// The position of the choice that a reply makes, in any case.
///
/// The choice must be all of the first clause, apart from words such as "Answer:". A reply that goes on to deny it, or
/// to make another, makes none.
pub fn parse_choice(choices: &[String], reply: &str) -> Option<usize> {
    let reply = plain(reply);
    let mut rest = reply.as_str();
    loop {
        let made = choices.iter().enumerate().filter_map(|(index, choice)| Some((index, after(rest, choice)?)));
        if let Some((index, tail)) = made.filter(|(_, tail)| ends_clause(tail)).min_by_key(|(_, tail)| tail.len()) {
            let rival = choices.iter().enumerate().any(|(other, choice)| other != index && makes(tail, choice));
            return (!rival && !denies(tail)).then_some(index);
        }
        let word = &rest[..rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len())];
        rest = match rest.chars().next()? {
            '~' | '?' | '¬' | '!' => return None,
            mark if word.is_empty() => &rest[mark.len_utf8()..],
            _ if among(LEAD_IN, &word.to_lowercase()) => &rest[word.len()..],
            _ => return None,
        };
    }
}

/// What follows `choice`, if `text` opens with it as a whole word.
fn after<'a>(text: &'a str, choice: &str) -> Option<&'a str> {
    let choice = choice.trim();
    let (opening, tail) = text.split_at_checked(choice.len())?;
    (opening.to_lowercase() == choice.to_lowercase() && !tail.starts_with(char::is_alphanumeric)).then_some(tail)
}

fn ends_clause(tail: &str) -> bool {
    let tail = tail.trim_start_matches([' ', '*', '_', '`', '"', '”']);
    !tail.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '/' | '?' | '\'' | '’'))
}

/// Whether the next clause takes the choice back or gives it a value, as in `"adopt": false`.
fn denies(tail: &str) -> bool {
    let (marks, clause) = tail.split_at(tail.find(char::is_alphanumeric).unwrap_or(tail.len()));
    let is_valued = marks.contains(':') && clause.starts_with(char::is_numeric);
    is_valued || ["no", "not", "false", "never", "or"].iter().any(|denial| after(clause, denial).is_some())
}

/// Whether `text` has `choice`, not negated, in capitals or at the end of a clause.
fn makes(text: &str, choice: &str) -> bool {
    text.char_indices().any(|(at, _)| {
        let (before, rest) = text.split_at(at);
        after(rest, choice).is_some_and(|tail| {
            let written = &rest[..rest.len() - tail.len()];
            let capitals = written.len() > 1 && !written.contains(char::is_lowercase);
            let negated = words(before).next_back().is_some_and(|word| among(NEGATIONS, &word.to_lowercase()));
            !before.ends_with(char::is_alphanumeric) && !negated && (capitals || ends_clause(tail))
        })
    })
}
