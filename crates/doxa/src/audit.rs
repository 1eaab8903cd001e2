//! The main job: measure a model, forecast a society, run it live, and give the verdict.

use coupling_gain::Topic;
use opinion_dynamics::Planted;
use serde::Deserialize;
use social_graph::GraphSource;

use crate::contagion::{Kernels, Spread};
use crate::coupling::{CouplingGain, PlantedAgent};
use crate::validity::ModelDiagnosis;
use crate::{Named, Study};

/// Four short experiments that show whether a model suits simulated societies.
///
/// ```
/// let study = doxa::Audit::default().study().planted(true);
/// let run = tokio::runtime::Runtime::new()?.block_on(study.run_on(&[]))?;
/// assert_eq!(run.json()["diagnosis"]["verdict"], "REAL");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    /// The statement that agents judge and, unless there is a `topic`, hold opinions about.
    pub claim: Option<String>,
    /// What agents hold opinions about.
    pub topic: Option<Named<Topic>>,
    /// The network for the cascades.
    pub graph: Option<GraphSource>,
}

impl Audit {
    /// Its `kind` in a study file, and the name of its result folders.
    pub(crate) const KIND: &str = "audit";

    /// The study, whose experiments are named `kernel`, `cascade`, `coupling` and `diagnosis`.
    pub fn study(self) -> Study {
        let (mut kernel, mut cascade) = (Kernels::default(), Spread::default());
        let (mut coupling, mut diagnosis) = (CouplingGain::audit(), ModelDiagnosis::audit());
        (kernel.persona, cascade.persona) = ("calibrated".into(), "calibrated".into());
        let topic = self.topic.or_else(|| Some(Named(Topic::new("claim", self.claim.clone()?))));
        if let Some(topic) = topic {
            (coupling.topic, diagnosis.topic) = (topic.clone(), topic);
        }
        if let Some(claim) = self.claim {
            (kernel.claim, cascade.claim) = (claim.clone(), claim);
        }
        cascade.graph = self.graph.unwrap_or(cascade.graph);
        // A planted audit is about one agent, as an audit of a model is.
        let agent = Planted { gamma: 0.4, noise: 1.0, ..Planted::default() };
        coupling.agents.planted = vec![PlantedAgent { name: "averager".into(), agent }];
        diagnosis.agents.planted.clone_from(&coupling.agents.planted);

        Study::new(Self::KIND, "Audit: how do these agents behave in a society?")
            .description(format!(
                "First the agents decide whether to believe “{}” Then they exchange opinions, from 0 to 100, on “{}”",
                kernel.claim, coupling.topic.claim
            ))
            .with_named("kernel", kernel)
            .with_named("cascade", cascade)
            .with_named("coupling", coupling)
            .with_named("diagnosis", diagnosis)
    }
}
