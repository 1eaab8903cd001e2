//! Who is measured: the run's models, or a planted agent.

use belief_kernel::{Level, Planted, Probe, Prompts, Respondent};
use serde::{Deserialize, Serialize};

use crate::{Context, Result, Section};

/// The logistic agent that stands in for a model in a planted run. Thresholds are out of ten peers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlantedKernel {
    /// The adoption threshold of the most plausible claim.
    pub threshold: f64,
    /// Its retention threshold.
    pub retain_threshold: f64,
    /// The rise in log-odds with each believing peer.
    pub slope: f64,
    /// How much higher both thresholds are for the least plausible claim. The others are evenly spaced.
    pub claim_span: f64,
}

impl Default for PlantedKernel {
    fn default() -> Self {
        Self { threshold: 2.5, retain_threshold: -3.0, slope: 3.0, claim_span: 4.5 }
    }
}

impl PlantedKernel {
    /// The agent, whose thresholds rise along `claims`.
    pub(super) fn agent(&self, claims: &[Level]) -> Result<Planted> {
        let step = self.claim_span / claims.len().saturating_sub(1).max(1) as f64;
        shifted(Planted::new(self.threshold, self.retain_threshold, self.slope)?, claims, 0.0, step)
    }
}

/// Shifts the thresholds by `first` under the first level, and by `step` more under each that follows.
pub(super) fn shifted(agent: Planted, levels: &[Level], first: f64, step: f64) -> Result<Planted> {
    let shift =
        |agent: Planted, (at, level): (u32, &Level)| agent.with_shift(&level.text, first + step * f64::from(at));
    Ok((0..).zip(levels).try_fold(agent, shift)?)
}

/// A labelled probe for each subject of the run. The section's methods say how they are asked.
pub(super) fn probes<'a>(
    context: &'a Context,
    planted: &'a Planted,
    prompts: &Prompts,
    section: &mut Section,
) -> Result<Vec<(&'a str, Probe<'a>)>> {
    let respondents = if context.is_planted() {
        section.method(format!("No model was asked. Every answer comes from a {planted}."));
        vec![("planted", Respondent::Planted(planted))]
    } else {
        section.method(format!(
            "The model is told how many of its {} peers accept the claim, and answers with one word. The chance of \
             belief is the believing answer's share of the probability on the two answers, averaged over {} \
             wording(s) of the question and {} order(s) of the answers. The threshold is the interpolated count of \
             peers at which that chance first reaches one half.",
            prompts.peers,
            prompts.wordings.len(),
            prompts.orders.len(),
        ));
        context.models()?.iter().map(|subject| (subject.label.as_str(), Respondent::Model(&*subject.model))).collect()
    };
    let seed = context.seed().child("kernel");
    respondents.into_iter().map(|(label, who)| Ok((label, Probe::new(who, prompts.clone(), seed)?))).collect()
}

/// The prompts for a large grid: the first wording alone, unless all are asked for.
pub(super) fn grid_prompts(prompts: &Prompts, all_wordings: bool) -> Prompts {
    if all_wordings { prompts.clone() } else { prompts.first_wording() }
}
