//! When the text of a reply, as far as it has been written, is one of a set of choices. Every exact readout of
//! [`Readout::Reply`](crate::Readout::Reply) goes by this rule.

/// What may come before a choice, besides white space and [`LABEL`].
const MARKUP: [char; 9] = ['*', '_', '`', '"', '\'', '“', '(', '[', '#'];
const LABEL: &str = "answer:";
/// Stands for the end of the turn, as text that is no part of a word.
pub(crate) const END: &str = "\0";

pub(crate) enum Verdict<'a> {
    Stray,
    Chosen(usize),
    /// It depends on what follows this part of the reply.
    Open(&'a str),
}

/// The choices as [`judge`] takes them.
pub(crate) fn words(choices: &[String]) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    for choice in choices {
        let word = past_markup(choice.trim_end()).to_lowercase();
        if word.is_empty() || words.contains(&word) {
            return Err(format!("but for case and markup, the choice {choice:?} is blank or repeats another"));
        }
        words.push(word);
    }
    Ok(words)
}

fn past_markup(text: &str) -> &str {
    text.trim_start_matches(|character: char| character.is_whitespace() || MARKUP.contains(&character))
}

pub(crate) fn could_become(word: &str, reply: &str) -> bool {
    word.starts_with(reply) || reply.trim_end_matches(' ') == word
}

/// A reply that starts no choice is within the label, which may lead to any.
pub(crate) fn toward(words: &[String], reply: &str) -> Vec<usize> {
    let started: Vec<_> = (0..words.len()).filter(|&index| could_become(&words[index], reply)).collect();
    if started.is_empty() { (0..words.len()).collect() } else { started }
}

/// `reply` is in lower case.
pub(crate) fn judge<'a>(words: &[String], reply: &'a str) -> Verdict<'a> {
    let reply = past_markup(reply);
    if words.iter().any(|word| could_become(word, reply)) {
        // Beyond a second, trailing spaces make no difference.
        return Verdict::Open(&reply[..reply.len().min(reply.trim_end_matches(' ').len() + 2)]);
    }
    let is_whole = |word: &str| {
        let rest = reply.strip_prefix(word).map(|rest| rest.trim_start_matches(' '));
        rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || matches!(next, '/' | '?')))
    };
    let chosen = (0..words.len()).filter(|&index| is_whole(&words[index])).max_by_key(|&index| words[index].len());
    match (reply.strip_prefix(LABEL), chosen) {
        (Some(rest), _) => judge(words, rest),
        (None, Some(choice)) => Verdict::Chosen(choice),
        (None, None) if LABEL.starts_with(reply) => Verdict::Open(reply),
        (None, None) => Verdict::Stray,
    }
}
