//! From the probabilities of two answers to the chance of the first.

use llm_backend::{Failure, FailureKind, Outcome, Probability};
use serde::{Deserialize, Serialize};
use study_stats::{Estimate, wilson};

use crate::{KernelError, Result};

/// How a [`Chance`] was obtained, from the most to the least informative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "snake_case")]
#[display(rename_all = "snake_case")]
pub enum Readout {
    /// Read from both answers' logits, or stated.
    Exact,
    /// Counted in sampled replies. The interval has 95% confidence.
    Sampled,
    /// One answer was missing from a server's list. The interval is certain, and the estimate is its measured end.
    Bounded,
}

/// A probability with its interval, which knows how it was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Chance {
    #[serde(flatten)]
    value: Estimate,
    readout: Readout,
}

#[derive(Deserialize)]
struct Unchecked {
    #[serde(flatten)]
    value: Estimate,
    readout: Readout,
}

impl TryFrom<Unchecked> for Chance {
    type Error = KernelError;

    fn try_from(unchecked: Unchecked) -> Result<Self> {
        Self::new(unchecked.value, unchecked.readout)
    }
}

impl Chance {
    /// A probability that lies in its interval, which lies in [0, 1].
    pub fn new(value: Estimate, readout: Readout) -> Result<Self> {
        if let Some(&stray) = [value.estimate, value.low, value.high].iter().find(|p| !(0.0..=1.0).contains(*p)) {
            return Err(KernelError::NotAProbability(stray));
        }
        if !value.contains(value.estimate) {
            return Err(KernelError::OutsideInterval(value));
        }
        Ok(Self { value, readout })
    }

    /// A probability known without error.
    pub fn exact(probability: f64) -> Result<Self> {
        Self::new(Estimate::exact(probability), Readout::Exact)
    }

    /// The exact probability with these log-odds, which are not NaN.
    pub(crate) fn from_logit(logit: f64) -> Self {
        Self { value: Estimate::exact(sigmoid(logit)), readout: Readout::Exact }
    }

    /// The probability that simulations use.
    pub fn estimate(self) -> f64 {
        self.value.estimate
    }

    /// The probability with its interval.
    pub fn interval(self) -> Estimate {
        self.value
    }

    /// How the probability was obtained.
    pub fn readout(self) -> Readout {
        self.readout
    }

    /// The log-odds, where they are exact and finite.
    pub fn logit(self) -> Option<f64> {
        let p = self.estimate();
        Some((p / (1.0 - p)).ln()).filter(|logit| self.readout == Readout::Exact && logit.is_finite())
    }

    /// The least and the most that a simulation allows for, where this is one of `wordings` that it averages over.
    pub(crate) fn limits(self, wordings: usize) -> [f64; 2] {
        // The errors of sampling are independent between wordings, so they partly cancel. Bounds do not.
        let Estimate { estimate, low, high } = self.value;
        let cancels = self.readout == Readout::Sampled && wordings > 1;
        [low, high].map(|end| if cancels { estimate + (end - estimate) / (wordings as f64).sqrt() } else { end })
    }

    /// The mean of independent measurements, or `None` if there are none.
    pub(crate) fn mean(chances: &[Self]) -> Option<Self> {
        let readout = chances.iter().map(|chance| chance.readout).max()?;
        let count = chances.len() as f64;
        let estimate = chances.iter().map(|chance| chance.estimate()).sum::<f64>() / count;
        // Sampling errors add in quadrature. Bounds may all err the same way, so they add in full.
        let reach = |end: fn(&Estimate) -> f64| {
            let gaps = chances.iter().map(|chance| (end(&chance.value) - chance.estimate()).abs());
            match readout {
                Readout::Bounded => gaps.sum::<f64>() / count,
                Readout::Exact | Readout::Sampled => gaps.map(|gap| gap * gap).sum::<f64>().sqrt() / count,
            }
        };
        let (low, high) = (estimate - reach(|value| value.low), estimate + reach(|value| value.high));
        Some(Self { value: Estimate::new(estimate, low.max(0.0), high.min(1.0)), readout })
    }
}

/// What one prompt showed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The chance of the believing answer, given that the reply is one of the two.
    pub chance: Chance,
    /// The probability that the reply is one of the two answers. An answer that a server did not list adds nothing.
    pub answer_mass: f64,
}

impl Reading {
    /// Combines the probabilities of the believing answer and of the other.
    pub fn from_answers(yes: Probability, no: Probability) -> Outcome<Self> {
        use Probability::{AtMost, Exact, Sampled};

        let (value, readout, mass) = match (yes, no) {
            (Exact { logprob: yes }, Exact { logprob: no }) => {
                (Estimate::exact(sigmoid(yes - no)), Readout::Exact, yes.exp() + no.exp())
            }
            (Exact { logprob: yes }, AtMost { logprob: no }) => {
                let least = sigmoid(yes - no);
                (Estimate::new(least, least, 1.0), Readout::Bounded, yes.exp())
            }
            (AtMost { logprob: yes }, Exact { logprob: no }) => {
                let most = sigmoid(yes - no);
                (Estimate::new(most, 0.0, most), Readout::Bounded, no.exp())
            }
            (AtMost { .. }, AtMost { .. }) => {
                return Err(unreadable("neither answer is among the likeliest tokens that the server lists"));
            }
            (Sampled { hits: yes, draws }, Sampled { hits: no, .. }) => {
                let answered = u64::from(yes) + u64::from(no);
                let share = wilson(yes.into(), answered).map_err(|_| unreadable("no reply gave either answer"))?;
                (share, Readout::Sampled, answered as f64 / f64::from(draws))
            }
            _ => return Err(unreadable("one answer was sampled and the other was not")),
        };
        match Chance::new(value, readout) {
            // Rounding in a server's log-probabilities can take their sum just past one.
            Ok(chance) if mass.is_finite() => Ok(Self { chance, answer_mass: mass.min(1.0) }),
            _ => Err(unreadable("the two answers' probabilities have no ratio")),
        }
    }
}

pub(crate) fn unreadable(detail: &str) -> Failure {
    Failure::new(FailureKind::Unreadable, detail)
}

fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}
