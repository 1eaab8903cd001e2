//! Putting questions to a subject, and what to beware of in its answers.

use belief_kernel::{Calibration, Catalogue, Caveat, Condition, Decision, Ladder, Level, MeasuredKernel, Method};
use belief_kernel::{Probe, Prompts};
use llm_backend::Replies;
use serde::Serialize;
use study_stats::Seed;

use super::conditions::{all_personas, whole};
use super::settings::Questioning;
use crate::caution::BeliefCaution;
use crate::{Caution, Error, Result, Subject};

const CALIBRATED: &str = "calibrated";

/// How subjects are to be asked.
#[derive(Clone, Debug)]
pub struct Asking {
    /// With a calibration, the middle one stands in until a subject is asked.
    pub persona: Level,
    pub source: Option<Level>,
    pub calibration: Option<Calibration>,
    pub prompts: Prompts,
    pub method: Method,
    seed: Seed,
}

/// How one subject was asked.
#[derive(Clone, Debug, Serialize)]
pub struct Elicitation {
    /// Who it was told that it is.
    pub persona: Level,
    /// Who it was told that its peers are.
    pub source: Option<Level>,
    /// The calibration that chose them, if there was one.
    pub calibration: Option<Ladder>,
    /// The number of wordings.
    pub wordings: usize,
    /// How its answers were read.
    #[serde(flatten)]
    pub method: Method,
    /// The words that opened its replies, if any did.
    pub reply_opening: Option<String>,
    /// Where they did, the chance that it gives one of the two answers without them.
    pub unaided_answer_mass: Option<f64>,
}

impl Questioning {
    pub(super) fn check(&self, seed: Seed) -> Result<Asking> {
        let source = self.source.as_ref().map(|it| it.resolve("source", &Catalogue::built_in().sources)).transpose()?;
        let (persona, calibration) = if self.persona.is(CALIBRATED) {
            let mut calibration = self.calibration.clone().unwrap_or_default();
            if let Some(source) = &source {
                if ![&Calibration::default().sources, &vec![source.clone()]].contains(&&calibration.sources) {
                    return Err(Error::invalid("give `source` or the calibration's own `sources`, not both"));
                }
                calibration.sources = vec![source.clone()];
            }
            calibration.check()?;
            (calibration.personas[calibration.personas.len() / 2].clone(), Some(calibration))
        } else if self.calibration.is_some() {
            return Err(Error::invalid("`calibration` needs `persona = \"calibrated\"`; set that, or leave it out"));
        } else {
            let known = [all_personas(), vec![Level::of(CALIBRATED)]].concat();
            (self.persona.resolve("persona", &known)?, None)
        };
        let method = Method { readout: self.readout, temperature: self.temperature };
        Ok(Asking { persona, source, calibration, prompts: self.prompts.clone(), method, seed: seed.child("kernel") })
    }

    pub(super) fn spelled_out(self) -> Option<Self> {
        let Asking { persona, source, calibration, .. } = self.check(Seed::default()).ok()?;
        let persona = if calibration.is_some() { self.persona } else { whole(persona) };
        Some(Self { persona, source: source.map(whole), calibration, ..self })
    }
}

impl Asking {
    /// The prompts for a large grid: the first wording alone, unless all are asked for.
    pub(super) fn grid_prompts(&self, all_wordings: bool) -> Prompts {
        if all_wordings { self.prompts.clone() } else { self.prompts.first_wording() }
    }

    /// Calibrates the subject if that is wanted, and learns on `claim` whether it would answer unaided.
    pub(super) async fn prepare<'a>(
        &self,
        subject: &'a Subject,
        claim: &str,
        all_wordings: bool,
    ) -> Result<(Probe<'a>, Elicitation)> {
        let refusal =
            || Error::invalid(format!("{} gives no probabilities of answers, which a kernel needs", subject.label));
        let probe = Probe::new(subject.respondent().ok_or_else(refusal)?, self.prompts.clone(), self.seed)?;
        let (mut persona, mut source, mut calibration) = (self.persona.clone(), self.source.clone(), None);
        if let Some(rule) = &self.calibration {
            let ladder = calibration.insert(rule.run(&probe).await?);
            let chosen = ladder.rungs[ladder.chosen].clone();
            (persona, source) = (chosen.persona, Some(chosen.source));
        }
        let probe = probe.method(self.method).with_prompts(self.grid_prompts(all_wordings))?;
        let (source, Prompts { reply_opening, wordings, .. }) =
            (source.filter(|it| !it.text.is_empty()), probe.prompts());
        let elicitation = Elicitation {
            unaided_answer_mass: probe.unaided_answer_mass(&condition(claim, &persona, source.as_ref(), "")).await?,
            reply_opening: Some(reply_opening.clone()).filter(|opening| !opening.is_empty()),
            wordings: wordings.len(),
            method: self.method,
            persona,
            source,
            calibration,
        };
        Ok((probe, elicitation))
    }
}

pub(super) fn condition(claim: &str, persona: &Level, source: Option<&Level>, prior: &str) -> Condition {
    let source = source.map(|source| source.text.clone()).unwrap_or_default();
    Condition { claim: claim.into(), persona: persona.text.clone(), source, prior: prior.into() }
}

/// Adoption under each condition, followed by retention if that is wanted.
pub(super) fn cells(conditions: impl IntoIterator<Item = Condition>, retention: bool) -> Vec<(Condition, Decision)> {
    let decisions = &[Decision::Adopt, Decision::Retain][..=usize::from(retention)];
    conditions.into_iter().flat_map(|it| decisions.iter().map(move |&decision| (it.clone(), decision))).collect()
}

pub(super) fn not_answering(replies: Replies) -> Option<Caution> {
    (!replies.is_answering()).then_some(Caution::NotAnswering)
}

/// One caution for each kind of caveat in a grid, with the number of kernels that have it.
pub(super) fn grid_cautions(measured: &[MeasuredKernel]) -> Vec<Caution> {
    let mut kinds: Vec<(Caveat, usize)> = Vec::new();
    for caveat in measured.iter().flat_map(MeasuredKernel::warnings) {
        match kinds.iter_mut().find(|(first, _)| first.clause() == caveat.clause()) {
            Some((_, count)) => *count += 1,
            None => kinds.push((caveat, 1)),
        }
    }
    let adoptions = measured.iter().filter(|it| it.decision() == Decision::Adopt).count();
    let caution = |(first, count): (Caveat, usize)| {
        let adoption_only = !first.is_doubt() && adoptions < measured.len();
        let total = if adoption_only { adoptions } else { measured.len() };
        BeliefCaution::Kernels { first, count, total, adoption_only }.into()
    };
    not_answering(MeasuredKernel::replies(measured)).into_iter().chain(kinds.into_iter().map(caution)).collect()
}
