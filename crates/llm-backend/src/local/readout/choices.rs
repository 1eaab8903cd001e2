//! The log-probability of each choice, by following its likeliest routes until the rest are negligible beside them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::routes::Routes;
use super::{Branch, Logits, Reader, Shoots};
use crate::{Outcome, Probability, Temperature};

/// A model that spreads its probability over more branches than this for each choice gives only upper bounds.
const MOST_BRANCHES: usize = 256;
/// A shoot waits while one toward the same choices is this many times likelier, since that may make it negligible.
const WAVE: f64 = 100.0;

pub(in crate::local) struct Choices {
    routes: Arc<Routes>,
    temperature: Temperature,
    /// The fork at each branch, and the log-probability of reaching it.
    branches: Vec<(usize, f64)>,
    unfollowed: Vec<Shoot>,
    /// Each choice's log-probability so far.
    found: Vec<f64>,
    gave_up: bool,
}

struct Shoot {
    parent: Branch,
    token: u32,
    fork: usize,
    logprob: f64,
}

impl Choices {
    pub fn new(routes: Arc<Routes>, temperature: Temperature) -> Self {
        let found = vec![f64::NEG_INFINITY; routes.count];
        Self { routes, temperature, branches: vec![(0, 0.0)], unfollowed: Vec::new(), found, gave_up: false }
    }

    fn toward(&self, shoot: &Shoot) -> &[usize] {
        &self.routes.forks[shoot.fork].toward
    }

    /// The positions of the shoots to follow next. Each is weighed against the choices that it leads to, so that a
    /// rare choice is as precise in log-odds as a common one.
    fn next_wave(&self) -> Vec<usize> {
        let mut groups = BTreeMap::<&[usize], Vec<(usize, f64)>>::new();
        for (position, shoot) in self.unfollowed.iter().enumerate() {
            groups.entry(self.toward(shoot)).or_default().push((position, shoot.logprob.exp()));
        }
        let mut wave = Vec::new();
        for (choices, mut shoots) in groups {
            let within = |shoot: &&Shoot| self.toward(shoot).iter().all(|choice| choices.contains(choice));
            let possible = self.unfollowed.iter().filter(within).map(|shoot| shoot.logprob);
            let most: f64 = possible.chain(choices.iter().map(|&choice| self.found[choice])).map(f64::exp).sum();
            shoots.sort_by(|a, b| a.1.total_cmp(&b.1));
            let (likeliest, mut left) = (shoots[shoots.len() - 1].1, 0.0);
            for (position, probability) in shoots {
                left += probability;
                if left > self.routes.tolerance * most && probability * WAVE >= likeliest {
                    wave.push(position);
                }
            }
        }
        wave.sort_unstable();
        wave
    }
}

impl Reader for Choices {
    type Output = Vec<Probability>;

    fn expected_branches(&self) -> usize {
        if self.routes.forks[0].onward.is_empty() { 0 } else { 4 * self.routes.count }
    }

    fn read(&mut self, branch: Branch, logits: &Logits<'_>, shoots: &mut Shoots) {
        let logits = logits.at(self.temperature);
        let (fork, reach) = self.branches[branch];
        let fork = &self.routes.forks[fork];
        for (&choice, tokens) in &fork.ends {
            let ways = tokens.iter().map(|&token| reach + logits.logprob(token));
            self.found[choice] = log_sum(ways.chain([self.found[choice]]));
        }
        let shoot = |&(token, fork)| Shoot { parent: branch, token, fork, logprob: reach + logits.logprob(token) };
        self.unfollowed.extend(fork.onward.iter().map(shoot));
        // Choosing only when a whole wave is in keeps the result the same in any batch.
        if branch + 1 < self.branches.len() {
            return;
        }
        let wave = self.next_wave();
        self.gave_up = self.branches.len() + wave.len() > MOST_BRANCHES * self.routes.count;
        if !self.gave_up {
            for position in wave.into_iter().rev() {
                let shoot = self.unfollowed.swap_remove(position);
                shoots.add(shoot.parent, shoot.token);
                self.branches.push((shoot.fork, shoot.logprob));
            }
        }
    }

    fn finish(self) -> Outcome<Self::Output> {
        let probability = |(choice, &logprob): (usize, &f64)| {
            if !self.gave_up {
                return Probability::Exact { logprob };
            }
            let possible = self.unfollowed.iter().filter(|shoot| self.toward(shoot).contains(&choice));
            Probability::AtMost { logprob: log_sum(possible.map(|shoot| shoot.logprob).chain([logprob])) }
        };
        Ok(self.found.iter().enumerate().map(probability).collect())
    }
}

fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if largest.is_finite() { largest + logs.map(|log| (log - largest).exp()).sum::<f64>().ln() } else { largest }
}
