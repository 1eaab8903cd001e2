//! Unreadable replies, and whether they depend on the opinions.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::TurnOutcome;

/// The least difference between two situations' shares of refusals that matters. Cutting a tenth off one side of
/// replies that vary by 10 points moves their mean by 2, which is a coupling of about 0.02.
const SAMPLED_GAP: f64 = 0.1;
/// An exact readout also misses every reply that has words before its number, so it is allowed twice that.
const EXACT_GAP: f64 = 0.2;
/// The fewest turns, and refusals, in a situation that the chi-squared test can rely on.
const FEWEST: f64 = 5.0;
/// The normal deviate with 0.001 above it. A study makes this test about a hundred times.
const RARE: f64 = 3.09;

/// How often replies could not be read. Asking again hides them from an estimate, but not from this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Refusals {
    /// The unreadable replies, whether or not a later attempt succeeded.
    pub unreadable: usize,
    /// The lowest and the highest share of refusals in any situation, if they depend on it. What is left is then a
    /// selected sample, which can look like a prior or a weak coupling.
    pub selective: Option<[f64; 2]>,
}

/// Counts refusals situation by situation.
#[derive(Clone, Debug, Default)]
pub struct RefusalTally {
    /// Each situation's turns, and the sum of their chances that the first reply is no opinion.
    situations: BTreeMap<usize, (f64, f64)>,
    unreadable: usize,
}

impl RefusalTally {
    /// Counts one turn. A call that never completed says nothing about the agent.
    pub fn add(&mut self, situation: usize, outcome: &TurnOutcome) {
        let (unreadable, answer_mass) = match outcome {
            Ok(statement) => (statement.unreadable + u32::from(statement.rating().is_err()), statement.answer_mass),
            Err(failure) if failure.unreadable == 0 => return,
            Err(failure) => (failure.unreadable, None),
        };
        let (turns, refused) = self.situations.entry(situation).or_default();
        *turns += 1.0;
        *refused += if unreadable > 0 { 1.0 } else { 1.0 - answer_mass.unwrap_or(1.0) };
        self.unreadable += unreadable as usize;
    }

    /// Refusals are selective if their share differs between situations by enough to matter and, unless the replies
    /// are exact, by more than chance gives once in a thousand.
    pub fn judge(&self, is_exact: bool) -> Refusals {
        let all: Vec<_> = self.situations.values().filter(|(turns, _)| is_exact || *turns >= FEWEST).collect();
        let shares = || all.iter().map(|(turns, refused)| refused / turns);
        let (lowest, highest) = (shares().fold(1.0, f64::min), shares().fold(0.0, f64::max));
        let is_selective = if is_exact {
            highest - lowest >= EXACT_GAP
        } else {
            let share = all.iter().map(|it| it.1).sum::<f64>() / all.iter().map(|it| it.0).sum::<f64>();
            let squares: f64 = all.iter().map(|(turns, refused)| (refused - share * turns).powi(2) / turns).sum();
            let stands_out =
                |(turns, refused): &&(f64, f64)| *refused >= FEWEST && refused / turns >= lowest + SAMPLED_GAP;
            all.iter().any(stands_out) && squares / (share * (1.0 - share)) > critical(all.len() as f64 - 1.0)
        };
        Refusals { unreadable: self.unreadable, selective: is_selective.then_some([lowest, highest]) }
    }
}

/// The chi-squared value that chance rarely passes, by Wilson and Hilferty's approximation.
fn critical(degrees_of_freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * degrees_of_freedom);
    degrees_of_freedom * (1.0 - variance + RARE * variance.sqrt()).powi(3)
}
