//! What neighbours hear of a written reply.

use llm_backend::Reply;
use llm_backend::rating::strip_reasoning;
use serde::{Deserialize, Serialize};

/// Fewer words than this, such as "No.", are heard with the sentence that follows.
const FEWEST_WORDS: usize = 3;
/// Abbreviations that a capital letter usually follows.
const ABBREVIATIONS: [&str; 13] =
    ["Capt", "Dr", "Gen", "Gov", "Mr", "Mrs", "Ms", "Mt", "Prof", "Rep", "Sen", "St", "vs"];

/// Where a speech is cut for the neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpeechEnd {
    /// After its first whole sentence.
    #[default]
    Sentence,
    /// At its first stop, even that of an abbreviation, as in studies of format 1.
    FirstStop,
}

/// The first whole sentence. Keeping no more bounds the prompts that quote it.
pub(crate) fn first_sentence(reply: &Reply, end: SpeechEnd) -> Result<String, &'static str> {
    let words: Vec<&str> = strip_reasoning(&reply.text).split_whitespace().collect();
    let is_whole = |&length: &usize| match end {
        SpeechEnd::Sentence => ends_sentence(words[length - 1], words.get(length).copied()),
        SpeechEnd::FirstStop => words[length - 1].trim_end_matches(['"', '”', '*', ')']).ends_with(['.', '!', '?']),
    };
    let length = match (FEWEST_WORDS..=words.len()).find(is_whole) {
        Some(length) => length,
        None if reply.cut_off => return Err("the reply was cut off before the end of its first sentence"),
        None => words.len(),
    };
    let sentence = words[..length].join(" ");
    if sentence.contains(char::is_alphabetic) { Ok(sentence) } else { Err("the reply holds no words") }
}

/// In doubt it goes on: hearing two sentences does less harm than hearing half of one.
fn ends_sentence(word: &str, next: Option<&str>) -> bool {
    let word = word.trim_matches(['"', '“', '”', '*', '(', ')']);
    let goes_on = next.is_some_and(|next| next.starts_with(|first: char| first.is_lowercase() || first.is_numeric()));
    !goes_on && word.strip_suffix('.').map_or(word.ends_with(['!', '?']), |stem| !is_abbreviation(stem))
}

/// A title, or initials such as "J", "U.S" and "Ph.D".
fn is_abbreviation(stem: &str) -> bool {
    let last = stem.rsplit(['.', '-']).next().unwrap_or(stem);
    ABBREVIATIONS.contains(&stem) || (last.chars().count() == 1 && last.starts_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_a_sentence_ends_a_speech() {
        let reply = |text: String, cut_off| Reply { text, cut_off, usage: Default::default() };
        let heard = |text, cut_off| first_sentence(&reply(text, cut_off), SpeechEnd::Sentence);
        let released = first_sentence(&reply("I think the U.S. should ban it.".into(), false), SpeechEnd::FirstStop);
        assert_eq!(released.as_deref(), Ok("I think the U.S."));
        for sentence in [
            "I think the U.S. should ban it.",
            "I think the U.S. Congress should ban it.",
            "I side with Dr. Lee and John F. Kennedy!",
            "It harms many (e.g. Canada) and helps few.",
            "It saves approx. half, or approx. 2.5 hours.",
            "Trains, buses, etc. are what I'd call \"enough.\"",
            "I used to agree... but now I don't.",
            "They ask \"why?\" and get no answer.",
        ] {
            assert_eq!(heard(sentence.into(), false).as_deref(), Ok(sentence));
            assert_eq!(heard(format!("{sentence} And another"), true).as_deref(), Ok(sentence));
        }
        assert_eq!(heard("Ban it in the U.S.".into(), false).as_deref(), Ok("Ban it in the U.S."));
        assert!(heard("I think the U.S.".into(), true).is_err());
    }
}
