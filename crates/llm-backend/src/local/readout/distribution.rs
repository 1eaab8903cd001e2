//! The exact distribution over whole answers, by following every spelling that is not negligible.

use std::sync::Arc;

use super::answers::{Answers, State, Step};
use super::{Branch, Logits, Reader, Shoots};
use crate::{AnswerDistribution, Outcome, Temperature};

pub(in crate::local) struct Distribution {
    answers: Arc<Answers>,
    temperature: Temperature,
    prune_below: f64,
    /// The text at each branch, and the probability of reaching it.
    branches: Vec<(State, f64)>,
    probabilities: Vec<f64>,
    pruned: f64,
}

impl Distribution {
    pub fn new(answers: Arc<Answers>, temperature: Temperature, prune_below: f64) -> Self {
        Self {
            probabilities: vec![0.0; answers.count],
            answers,
            temperature,
            prune_below,
            branches: vec![(0, 1.0)],
            pruned: 0.0,
        }
    }
}

impl Reader for Distribution {
    type Output = AnswerDistribution;

    fn expected_branches(&self) -> usize {
        self.answers.count
    }

    fn read(&mut self, branch: Branch, logits: &Logits<'_>, shoots: &mut Shoots) {
        let logits = logits.at(self.temperature);
        let (state, reach) = self.branches[branch];
        for (&token, &step) in &self.answers.steps[state] {
            let probability = reach * logits.logprob(token).exp();
            match step {
                Step::Answer(answer) => self.probabilities[answer] += probability,
                Step::To(_) if probability < self.prune_below || probability == 0.0 => self.pruned += probability,
                Step::To(next) => {
                    shoots.add(branch, token);
                    self.branches.push((next, probability));
                }
            }
        }
    }

    fn finish(self) -> Outcome<AnswerDistribution> {
        let other = (1.0 - self.pruned - self.probabilities.iter().sum::<f64>()).max(0.0);
        Ok(AnswerDistribution { probabilities: self.probabilities, other, pruned: self.pruned })
    }
}
