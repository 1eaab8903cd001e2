//! Agents with stated parameters, on which every experiment can be checked.

use coupling_gain::{Persona, Topic};
use opinion_dynamics::{Anchoring, Planted};
use serde::{Deserialize, Serialize};

/// What [`cast`] does, for a report's methods.
pub(super) const METHOD: &str = "Planted agents are linear and read no prompts. On a topic with a known answer their \
    prior is that answer. A persona that recalls its initial opinion anchors them to it, and the confirmation-bias \
    persona makes them ignore neighbours more than 30 points away.";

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

/// The parameters of a planted agent as a persona discussing a topic.
pub(super) fn cast(mut agent: Planted, topic: &Topic, persona: &Persona) -> Planted {
    agent.prior = topic.truth.map_or(agent.prior, |truth| truth.get());
    if persona.recalls_initial {
        agent.anchoring = Anchoring::Initial;
    }
    if persona.name == "confirmation-bias" {
        (agent.beta, agent.hostile_beyond) = (0.0, 30.0);
    }
    agent
}
