use std::sync::Arc;

use opinion_dynamics::{Agent, Anchoring, Runs, anchoring_regression};
use serde::{Serialize, Serializer};
use social_graph::Graph;
use study_stats::{Estimate, Seed};

use crate::{Design, Diagnosis, DiagnosisError, Evidence, Verdict};

/// The societies of one agent, with their diagnosis or the reason that there is none.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// The diagnosis, unless there is a `refusal`.
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
    /// Why there is none. It serialises with a diagnosis's fields, as nulls.
    #[serde(flatten, serialize_with = "as_nulls")]
    pub refusal: Option<Refusal>,
    /// The prior's pull in one round, where the anchoring is known or the runs identify it.
    pub eta: Option<Estimate>,
    /// Every run.
    #[serde(skip)]
    pub runs: Runs,
    /// Where each started and ended.
    #[serde(skip)]
    pub evidence: Evidence,
}

/// Why runs have no diagnosis.
#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    /// The cause, in sentences.
    pub reason: String,
    /// The complete runs.
    pub runs: usize,
    /// The runs that were dropped whole.
    pub dropped: usize,
}

fn as_nulls<S: Serializer>(refusal: &Option<Refusal>, serializer: S) -> Result<S::Ok, S::Error> {
    let names = "slope bias kappa contraction attractor verdict runs_needed rounds initial_mean initial_spread \
                 final_spread share_at_ends weighted scale";
    #[derive(Serialize)]
    struct Blank<'a> {
        #[serde(flatten)]
        nulls: std::collections::BTreeMap<&'a str, ()>,
        #[serde(flatten)]
        refusal: &'a Refusal,
    }
    let nulls = names.split(' ').map(|name| (name, ())).collect();
    refusal.as_ref().map(|refusal| Blank { nulls, refusal }).serialize(serializer)
}

impl Design {
    /// Runs the societies and judges them. Give the agent's `anchoring` if it is known: one that is never shown its
    /// initial opinion can anchor only to its current one.
    pub async fn trial(
        &self,
        agent: &dyn Agent,
        anchoring: Option<Anchoring>,
        network: &Arc<Graph>,
        seed: Seed,
    ) -> Result<Trial, DiagnosisError> {
        let runs = self.run(agent, network, seed).await?;
        let evidence = Evidence::of(&runs)?;
        let (complete, dropped, judged) = (runs.complete.len(), runs.dropped.len(), evidence.diagnose());
        let refusal = judged.as_ref().err().map(|why| Refusal { reason: why.to_string(), runs: complete, dropped });
        let eta = judged.as_ref().ok().and_then(|diagnosis| eta(diagnosis, anchoring, &runs));
        Ok(Trial { diagnosis: judged.ok(), refusal, eta, runs, evidence })
    }
}

fn eta(diagnosis: &Diagnosis, known: Option<Anchoring>, runs: &Runs) -> Option<Estimate> {
    let test = anchoring_regression(&runs.complete);
    match known.or(test.anchoring)? {
        Anchoring::Current => diagnosis.eta(Anchoring::Current, 0.0),
        Anchoring::Initial => diagnosis.eta(Anchoring::Initial, test.fit?.neighbours.estimate),
    }
}

impl Trial {
    /// One value of the diagnosis, if there is one.
    pub fn get<T>(&self, value: impl Fn(&Diagnosis) -> T) -> Option<T> {
        self.diagnosis.as_ref().map(value)
    }

    /// Whether it has this verdict, or `None` if it has no clear one.
    pub fn is(&self, wanted: Verdict) -> Option<bool> {
        self.get(|found| found.verdict).filter(|&verdict| verdict != Verdict::Inconclusive).map(|it| it == wanted)
    }
}
