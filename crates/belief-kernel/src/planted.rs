//! Agents whose kernels are stated, for proving that an analysis recovers the truth.

use std::collections::BTreeMap;

use llm_backend::{Identity, Temperature};

use crate::{Chance, Condition, Curve, Decision, Kernel, KernelError, Reading, Result, Scenario};

/// The peers out of which a planted threshold is counted.
const PEERS: usize = 10;

/// A planted logistic agent: with k believers per ten peers, it says yes with probability σ(slope × (k − threshold)).
///
/// Each part of a condition can move both thresholds. The parts are looked up whole, and no prompt is read.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display(
    "planted logistic kernel with slope {slope}, adoption threshold {adopt_threshold} and retention threshold \
     {retain_threshold}"
)]
pub struct Planted {
    slope: f64,
    adopt_threshold: f64,
    retain_threshold: f64,
    shifts: BTreeMap<String, f64>,
}

impl Planted {
    /// An agent with these thresholds out of ten peers, and this slope in log-odds per peer.
    pub fn new(adopt_threshold: f64, retain_threshold: f64, slope: f64) -> Result<Self> {
        [slope, adopt_threshold, retain_threshold].into_iter().try_for_each(check)?;
        Ok(Self { slope, adopt_threshold, retain_threshold, shifts: BTreeMap::new() })
    }

    /// Raises the thresholds by `peers` wherever the claim, persona, source or prior is exactly `text`.
    pub fn with_shift(mut self, text: impl Into<String>, peers: f64) -> Result<Self> {
        check(peers)?;
        self.shifts.insert(text.into(), peers);
        Ok(self)
    }

    /// The true threshold under a condition, out of ten peers.
    pub fn threshold(&self, condition: &Condition, decision: Decision) -> f64 {
        let Condition { claim, persona, source, prior } = condition;
        let shift: f64 = [claim, persona, source, prior].into_iter().filter_map(|text| self.shifts.get(text)).sum();
        shift + if decision == Decision::Adopt { self.adopt_threshold } else { self.retain_threshold }
    }

    /// The true kernel over ten peers, with no shift.
    pub fn kernel(&self) -> Result<Kernel> {
        let condition = &Condition::default();
        let curve = |decision| {
            let chance = |believers| {
                self.answer(Scenario { condition, decision, believers, peers: PEERS }, Temperature::ONE).chance
            };
            Curve::try_from((0..=PEERS).map(chance).collect::<Vec<_>>())
        };
        Kernel::new(curve(Decision::Adopt)?, Some(curve(Decision::Retain)?))
    }

    pub(crate) fn identity(&self) -> Identity {
        let identity = Identity::named("planted").with("kernel", self.to_string());
        self.shifts.iter().fold(identity, |identity, (text, shift)| identity.with(text, format!("{shift:+}")))
    }

    pub(crate) fn answer(&self, question: Scenario<'_>, temperature: Temperature) -> Reading {
        let per_ten = (question.believers * PEERS) as f64 / question.peers.max(1) as f64;
        let logit = self.slope * (per_ten - self.threshold(question.condition, question.decision));
        let tempered = if logit == 0.0 { 0.0 } else { logit / temperature.value() };
        Reading { chance: Chance::from_logit(tempered), answer_mass: 1.0 }
    }
}

/// The limit keeps every sum and product of parameters finite.
fn check(parameter: f64) -> Result<()> {
    if parameter.abs() <= 1e6 { Ok(()) } else { Err(KernelError::PlantedParameter(parameter)) }
}
