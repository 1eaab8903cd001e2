use serde::Serialize;
use study_stats::{Estimate, mean_interval};

use crate::{FixedPoint, MeanField, Result, Rule, error::pool};

/// Where a [`MeanField`] can rest, and what tips it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stability {
    /// The fixed points, in ascending order. With variants, they are those of the mean rule.
    pub fixed_points: Vec<FixedPoint>,
    /// Whether two or more are stable, or `None` if the rule is too uncertain to tell.
    pub bistable: Option<bool>,
    /// The smallest share of random seeds that leads to the cutoff, or `None` if none does.
    pub critical_seed_fraction: Option<Estimate>,
}

impl Stability {
    /// Analyses the `field` of a rule, where the belief has taken hold from a share of `cutoff`.
    ///
    /// With [variants](crate::Variants), it is bistable if two thirds of them are, and not if at most a third are. The
    /// critical fraction is then their mean, with 1 where no number is enough, unless that is so for most of them.
    pub fn of(rule: &dyn Rule, cutoff: f64, field: impl Fn(&dyn Rule) -> Result<MeanField>) -> Result<Self> {
        let (whole, variants) = (field(rule)?, pool(rule.variants().iter().map(|variant| field(variant)))?);
        let fields = if variants.len() > 1 { &variants[..] } else { std::slice::from_ref(&whole) };
        let thirds = 3 * fields.iter().filter(|field| field.is_bistable()).count();
        let critical: Vec<_> = fields.iter().map(|field| field.critical_seed_fraction(cutoff)).collect();
        let seeds: Vec<_> = critical.iter().map(|seeds| seeds.unwrap_or(1.0)).collect();
        let mean = mean_interval(&seeds).map_or(Estimate::exact(seeds[0]), |mean| mean.map(|it| it.clamp(0.0, 1.0)));
        Ok(Self {
            fixed_points: whole.fixed_points(),
            bistable: (thirds >= 2 * fields.len() || thirds <= fields.len()).then_some(thirds > fields.len()),
            critical_seed_fraction: (2 * critical.iter().flatten().count() >= fields.len()).then_some(mean),
        })
    }
}
