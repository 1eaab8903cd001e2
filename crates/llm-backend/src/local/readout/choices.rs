//! The log-probability of each choice's first token.

use super::{Branch, Logits, Reader, Shoots};
use crate::local::text::Text;
use crate::{Outcome, Probability};

#[derive(Clone)]
pub(in crate::local) struct Choices {
    tokens: Vec<u32>,
    probabilities: Vec<Probability>,
}

impl Choices {
    pub fn new(text: &Text, choices: &[String]) -> Result<Self, String> {
        if choices.is_empty() {
            return Err("it has no choices".into());
        }
        let mut tokens = Vec::new();
        for choice in choices {
            let token = text.reply(choice)?[0];
            if let Some(earlier) = tokens.iter().position(|&earlier| earlier == token) {
                return Err(format!(
                    "the choices {:?} and {choice:?} both start with the token {:?}; use words that start differently",
                    choices[earlier],
                    text.decode(&[token])?
                ));
            }
            tokens.push(token);
        }
        Ok(Self { tokens, probabilities: Vec::new() })
    }
}

impl Reader for Choices {
    type Output = Vec<Probability>;

    fn expected_branches(&self) -> usize {
        0
    }

    fn read(&mut self, _: Branch, logits: &Logits<'_>, _: &mut Shoots) {
        self.probabilities =
            self.tokens.iter().map(|&token| Probability::Exact { logprob: logits.logprob(token) }).collect();
    }

    fn finish(self) -> Outcome<Self::Output> {
        Ok(self.probabilities)
    }
}
