//! The chance that the reply is each choice, from lists of likeliest tokens.
//!
//! Each listed token that could still become a choice is a branch. A server that continues replies is asked what follows
//! the likelier ones. A branch that is not followed counts if it is plainly the start of one choice, and is otherwise in
//! doubt. Too much doubt gives no number, and neither does a sign that plain starts cannot be trusted.

use std::collections::HashMap;

use super::top::{NONE_LISTED, TOLERANCE, Top, log_sum, undecided};
use crate::verdict::{END, Verdict, could_become, judge, toward};
use crate::{Outcome, Probability, Temperature};

/// A branch is not followed once it has less than this share of the probability that is still in play.
const NEGLIGIBLE: f64 = 0.004;
pub(super) const MOST_REQUESTS: usize = 48;
/// If less than this share of the plain starts come to a choice, the server has not continued them as written.
const LEAST_KEPT: f64 = 0.1;
/// Words that are also the first letter of a choice.
const ONE_LETTER_WORDS: [&str; 2] = ["a", "i"];

pub(super) struct Walk {
    words: Vec<String>,
    temperature: Temperature,
    can_continue: bool,
    /// The lists that have come and are not yet used, by the text before them.
    lists: HashMap<String, Top>,
    open: Vec<Branch>,
    /// The log-probability of each way to each choice.
    found: Vec<Vec<f64>>,
    /// The most that each choice may have besides.
    unseen: Vec<f64>,
    doubt: f64,
    /// The probability of the first tokens that were plainly the start of a choice.
    promised: f64,
    /// The largest share of a plain start that was seen to go on as something else.
    strayed: f64,
    requests: usize,
    first: Option<Top>,
}

struct Branch {
    text: String,
    logprob: f64,
    /// The part of the text that matters, in lower case.
    rest: String,
    /// The choice that it is plainly the start of.
    plainly: Option<usize>,
}

impl Walk {
    pub(super) fn new(words: Vec<String>, temperature: Temperature, can_continue: bool) -> Self {
        Self {
            temperature,
            can_continue,
            lists: HashMap::new(),
            open: vec![Branch { text: String::new(), logprob: 0.0, rest: String::new(), plainly: None }],
            found: vec![Vec::new(); words.len()],
            unseen: vec![0.0; words.len()],
            doubt: 0.0,
            promised: 0.0,
            strayed: 0.0,
            requests: 0,
            first: None,
            words,
        }
    }

    /// Takes the list at each token that the server wrote after `text`.
    pub(super) fn hear(&mut self, mut text: String, steps: Vec<(String, Top)>) -> Outcome<()> {
        self.requests += 1;
        for (written, top) in steps {
            if self.first.get_or_insert_with(|| top.clone()).likeliest().0.starts_with('<') {
                return Err(undecided("the reply opens with a tag"));
            }
            self.lists.entry(text.clone()).or_insert(top);
            text += &written;
        }
        while let Some(position) = self.open.iter().position(|branch| self.lists.contains_key(&branch.text)) {
            let branch = self.open.swap_remove(position);
            let top = self.lists[&branch.text].clone().at(self.temperature);
            self.follow(&branch, &top);
        }
        Ok(())
    }

    /// The text whose next token is most worth a request.
    pub(super) fn wanted(&self) -> Option<String> {
        if self.requests >= if self.can_continue { MOST_REQUESTS } else { 1 } {
            return None;
        }
        let in_play = self.settled() + self.open.iter().map(|branch| branch.logprob.exp()).sum::<f64>();
        let likeliest = self.open.iter().max_by(|a, b| a.logprob.total_cmp(&b.logprob))?;
        (likeliest.logprob.exp() >= NEGLIGIBLE * in_play).then(|| likeliest.text.clone())
    }

    pub(super) fn finish(mut self) -> Outcome<Vec<Probability>> {
        for branch in std::mem::take(&mut self.open) {
            let probability = branch.logprob.exp();
            if let Some(choice) = branch.plainly {
                self.found[choice].push(branch.logprob);
                continue;
            }
            toward(&self.words, &branch.rest).into_iter().for_each(|choice| self.unseen[choice] += probability);
            if !ONE_LETTER_WORDS.contains(&branch.rest.as_str()) {
                self.doubt += probability;
            }
        }
        let settled = self.settled();
        if self.doubt > TOLERANCE * settled.max(NEGLIGIBLE) {
            return Err(undecided(
                "too much of the reply's probability is in tokens that may or may not become a choice",
            ));
        } else if settled < LEAST_KEPT * self.promised || (self.strayed > TOLERANCE && !self.can_continue) {
            return Err(undecided("replies that start as a choice do not go on as one"));
        } else if let Some(first) = self.first.filter(|_| self.found.iter().all(Vec::is_empty)) {
            return Err(first.unreadable(NONE_LISTED));
        }
        let probability = |(found, unseen): (&Vec<f64>, f64)| match found.is_empty() {
            true => Probability::AtMost { logprob: unseen.clamp(f64::MIN_POSITIVE, 1.0).ln() },
            false => Probability::Exact { logprob: log_sum(found) },
        };
        Ok(self.found.iter().zip(self.unseen).map(probability).collect())
    }

    fn settled(&self) -> f64 {
        self.found.iter().flatten().map(|logprob| logprob.exp()).sum()
    }

    fn follow(&mut self, branch: &Branch, top: &Top) {
        let reach = branch.logprob.exp();
        self.doubt += reach * top.doubt;
        toward(&self.words, &branch.rest).into_iter().for_each(|choice| self.unseen[choice] += reach * top.left);
        let mut strayed = 0.0;
        for (token, logprob) in &top.tokens {
            let logprob = branch.logprob + logprob;
            if token.contains(char::REPLACEMENT_CHARACTER) && self.words.iter().any(|word| !word.is_ascii()) {
                self.doubt += logprob.exp();
                continue;
            }
            // Servers show the end of the turn as no text, or as a tag.
            let text = format!("{}{}", branch.text, if token.is_empty() { END } else { token });
            match judge(&self.words, &text.to_lowercase()) {
                Verdict::Stray => strayed += (logprob - branch.logprob).exp(),
                Verdict::Chosen(choice) => self.found[choice].push(logprob),
                Verdict::Open(rest) => {
                    let plainly = self.plainly(&text, rest);
                    if plainly.is_some() && branch.plainly.is_none() {
                        self.promised += logprob.exp();
                    }
                    self.open.push(Branch { rest: rest.to_owned(), text, logprob, plainly });
                }
            }
        }
        if branch.plainly.is_some() {
            self.strayed = self.strayed.max(strayed);
        }
    }

    /// A start is plain if only one choice has it, and it is the whole word, three letters, or two capitals.
    fn plainly(&self, text: &str, rest: &str) -> Option<usize> {
        let mut started = (0..self.words.len()).filter(|&choice| could_become(&self.words[choice], rest));
        let choice = started.next().filter(|_| started.next().is_none())?;
        let is_plain = match rest.chars().count() {
            0 => false,
            _ if rest.trim_end() == self.words[choice] => true,
            1 => false,
            2 => text.ends_with(&rest.to_uppercase()),
            _ => true,
        };
        is_plain.then_some(choice)
    }
}
