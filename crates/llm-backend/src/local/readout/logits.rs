//! The model's distribution over the next token.

use crate::Temperature;
use crate::local::cpu::math::{self, vectorised};

/// Weights are summed in f32 over runs of this many tokens, and the runs in f64.
const RUN: usize = 512;

#[derive(Clone, Copy)]
pub(in crate::local) struct Logits<'a> {
    values: &'a [f32],
    largest: f32,
    /// One over the temperature.
    sharpness: f32,
    log_total: f64,
}

impl<'a> Logits<'a> {
    /// `None` if the values are not numbers.
    pub fn new(values: &'a [f32]) -> Option<Self> {
        let largest = vectorised(
            #[inline(always)]
            || math::max(values),
        );
        let log_total = run_weights(values, largest, 1.0).iter().sum::<f64>().ln();
        log_total.is_finite().then_some(Self { values, largest, sharpness: 1.0, log_total })
    }

    /// The distribution that a sampler draws from at `temperature`.
    pub(super) fn at(&self, temperature: Temperature) -> Self {
        let sharpness = (1.0 / temperature.value()) as f32;
        if sharpness == self.sharpness || sharpness.is_infinite() {
            return Self { sharpness, ..*self };
        }
        let log_total = run_weights(self.values, self.largest, sharpness).iter().sum::<f64>().ln();
        Self { sharpness, log_total, ..*self }
    }

    pub(super) fn logprob(&self, token: u32) -> f64 {
        let value = self.values[token as usize];
        if self.sharpness.is_infinite() {
            return if value == self.largest && token == self.likeliest() { 0.0 } else { f64::NEG_INFINITY };
        }
        (f64::from(value) - f64::from(self.largest)) * f64::from(self.sharpness) - self.log_total
    }

    fn likeliest(&self) -> u32 {
        self.values.iter().position(|&value| value == self.largest).unwrap_or(0) as u32
    }

    /// The token at the quantile `uniform` of the distribution at `temperature`.
    pub(super) fn sample(&self, temperature: f64, uniform: f64) -> u32 {
        let sharpness = (1.0 / temperature) as f32;
        if !sharpness.is_finite() {
            return self.likeliest();
        }
        let runs = run_weights(self.values, self.largest, sharpness);
        let (run, within) = locate(&runs, uniform);
        let weight = |&value: &f32| f64::from(math::exp((value - self.largest) * sharpness));
        let weights: Vec<f64> = self.values[run * RUN..].iter().take(RUN).map(weight).collect();
        (run * RUN + locate(&weights, within).0) as u32
    }
}

fn run_weights(values: &[f32], largest: f32, sharpness: f32) -> Vec<f64> {
    let mut runs = Vec::with_capacity(values.len().div_ceil(RUN));
    vectorised(
        #[inline(always)]
        || {
            for run in values.chunks(RUN) {
                runs.push(f64::from(math::sum_of(
                    run,
                    #[inline(always)]
                    |value| math::exp((value - largest) * sharpness),
                )));
            }
        },
    );
    runs
}

/// The weight that the quantile falls in, and how far through it.
fn locate(weights: &[f64], quantile: f64) -> (usize, f64) {
    let mut rest = quantile * weights.iter().sum::<f64>();
    for (index, &weight) in weights.iter().enumerate() {
        if rest < weight {
            return (index, rest / weight);
        }
        rest -= weight;
    }
    // Only rounding carries a quantile past the end.
    (weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0), 1.0)
}

#[cfg(test)]
mod tests {
    use super::{Logits, Temperature};

    #[test]
    fn quantiles_give_each_token_its_tempered_share() {
        let mut values = vec![-200.0; 1500];
        (values[3], values[700], values[1499]) = (0.0, 2.0_f32.ln(), 3.0_f32.ln());
        let logits = Logits::new(&values).unwrap();
        let counts = |temperature| {
            let drawn: Vec<_> = (0..840).map(|at| logits.sample(temperature, (f64::from(at) + 0.5) / 840.0)).collect();
            [3, 700, 1499].map(|token| drawn.iter().filter(|&&drawn| drawn == token).count())
        };
        assert_eq!([counts(1.0), counts(0.5), counts(0.0)], [[140, 280, 420], [60, 240, 540], [0, 0, 840]]);
        assert!((logits.logprob(1499) - 0.5_f64.ln()).abs() < 1e-6);
        let tempered = |temperature| logits.at(Temperature::new(temperature).unwrap());
        assert!((tempered(0.5).logprob(700).exp() - 4.0 / 14.0).abs() < 1e-6);
        assert_eq!([700, 1499].map(|token| tempered(0.0).logprob(token).exp()), [0.0, 1.0]);
        assert!(Logits::new(&[0.0, f32::NAN]).is_none());
    }
}
