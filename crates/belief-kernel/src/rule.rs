//! Kernels as rules for simulations, with the uncertainty of their readings carried along.

use netsim::{PerClass, Rounding, Rule, SimulationError, Situation, TableRule, Variants};

use crate::{Chance, Curve, Kernel, Readout, Widen};

/// An agent of any degree acts on the count nearest to its share of believing neighbours, rounded half to even.
/// Without a retention curve, it never abandons the belief. Only the estimates are used: see [`simulate`].
impl Rule for Kernel {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(nearest(self.adopt(), situation))
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        Some(self.retain().map_or(1.0, |curve| nearest(curve, situation)))
    }

    fn variants(&self) -> Vec<Box<dyn Rule + '_>> {
        self.rule(Rounding::default()).0.into_iter().map(|rule| Box::new(rule) as _).collect()
    }
}

fn nearest(curve: &Curve, situation: Situation) -> f64 {
    curve.chances()[Rounding::default().count_out_of(curve.peers(), situation)].estimate()
}

impl Kernel {
    /// The estimates as a rule with this rounding. It has a variant for each wording, or else one.
    pub fn rule(&self, rounding: Rounding) -> Variants<TableRule> {
        let rule = |(adopt, retain): (&Curve, Option<&Curve>)| {
            table((adopt.estimates(), retain.map(Curve::estimates)), rounding)
        };
        Variants(self.curves().into_iter().map(rule).collect())
    }

    /// The rules that spread a belief least and most, of all that the intervals allow.
    ///
    /// With the same seed, everyone who believes under the first also believes under any kernel within the intervals,
    /// and everyone who believes under such a kernel also believes under the second.
    pub fn extreme_rules(&self, rounding: Rounding) -> [Variants<TableRule>; 2] {
        let curves = self.curves();
        let rules = curves.iter().map(|(adopt, retain)| {
            extremes(adopt.chances(), retain.map(Curve::chances), curves.len()).map(|it| table(it, rounding)).into()
        });
        let (least, most) = rules.unzip();
        [Variants(least), Variants(most)]
    }

    fn curves(&self) -> Vec<(&Curve, Option<&Curve>)> {
        match self.wordings() {
            [] => vec![(self.adopt(), self.retain())],
            wordings => wordings.iter().map(|it| (&it.adopt, it.retain.as_ref())).collect(),
        }
    }
}

/// The chances of adopting and of retaining at each count.
pub(crate) type Chances = (Vec<f64>, Option<Vec<f64>>);

/// Runs an experiment on one kernel for everyone, or on one for each class of agents.
///
/// If any reading is sampled or only a bound, the experiment is repeated on the [extreme rules](Kernel::extreme_rules),
/// and its intervals are widened to cover both.
pub fn simulate<T: Widen>(
    kernels: &[Kernel],
    rounding: Rounding,
    experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
) -> Result<T, SimulationError> {
    let run = |rules: Vec<Variants<TableRule>>| match &rules[..] {
        [only] => experiment(only),
        _ => experiment(&PerClass(rules)),
    };
    let mut outcome = run(kernels.iter().map(|kernel| kernel.rule(rounding)).collect())?;
    if kernels.iter().any(|kernel| kernel.readout() != Readout::Exact) {
        let (least, most) = kernels.iter().map(|kernel| kernel.extreme_rules(rounding).into()).unzip();
        outcome.widen(&run(least)?, &run(most)?)?;
    }
    Ok(outcome)
}

/// The ends of the intervals alone would not bound a cascade: where a kernel falls, an extra believer can hold others
/// back. So each end is moved outward until it rises with the believers, and retention is no less than adoption.
pub(crate) fn extremes(adopt: &[Chance], retain: Option<&[Chance]>, wordings: usize) -> [Chances; 2] {
    let floor = |chances: &[Chance]| {
        let mut lows: Vec<f64> = chances.iter().map(|chance| chance.limits(wordings)[0]).collect();
        (1..lows.len()).rev().for_each(|k| lows[k - 1] = lows[k - 1].min(lows[k]));
        lows
    };
    let ceiling = |chances: &[Chance]| {
        let mut highs: Vec<f64> = chances.iter().map(|chance| chance.limits(wordings)[1]).collect();
        (1..highs.len()).for_each(|k| highs[k] = highs[k].max(highs[k - 1]));
        highs
    };
    let (mut least_adopt, least_retain) = (floor(adopt), retain.map(floor));
    let (most_adopt, mut most_retain) = (ceiling(adopt), retain.map(ceiling));
    least_adopt.iter_mut().zip(least_retain.iter().flatten()).for_each(|(adopt, retain)| *adopt = adopt.min(*retain));
    most_retain.iter_mut().flatten().zip(&most_adopt).for_each(|(retain, adopt)| *retain = retain.max(*adopt));
    [(least_adopt, least_retain), (most_adopt, most_retain)]
}

fn table((adopt, retain): Chances, rounding: Rounding) -> TableRule {
    TableRule::new(adopt, retain).expect("curves are equally long lists of probabilities").rounding(rounding)
}
