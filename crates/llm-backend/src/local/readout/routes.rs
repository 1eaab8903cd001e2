//! The ways, token by token, in which a reply comes to count as one of a set of choices.

use std::collections::{BTreeMap, HashMap};

use crate::local::text::Text;
use crate::verdict::{self, END, Verdict, judge, toward};

/// The share of a choice's probability that may be left in spellings that are not followed.
const TOLERANCE: f64 = 0.01;

pub(in crate::local) struct Routes {
    pub(super) count: usize,
    /// The reply starts at the first.
    pub(super) forks: Vec<Fork>,
    pub(super) tolerance: f64,
}

/// A point at which the reply could still become a choice.
#[derive(Default)]
pub(super) struct Fork {
    /// The choices that it is on its way to.
    pub toward: Vec<usize>,
    /// For each choice, the tokens that settle the reply as that choice.
    pub ends: BTreeMap<usize, Vec<u32>>,
    /// The tokens that lead to another fork.
    pub onward: Vec<(u32, usize)>,
}

impl Routes {
    /// Each choice's first token. After an opening that does not end in a space, one may come between them.
    pub fn first_token(text: &Text, opening: &str, choices: &[String]) -> Result<Self, String> {
        let may_be_spaced = opening.ends_with(|last: char| !last.is_whitespace());
        let mut forks: [Fork; 2] = Default::default();
        let mut owners = HashMap::new();
        for (index, choice) in choices.iter().enumerate() {
            let mut firsts = vec![(0, text.reply(opening, choice)?[0])];
            if may_be_spaced && !choice.starts_with(char::is_whitespace) {
                match text.reply(opening, &format!(" {choice}"))?[..] {
                    [space, token, ..] if text.spellings()[space as usize] == " " => {
                        forks[0].onward = vec![(space, 1)];
                        firsts.push((1, token));
                    }
                    ref tokens => firsts.push((0, tokens[0])),
                }
                firsts.dedup();
            }
            for (fork, token) in firsts {
                if let Some(earlier) = owners.insert((fork, token), choice) {
                    return Err(format!(
                        "the choices {earlier:?} and {choice:?} both start with the token {:?}; use words that start \
                         differently",
                        text.decode(&[token])?
                    ));
                }
                forks[fork].ends.entry(index).or_default().push(token);
            }
        }
        Self { count: choices.len(), forks: forks.into(), tolerance: 0.0 }.with_choices()
    }

    /// Every spelling of each choice that a reader of sampled replies would take for it.
    pub fn whole_reply(text: &Text, choices: &[String]) -> Result<Self, String> {
        choices.iter().try_for_each(|choice| text.check_spelling(choice))?;
        let words = verdict::words(choices)?;
        Self::spelt_with(text.spellings(), &text.stops, &words).with_choices()
    }

    fn with_choices(self) -> Result<Self, String> {
        if self.count == 0 { Err("it has no choices".into()) } else { Ok(self) }
    }

    pub(super) fn spelt_with(spellings: &[String], stops: &[u32], words: &[String]) -> Self {
        let piece = |(token, text): (u32, &String)| {
            (token, if stops.contains(&token) { END.into() } else { text.to_lowercase() })
        };
        let pieces: Vec<(u32, String)> = (0..).zip(spellings).map(piece).filter(|(_, text)| !text.is_empty()).collect();
        // Each fork is known by the text so far, less what is skipped.
        let mut starts = vec![String::new()];
        let mut forks = Vec::new();
        while let Some(start) = starts.get(forks.len()).cloned() {
            let mut fork = Fork { toward: toward(words, &start), ..Fork::default() };
            let mut reply = start.clone();
            for (token, piece) in &pieces {
                reply.truncate(start.len());
                reply.push_str(piece);
                match judge(words, &reply) {
                    Verdict::Stray => {}
                    Verdict::Chosen(choice) => fork.ends.entry(choice).or_default().push(*token),
                    Verdict::Open(rest) => {
                        let next = starts.iter().position(|known| known == rest).unwrap_or_else(|| {
                            starts.push(rest.to_owned());
                            starts.len() - 1
                        });
                        fork.onward.push((*token, next));
                    }
                }
            }
            forks.push(fork);
        }
        Self { count: words.len(), forks, tolerance: TOLERANCE }
    }
}
