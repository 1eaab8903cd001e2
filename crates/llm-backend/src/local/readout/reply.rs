//! A written reply, sampled token by token.

use rand::RngExt;

use super::{Branch, Logits, Reader, Shoots};
use crate::local::text::Text;
use crate::{ChatQuery, Failure, FailureKind, Outcome, Reply, Usage};

pub(in crate::local) struct Writing<'a> {
    text: &'a Text,
    prompt_tokens: usize,
    max_tokens: usize,
    temperature: f64,
    rng: study_stats::Generator,
    written: Vec<u32>,
    stopped: bool,
}

impl<'a> Writing<'a> {
    pub fn new(text: &'a Text, query: &ChatQuery, prompt_tokens: usize) -> Result<Self, String> {
        if query.max_tokens == 0 || !(0.0..f64::INFINITY).contains(&query.temperature) {
            return Err("it needs max_tokens of at least 1 and a temperature of at least 0".into());
        }
        Ok(Self {
            text,
            prompt_tokens,
            max_tokens: query.max_tokens as usize,
            temperature: query.temperature,
            rng: study_stats::Seed::new(query.seed).rng(),
            written: Vec::new(),
            stopped: false,
        })
    }
}

impl Reader for Writing<'_> {
    type Output = Reply;

    fn expected_branches(&self) -> usize {
        self.max_tokens
    }

    fn read(&mut self, branch: Branch, logits: &Logits<'_>, shoots: &mut Shoots) {
        let token = logits.sample(self.temperature, self.rng.random());
        self.stopped = self.text.stops.contains(&token);
        if !self.stopped {
            self.written.push(token);
            if self.written.len() < self.max_tokens {
                shoots.add(branch, token);
            }
        }
    }

    fn finish(self) -> Outcome<Reply> {
        let text = self.text.decode(&self.written).map_err(|reason| Failure::new(FailureKind::Unreadable, reason))?;
        let completion_tokens = self.written.len() as u64 + u64::from(self.stopped);
        let usage = Usage { prompt_tokens: self.prompt_tokens as u64, completion_tokens, cost: None };
        Ok(Reply { text, cut_off: !self.stopped, usage })
    }
}
