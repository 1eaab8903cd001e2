//! A server's list of the likeliest tokens at one point of a reply.

use crate::{Failure, FailureKind, Outcome, Temperature};

/// Servers write this, or less, in place of a log-probability that they do not have.
const PLACEHOLDER: f64 = -9999.0;
/// How far rounding may take a log-probability above zero, and a sum of probabilities above one.
const ROUNDING: (f64, f64) = (1e-3, 0.05);
/// A remainder below this may be rounding, so no bound is tighter.
const RESOLUTION: f64 = 1e-6;

#[derive(Clone)]
pub(super) struct Top {
    /// Each token's text and log-probability. There is at least one.
    pub(super) tokens: Vec<(String, f64)>,
    /// The most that the unlisted tokens have together.
    pub(super) left: f64,
    /// The logarithm of the most that any one of them has.
    pub(super) each: f64,
    /// The share of the probability that may be misplaced.
    pub(super) doubt: f64,
}

impl Top {
    /// `None` if the list holds no measurement, and an error if it holds what no distribution can.
    pub(super) fn new(mut tokens: Vec<(String, f64)>) -> Result<Option<Self>, String> {
        tokens.retain(|&(_, logprob)| logprob > PLACEHOLDER);
        let total: f64 = tokens.iter().map(|(_, logprob)| logprob.exp()).sum();
        if total > 1.0 + ROUNDING.1 || tokens.iter().any(|&(_, logprob)| logprob > ROUNDING.0) {
            return Err(format!("the server's log-probabilities are impossible: the probabilities sum to {total:.3}"));
        }
        let Some(least) = tokens.iter().map(|&(_, logprob)| logprob).reduce(f64::min) else { return Ok(None) };
        let left = (1.0 - total).max(least.exp().clamp(f64::MIN_POSITIVE, RESOLUTION));
        // A lone token may be the one that was drawn rather than the likeliest.
        let each = if tokens.len() == 1 { left.ln() } else { least.min(left.ln()) };
        Ok(Some(Self { tokens, left, each, doubt: 0.0 }))
    }

    /// For a server that keys its list by text, where one token overwrites another that reads the same. That shortens
    /// the list, by half at most unless it also disorders it, and the lost token may have been the likeliest.
    pub(super) fn allow_for_overwriting(&mut self, asked: usize) {
        let is_ordered = self.tokens.is_sorted_by(|earlier, later| earlier.1 >= later.1);
        if self.tokens.len() < asked && (!is_ordered || 2 * self.tokens.len() >= asked) {
            (self.each, self.doubt) = (self.left.ln(), self.left);
        }
    }

    pub(super) fn likeliest(&self) -> &(String, f64) {
        self.tokens.iter().reduce(|best, token| if token.1 > best.1 { token } else { best }).expect("it is not empty")
    }

    /// The list as a sampler would have it at a temperature that has passed [`check_temperature`].
    pub(super) fn at(mut self, temperature: Temperature) -> Self {
        let (power, best) = (1.0 / temperature.value(), self.likeliest().clone());
        if temperature.is_one() {
            return self;
        } else if power.is_infinite() {
            let doubt = if self.each > best.1 { 1.0 } else { 0.0 };
            return Self { tokens: vec![(best.0, 0.0)], left: f64::MIN_POSITIVE, each: f64::MIN_POSITIVE.ln(), doubt };
        }
        let weight = |logprob: f64| power * (logprob - best.1);
        let listed: f64 = self.tokens.iter().map(|&(_, logprob)| weight(logprob).exp()).sum();
        // The unlisted tokens weigh most if each is as likely as it can be.
        let unlisted = self.left.ln() - self.each + weight(self.each) - listed.ln();
        self.tokens.iter_mut().for_each(|(_, logprob)| *logprob = weight(*logprob) - listed.ln());
        let left = unlisted.exp().clamp(f64::MIN_POSITIVE, 1.0);
        Self { each: (weight(self.each) - listed.ln()).min(0.0), left, doubt: self.doubt.max(left), ..self }
    }

    pub(super) fn unreadable(&self, detail: &str) -> Failure {
        let tokens: Vec<_> = self.tokens.iter().map(|(token, _)| token.trim()).collect();
        Failure { kind: FailureKind::Unreadable, detail: detail.to_owned(), raw: Some(format!("{tokens:?}")) }
    }
}

/// The share of the choices' probability that a readout may leave in doubt.
pub(super) const TOLERANCE: f64 = 0.05;
pub(super) const NONE_LISTED: &str = "none of the choices is among the model's likeliest tokens";

pub(super) fn check_temperature(temperature: Temperature) -> Outcome<()> {
    if temperature.value() > 1.0 {
        return Err(undecided("above a temperature of 1, the unlisted tokens may outweigh the listed ones"));
    }
    Ok(())
}

/// The failure that has a prompt's choices sampled instead.
pub(super) fn undecided(reason: &str) -> Failure {
    Failure::new(FailureKind::NoLogprobs, format!("the server's log-probabilities do not settle it: {reason}"))
}

/// The logarithm of the probabilities' sum, which rounding cannot take above one.
pub(super) fn log_sum(logprobs: &[f64]) -> f64 {
    let largest = logprobs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    (largest + logprobs.iter().map(|logprob| (logprob - largest).exp()).sum::<f64>().ln()).min(0.0)
}
