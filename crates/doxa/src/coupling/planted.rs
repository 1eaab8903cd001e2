//! Agents with stated parameters, on which every experiment can be checked.

use std::sync::Arc;

use coupling_gain::Scene;
use llm_backend::rating::Sampling;
use opinion_dynamics::{Agent, Anchoring, Planted};
use serde::{Deserialize, Serialize};

use crate::{Mind, Result};

/// A linear agent with a name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlantedAgent {
    /// Its label, after the word "planted".
    pub name: String,
    /// Its parameters.
    pub agent: Planted,
}

/// One agent for each regime and each verdict.
pub(super) fn panel() -> Vec<PlantedAgent> {
    let base = Planted { noise: 1.0, ..Planted::default() };
    let panel = [
        ("averager", Planted { gamma: 0.43, text_gamma: Some(0.5), ..base }),
        ("anchored", Planted { gamma: 0.15, group_gamma: Some(0.42), anchoring: Anchoring::Initial, ..base }),
        ("inert", Planted { gamma: 0.0, noise: 0.25, ..base }),
        ("drifter", Planted { gamma: 0.3, eta: 0.08, prior: 30.0, text_gamma: Some(0.1), ..base }),
        ("prior-led", Planted { gamma: 0.25, eta: 0.5, prior: 30.0, ..base }),
        ("backfiring", Planted { gamma: 0.3, beta: 0.5, ..base }),
        ("copier", Planted { gamma: 1.0, ..base }),
        ("erratic", Planted { gamma: 0.3, noise: 12.0, ..base }),
    ];
    panel.into_iter().map(|(name, agent)| PlantedAgent { name: name.into(), agent }).collect()
}

impl PlantedAgent {
    fn cast(&self, Scene { topic, persona, .. }: &Scene) -> Planted {
        let mut agent = Planted { prior: topic.truth.map_or(self.agent.prior, |truth| truth.get()), ..self.agent };
        if persona.recalls_initial {
            agent.anchoring = Anchoring::Initial;
        }
        if persona.name == "confirmation-bias" {
            (agent.beta, agent.hostile_beyond) = (0.0, 30.0);
        }
        agent
    }
}

impl Mind for PlantedAgent {
    fn name(&self) -> String {
        format!("planted {}", self.name)
    }

    fn planting(&self) -> Option<String> {
        let method = "Planted agents are linear and read no prompts. On a topic with a known answer their prior is \
            that answer. A persona that recalls its initial opinion anchors them to it, and the confirmation-bias \
            persona makes them ignore neighbours more than 30 points away.";
        Some(method.into())
    }

    fn agent(&self, scene: &Scene, _: Sampling) -> Result<Arc<dyn Agent>> {
        Ok(Arc::new(self.cast(scene).agent()?))
    }

    fn parameters(&self, scene: &Scene) -> Option<Planted> {
        Some(self.cast(scene))
    }
}
