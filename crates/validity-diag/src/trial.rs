use opinion_dynamics::{Anchoring, AnchoringTest, Runs, anchoring_regression};
use serde::{Serialize, Serializer};
use study_stats::{Estimate, Regression, mean};

use crate::evidence::is_led;
use crate::{Diagnosis, DiagnosisError, Evidence, Verdict};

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
    /// The later round from which that pull would set most of the outcome. An unknown anchoring is taken as current.
    pub takeover_round: Option<usize>,
    /// Where members have a memory, the anchoring regression, which says how much their past weighs.
    #[serde(rename = "anchoring", skip_serializing_if = "Option::is_none")]
    pub past: Option<AnchoringTest>,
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
    let names = "slope bias kappa contraction attractor verdict excludes_averaging excludes_takeover runs_needed \
                 rounds initial_mean initial_spread final_spread share_at_ends weighted scale";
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

impl Trial {
    /// Judges the runs of a [`Design`](crate::Design). Give the agent's `anchoring` if it is known: one that is never
    /// shown its initial opinion can anchor only to its current one.
    pub fn of(runs: Runs, anchoring: Option<Anchoring>) -> Result<Self, DiagnosisError> {
        let (evidence, test) = (Evidence::of(&runs)?, anchoring_regression(&runs.complete));
        let (complete, dropped, judged) = (runs.complete.len(), runs.dropped.len(), evidence.diagnose());
        let refusal = judged.as_ref().err().map(|why| Refusal { reason: why.to_string(), runs: complete, dropped });
        let (diagnosis, anchoring) = (judged.ok(), anchoring.or(test.anchoring));
        // Only agents that return to their initial opinion need γ, and without it nothing is known.
        let gamma = test.fit.as_ref().map_or(f64::NAN, |fit| fit.neighbours.estimate);
        // A memory, or members who hold still and are heard, slow the prior's pull in ways that the slope cannot undo.
        let invertible =
            diagnosis.as_ref().filter(|_| !runs.complete.iter().any(|run| run.memory > 0 || is_led(&run.network)));
        let eta = invertible.and_then(|found| found.eta(anchoring?, gamma));
        let takeover_round =
            invertible.and_then(|found| found.takeover_round(anchoring.unwrap_or(Anchoring::Current), gamma));
        let past = runs.complete.iter().any(|run| run.memory > 0).then_some(test);
        Ok(Self { diagnosis, refusal, eta, takeover_round, past, runs, evidence })
    }

    /// The slope of some members' final mean on the starting mean of their society, if there is a diagnosis.
    pub fn slope_among(&self, members: &[usize]) -> Option<Estimate> {
        self.diagnosis.as_ref()?;
        let theirs = |all: &[f64]| mean(&members.iter().map(|&at| all.get(at).copied()).collect::<Option<Vec<_>>>()?);
        let finals: Vec<f64> = self.runs.complete.iter().map(|run| theirs(run.finals())).collect::<Option<_>>()?;
        let starts: Vec<f64> = self.evidence.runs().iter().map(|run| run.initial_mean).collect();
        Some(Regression::fit(&[&starts], &finals).ok()?.robust_coefficients[0])
    }

    /// One value of the diagnosis, if there is one.
    pub fn get<T>(&self, value: impl Fn(&Diagnosis) -> T) -> Option<T> {
        self.diagnosis.as_ref().map(value)
    }

    /// Whether it has this verdict, or `None` if it has no clear one.
    pub fn is(&self, wanted: Verdict) -> Option<bool> {
        self.get(|found| found.verdict).filter(|&verdict| verdict != Verdict::Inconclusive).map(|it| it == wanted)
    }
}
