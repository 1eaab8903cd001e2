use belief_kernel::{Level, Planted, Respondent};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::{Mind, Result};

/// The logistic agent that stands in for a model in a planted run. Thresholds are out of ten peers.
#[derive(Clone, Debug, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct PlantedKernel {
    /// The adoption threshold of the most plausible claim.
    #[default(2.5)]
    pub threshold: f64,
    /// Its retention threshold.
    #[default(-3.0)]
    pub retain_threshold: f64,
    /// The rise in log-odds with each believing peer.
    #[default(3.0)]
    pub slope: f64,
    /// How much higher both thresholds are for the least plausible claim. The others are evenly spaced.
    #[default(4.5)]
    pub claim_span: f64,
}

impl PlantedKernel {
    /// The agent, whose thresholds rise along `claims`.
    pub(super) fn agent(&self, claims: &[Level]) -> Result<Stated> {
        let agent = Planted::new(self.threshold, self.retain_threshold, self.slope)?;
        let methods = format!("No model was asked. Every answer comes from a {agent}.");
        let step = self.claim_span / claims.len().saturating_sub(1).max(1) as f64;
        Stated { agent, methods }.shifted("claim", claims, 0.0, step)
    }
}

/// A planted agent, with the paragraph that states it.
pub(super) struct Stated {
    agent: Planted,
    methods: String,
}

impl Stated {
    /// Shifts the thresholds by `first` under the first level, and by `step` more under each that follows.
    pub fn shifted(mut self, factor: &str, levels: &[Level], first: f64, step: f64) -> Result<Self> {
        for (at, level) in (0u32..).zip(levels) {
            self.agent = self.agent.with_shift(&level.text, first + step * f64::from(at))?;
        }
        if !levels.is_empty() {
            self.methods += &format!(" The first {factor} adds {first} peers, and each later one {step:.2} more.");
        }
        Ok(self)
    }
}

impl Mind for Stated {
    fn name(&self) -> String {
        "planted".into()
    }

    fn planting(&self) -> Option<String> {
        Some(self.methods.clone())
    }

    fn respondent(&self) -> Option<Respondent<'_>> {
        Some(Respondent::Planted(&self.agent))
    }
}
