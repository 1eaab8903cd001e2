//! One seeded answer, computing only the branches that are drawn.

use std::sync::Arc;

use rand::RngExt;

use super::answers::{Answers, State, Step};
use super::{Branch, Logits, Reader, Shoots};
use crate::{Failure, FailureKind, Outcome, Temperature};

/// A reply that strays from the answers is drawn again from the start, which gives each answer its exact share. This
/// many tries fail once in 4 × 10^9 when half the probability is on answers, and mostly when under 2% is.
const TRIES: u32 = 32;

pub(in crate::local) struct Draw {
    answers: Arc<Answers>,
    temperature: Temperature,
    rng: study_stats::Generator,
    /// Kept, so that another try recomputes nothing.
    branches: Vec<Fork>,
    answer: Option<usize>,
    tries: u32,
}

struct Fork {
    state: State,
    ways: Vec<Way>,
}

struct Way {
    token: u32,
    probability: f64,
    step: Step,
    branch: Option<Branch>,
}

impl Draw {
    pub fn new(answers: Arc<Answers>, temperature: Temperature, seed: u64) -> Self {
        let branches = vec![Fork { state: 0, ways: Vec::new() }];
        Self { answers, temperature, rng: study_stats::Seed::new(seed).rng(), branches, answer: None, tries: 0 }
    }
}

impl Reader for Draw {
    type Output = usize;

    fn expected_branches(&self) -> usize {
        self.answers.longest
    }

    fn read(&mut self, mut branch: Branch, logits: &Logits<'_>, shoots: &mut Shoots) {
        let logits = logits.at(self.temperature);
        let fork = &mut self.branches[branch];
        let way = |(&token, &step)| Way { token, probability: logits.logprob(token).exp(), step, branch: None };
        fork.ways = self.answers.steps[fork.state].iter().map(way).collect();
        while self.tries < TRIES {
            let mut rest: f64 = self.rng.random();
            let taken = self.branches[branch].ways.iter_mut().find(|way| {
                rest -= way.probability;
                rest < 0.0
            });
            match taken {
                None => (self.tries, branch) = (self.tries + 1, 0),
                Some(Way { branch: Some(known), .. }) => branch = *known,
                Some(way) => {
                    match way.step {
                        Step::Answer(answer) => self.answer = Some(answer),
                        Step::To(state) => {
                            way.branch = Some(shoots.add(branch, way.token));
                            self.branches.push(Fork { state, ways: Vec::new() });
                        }
                    }
                    return;
                }
            }
        }
    }

    fn finish(self) -> Outcome<usize> {
        let detail = || format!("none of {TRIES} drawn replies was one of the answers");
        self.answer.ok_or_else(|| Failure::new(FailureKind::Unreadable, detail()))
    }
}
