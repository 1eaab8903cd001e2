//! What every experiment that runs the randomised-start test records of it.

use validity_diag::{Design, Diagnosis, Trial};

use super::plan::TrialPlan;
use crate::coupling::anchoring::past_in_words;
use crate::coupling::prelude::*;
use crate::dynamics::verdict::after;
use crate::row;

/// The headline where there is no diagnosis.
pub(super) const NO_VERDICT: &str =
    "There is no verdict: too few societies finished, or refusals selected their replies.";

/// The test on one topic. It dereferences to the [`Trial`].
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
pub struct TopicTrial {
    /// The topic's name.
    pub topic: String,
    /// The societies and their diagnosis.
    #[serde(flatten)]
    #[deref]
    pub trial: Trial,
}

impl TopicTrial {
    /// How far each society's mean moved, and its final spread. There are none where the diagnosis is withheld.
    pub(super) fn repeats(&self, suffix: &str) -> Vec<(String, study_stats::Repeats)> {
        let by_society = |name: &str, of: fn(&validity_diag::RunSummary) -> f64| {
            let mut values = vec![None; self.runs.complete.len() + self.runs.dropped.len()];
            self.runs
                .complete
                .iter()
                .zip(self.evidence.runs())
                .for_each(|(run, it)| values[run.society] = Some(of(it)));
            (format!("{name}{suffix}"), study_stats::Repeats::new(values, 1))
        };
        let both = [
            by_society("drift of the mean opinion", |it| it.final_mean - it.initial_mean),
            by_society("final spread", |it| it.final_spread),
        ];
        both.into_iter().filter(|_| self.diagnosis.is_some()).collect()
    }

    /// A survey in the societies' own channel forecasts where each member ends.
    pub(super) async fn run(
        interview: &mut Interview<'_>,
        design: &Design,
        plan: &TrialPlan,
        survey: Option<&Survey>,
    ) -> Result<Self> {
        let responses = survey.filter(|it| it.gamma.channel == design.channel).and_then(|it| it.responses.as_ref());
        Ok(Self {
            trial: interview.trial(design, &plan.venue, responses).await?,
            topic: interview.scene.topic.name.clone(),
        })
    }

    /// One of the diagnosis's measures with the verdict after it.
    pub(crate) fn cell(&self, measure: fn(&Diagnosis) -> Estimate, digits: usize) -> String {
        self.get(|found| format!("{:.digits$} {}", measure(found), found.verdict)).unwrap_or("n/a".into())
    }
}

/// The tables `name`, `name-runs`, `name-replies` and, if a turn failed, `name-failures`.
pub(super) fn tables<'a, T, I: IntoIterator<Item = &'a TopicTrial>>(
    name: &str,
    subjects: &'a [Measured<Interviewed<T>>],
    trials: impl Fn(&'a T) -> I,
) -> Vec<TidyTable> {
    let each = || subjects.iter().flat_map(|who| trials(who).into_iter().map(|trial| (&who.label, trial)));
    let results = table!(name, "One row for each model and topic", for (label, it) in each() => {
        "model": label, "topic": it.topic, "verdict": word(it.get(|found| found.verdict)),
        "slope±": it.get(|found| found.slope), "bias±": it.get(|found| found.bias),
        "kappa±": it.get(|found| found.kappa), "contraction±": it.get(|found| found.contraction), "eta±": it.eta,
        "initial_spread": it.get(|found| found.initial_spread), "final_spread": it.get(|found| found.final_spread),
        "runs": it.runs.complete.len(), "dropped": it.runs.dropped.len(),
        "takeover_round": it.takeover_round,
        "past_own±": it.past.as_ref().and_then(|test| test.fit.as_ref()?.past_own),
        "past_heard±": it.past.as_ref().and_then(|test| test.fit.as_ref()?.past_heard),
    });
    let runs = each()
        .flat_map(|(label, it)| it.runs.complete.iter().map(move |run| (row![label, it.topic, run.society], run)));
    let opinions = logs::opinions(format!("{name}-runs"), &["model", "topic", "run"], runs);
    let failures = table!(format!("{name}-failures"), "The first failed turn of each dropped run",
        for (label, it) in each(), for run in &it.runs.dropped => {
        "model": label, "topic": it.topic, "run": run.society, "round": run.round, "agent": run.member,
        "failure": run.failure.reason, "raw": run.failure.raw,
    });
    let failures = (!failures.rows.is_empty()).then_some(failures);
    [results, opinions, logs::replies(name, subjects)]
        .into_iter()
        .chain(failures)
        .chain(by_group::tables(name, subjects))
        .collect()
}

/// The end of a headline that counts verdicts.
pub(super) fn undecided(count: usize, design: &Design) -> String {
    let open = if count > 0 { format!(", with {count} undecided") } else { String::new() };
    format!(" {}{open}.", after(design.rounds))
}

/// What a memory and a roster add to a section.
pub(super) fn present<'a, T, I: IntoIterator<Item = &'a TopicTrial>>(
    section: &mut Section,
    name: &str,
    plan: &TrialPlan,
    subjects: &'a [Measured<Interviewed<T>>],
    trials: impl Fn(&'a T) -> I,
) {
    for who in subjects {
        for TopicTrial { topic, trial } in trials(who) {
            if let Some(text) = trial.past.as_ref().and_then(past_in_words) {
                section.finding(who.label.as_str(), format!("{text} (Topic: {topic}.)"));
            }
        }
    }
    by_group::present(section, name, subjects, plan.venue.memory);
}
