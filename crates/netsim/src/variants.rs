//! Rules that come in several variants, and intervals that cover them.

use study_stats::{Estimate, mean, mean_interval, sd, t_interval, wilson};

use crate::{Result, Rule, Situation};

/// Variants of one rule that stand for many more, such as a model's answers under several wordings of a question.
///
/// Replicates take the variants in turn, and every interval is a t interval over the variants' own means. So it covers
/// the mean over all the variants that might have been drawn, and not only the chance in the runs.
#[derive(Clone, Debug)]
pub struct Variants<R>(pub Vec<R>);

/// Asked directly, it gives the mean of its variants' chances.
impl<R: Rule> Rule for Variants<R> {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        mean(&self.0.iter().map(|rule| rule.adopt(situation)).collect::<Option<Vec<_>>>()?)
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        mean(&self.0.iter().map(|rule| rule.retain(situation)).collect::<Option<Vec<_>>>()?)
    }

    fn class_count(&self) -> Option<usize> {
        self.0.first()?.class_count()
    }

    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        self.0.iter().map(|rule| Box::new(rule) as _).collect()
    }
}

/// The values of the replicates that took one of `variants`.
pub(crate) fn of_variant(values: &[f64], variant: usize, variants: usize) -> Vec<f64> {
    values.iter().copied().skip(variant).step_by(variants).collect()
}

/// Makes intervals from one value for each replicate.
#[derive(Clone, Copy)]
pub(crate) struct Pooling {
    pub variants: usize,
    /// What turns the standard deviation between the variants into half an interval.
    reach: f64,
}

impl Pooling {
    /// For replicates that took this many variants in turn, each at least once.
    pub fn new(variants: usize) -> Self {
        let unit = t_interval(0.0, (variants as f64).sqrt().recip(), variants.saturating_sub(1));
        Self { variants, reach: unit.map_or(0.0, |unit| unit.high) }
    }

    pub fn mean(self, values: &[f64]) -> Result<Estimate> {
        let over_runs = mean_interval(values)?;
        let means: Vec<_> = (0..self.variants).filter_map(|at| mean(&of_variant(values, at, self.variants))).collect();
        Ok(self.around(over_runs.estimate, &means).unwrap_or(over_runs))
    }

    /// The mean of some shares, with an interval that stays within 0 to 1.
    pub fn share(self, shares: &[f64]) -> Result<Estimate> {
        Ok(self.mean(shares)?.map(|share| share.clamp(0.0, 1.0)))
    }

    pub fn difference(self, first: &[f64], second: &[f64]) -> Result<Estimate> {
        self.mean(&first.iter().zip(second).map(|(first, second)| first - second).collect::<Vec<_>>())
    }

    /// A probability from each variant's successes among all `runs`. It is never narrower than Wilson's interval.
    pub fn proportion(self, successes: &[u32], runs: usize) -> Result<Estimate> {
        let pooled = wilson(successes.iter().copied().map(u64::from).sum(), runs as u64)?;
        let share = |(at, &count): (usize, &u32)| f64::from(count) / (runs - at).div_ceil(self.variants) as f64;
        let shares: Vec<_> = successes.iter().enumerate().map(share).collect();
        let Estimate { low, high, .. } = self.around(pooled.estimate, &shares).unwrap_or(pooled);
        Ok(Estimate::new(pooled.estimate, low.clamp(0.0, pooled.low), high.clamp(pooled.high, 1.0)))
    }

    fn around(self, estimate: f64, means: &[f64]) -> Option<Estimate> {
        Some(Estimate::plus_or_minus(estimate, self.reach * sd(means).filter(|_| self.variants > 1)?))
    }
}
