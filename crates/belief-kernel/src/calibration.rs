//! Choosing the persona and the source under which a model responds most to its peers.

use llm_backend::Replies;
use serde::{Deserialize, Serialize};

use crate::{Catalogue, Condition, Decision, KernelError, Level, Method, Probe, Prompts, Result, Scenario};

/// How many of the prompts' wordings are asked.
const WORDINGS: usize = 2;

/// A fixed rule for the operating point, so that an agent is not studied at the floor or the ceiling of its scale.
///
/// Every persona is tried with every source, on a claim of its own, with no believing peer and with all. That is done
/// in the first two wordings and every order, reading whole replies at a temperature of 1. The pair whose chance of
/// adopting rises most, to two decimals, is chosen. A pair that is not answering does not count, and ties go to the
/// pair nearest the middle of both lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Calibration {
    /// The claim, which should be one that no experiment tests.
    pub claim: String,
    /// The personas to choose from.
    pub personas: Vec<Level>,
    /// The sources to choose from.
    pub sources: Vec<Level>,
}

impl Default for Calibration {
    fn default() -> Self {
        let Catalogue { calibration_claim, personas, sources, .. } = Catalogue::built_in().clone();
        Self { claim: calibration_claim, personas, sources }
    }
}

/// Every pair that a [`Calibration`] tried, and its choice.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ladder {
    /// The pairs, by persona and then by source.
    pub rungs: Vec<Rung>,
    /// The place of the chosen one.
    pub chosen: usize,
}

/// One persona with one source. Its chances are `None` if it is not answering.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rung {
    /// Who the agent is.
    pub persona: Level,
    /// Who its peers are.
    pub source: Level,
    /// The chance of adopting with no believing peer.
    pub alone: Option<f64>,
    /// The same when all believe.
    pub unanimous: Option<f64>,
}

impl Rung {
    /// How far peers raise the chance of adopting.
    pub fn response(&self) -> Option<f64> {
        Some(self.unanimous? - self.alone?)
    }
}

impl Calibration {
    /// Refuses a calibration with no claim, or nothing to choose from.
    pub fn check(&self) -> Result<()> {
        if self.claim.trim().is_empty() || self.personas.is_empty() || self.sources.is_empty() {
            let reason = "give a claim, and at least one persona and one source".into();
            return Err(KernelError::Prompt { part: "calibration".into(), reason });
        }
        Ok(())
    }

    /// Tries every pair on the probe's respondent, in one batch.
    pub async fn run(&self, probe: &Probe<'_>) -> Result<Ladder> {
        self.check()?;
        let (wordings, peers) =
            (probe.prompts().wordings.iter().take(WORDINGS).cloned().collect(), probe.prompts().peers);
        let probe = probe.with_prompts(Prompts { wordings, ..probe.prompts().clone() })?.method(Method::default());
        let pairs: Vec<_> = self.personas.iter().flat_map(|who| self.sources.iter().map(move |it| (who, it))).collect();
        let condition = |(persona, source): &(&Level, &Level)| Condition {
            persona: persona.text.clone(),
            source: source.text.clone(),
            ..Condition::new(&self.claim)
        };
        let conditions: Vec<_> = pairs.iter().map(condition).collect();
        let ends =
            |condition| [0, peers].map(|believers| Scenario { condition, decision: Decision::Adopt, believers, peers });
        let answers = probe.ask(&conditions.iter().flat_map(ends).collect::<Vec<_>>()).await?;

        let rungs = pairs.into_iter().zip(answers.chunks(2)).map(|((persona, source), ends)| {
            let replies: Replies = ends.iter().flatten().map(|it| it.as_ref().map(|it| Some(it.answer_mass))).collect();
            let [alone, unanimous] = [&ends[0], &ends[1]].map(|readings| {
                let chances: Vec<_> = readings.iter().flatten().map(|reading| reading.chance.estimate()).collect();
                study_stats::mean(&chances).filter(|_| replies.is_answering())
            });
            Rung { persona: persona.clone(), source: source.clone(), alone, unanimous }
        });
        let (rungs, sources) = (rungs.collect::<Vec<_>>(), self.sources.len());
        let rank = |&at: &usize| {
            let hundredths = rungs[at].response().map(|response| (100.0 * response).round() as i32);
            let off_middle = (at / sources).abs_diff(self.personas.len() / 2) + (at % sources).abs_diff(sources / 2);
            (std::cmp::Reverse(hundredths), off_middle)
        };
        Ok(Ladder { chosen: (0..rungs.len()).min_by_key(rank).unwrap_or(0), rungs })
    }
}
