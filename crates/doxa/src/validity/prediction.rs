//! The paper's parameter-free check: a prior elicited on its own should predict the societies' bias.

use coupling_gain::{Persona, Topic};
use serde::{Deserialize, Serialize};
use serde_json::json;
use study_stats::Estimate;
use validity_diag::{Design, PriorCheck};

use super::designs;
use super::priors::Channels;
use super::published::is_builtin;
use super::trial::{MEMBERS, Trial, design_method, report_failures, tabulate};
use crate::coupling::named::builtin;
use crate::coupling::present::{by_position, columns, shown, shown_to};
use crate::coupling::probes::report_replies;
use crate::coupling::{Agents, Named};
use crate::dynamics::verdict::prior_check_in_words;
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// Whether κ × (prior − starting mean) matches the bias, with nothing fitted to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PriorPrediction {
    /// What is discussed.
    pub topic: Named<Topic>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society, who all hear each other.
    pub members: usize,
    /// The starts, replicates and rounds.
    #[serde(deserialize_with = "designs::read_quick")]
    pub design: Design,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for PriorPrediction {
    fn default() -> Self {
        let (topic, design) = (builtin("flat-earth"), designs::quick());
        Self { topic, persona: Named::default(), members: MEMBERS, design, agents: Agents::default() }
    }
}

impl PriorPrediction {
    /// The paper's ten replicates from each start, where the default has three.
    pub fn full() -> Self {
        Self { design: Design { replicates: 10, ..Design::default() }, ..Self::default() }
    }

    fn describe(
        &self,
        section: &mut Section,
        trial: &Trial<'_>,
        [alone, neutral]: [Option<PriorCheck>; 2],
    ) -> Result<()> {
        let (label, found) = (trial.label(), trial.diagnosis());
        let holds = alone.and_then(|check| check.holds);
        let answer =
            alone.map_or("There are too few answers to compare the prior with the bias.", prior_check_in_words);
        let figures = alone.map(|PriorCheck { prior, predicted_bias, observed_bias, .. }| {
            format!(
                " Its prior of {prior:.0} predicts a bias of {predicted_bias:.1}, and they show {observed_bias:.1}."
            )
        });
        section.headline(label, answer);
        section.finding(label, format!("{answer}{}", figures.unwrap_or_default()));
        report_failures(section, std::slice::from_ref(trial));
        let predicted = |check: Option<PriorCheck>| shown_to(1, check.map(|check| check.predicted_bias));
        section.measure(label, "κ", shown(found.map(|found| found.kappa)));
        section.measure(label, "Bias predicted by the prior asked alone", predicted(alone));
        section.measure(label, "Bias predicted by the neutral prior", predicted(neutral));
        section.measure(label, "Bias observed", shown_to(1, found.map(|found| found.bias)));
        if is_builtin(&self.topic, "flat-earth") {
            let ours = alone.map(|check| {
                let slope = shown(found.map(|found| found.slope.estimate));
                let (prior, predicted, observed) =
                    (check.prior.estimate, check.clipped_prediction.round() as i64, check.observed_bias);
                format!("slope {slope}, prior {prior:.0}: predicted {predicted}, observed {observed:.1}")
            });
            let published = "Claude: slope -0.07, prior 2: predicted -46, observed -46.2 ± 1.6";
            section.compare(
                label,
                "The prior predicts the bias on flat-earth",
                published,
                ours.unwrap_or_else(|| "n/a".into()),
                holds,
            );
        }
        section.json(label, trial.json()?)?;
        section.json(label, json!({ "alone": alone, "neutral": neutral, "holds": holds }))
    }
}

impl Experiment for PriorPrediction {
    const KIND: &'static str = "prior-prediction";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does the model's prior predict where its societies drift?");
        let respondents = self.agents.respondents(context)?;
        let header = columns("model channel prior± predicted_bias± clipped_prediction observed_bias± holds");
        let mut table = TidyTable::new("prior-prediction-checks", "One row for each model and channel", header);
        let (mut trials, mut checks) = (Vec::new(), Vec::new());
        for who in &respondents {
            let trial = Trial::run(who.cast(&self.topic, &self.persona), &self.design, self.members).await?;
            let priors = Channels::measure(trial.role).await?;
            let both = [&priors.alone, &priors.neutral].map(|prior| Some(trial.diagnosis()?.check_prior(prior.value?)));
            for (channel, check) in ["alone", "neutral"].into_iter().zip(both) {
                let Some(check @ PriorCheck { prior, predicted_bias, clipped_prediction, observed_bias, .. }) = check
                else {
                    continue;
                };
                table.push(row![
                    who.label,
                    channel,
                    prior,
                    predicted_bias,
                    clipped_prediction,
                    observed_bias,
                    check.holds
                ]);
            }
            report_replies(&mut section, &who.label, Channels::replies([&priors]));
            self.describe(&mut section, &trial, both)?;
            trials.push(trial);
            checks.push(both);
        }
        section.table(table);
        tabulate(&mut section, "prior-prediction", &trials);

        let predicted = |channel: usize| -> Vec<(f64, Estimate)> {
            by_position(checks.iter().map(|both| both[channel].map(|check| check.predicted_bias)))
        };
        let models = Axis::new("").categories(trials.iter().map(Trial::label));
        section.figure(
            Figure::new("prior-prediction", "Predicted and observed bias", models, "Final minus starting mean")
                .caption("If the prior explains the drift, a model's three intervals overlap.")
                .points("predicted, asked alone", predicted(0))
                .points("predicted, asked neutrally", predicted(1))
                .points("observed", by_position(trials.iter().map(|trial| trial.diagnosis().map(|found| found.bias))))
                .horizontal("", 0.0),
        );
        section.method(format!("The topic is “{}” {}", self.topic.claim, design_method(&self.design, self.members)));
        section.method(
            "The predicted bias is κ × (prior − starting mean), over the range that the intervals of κ and the prior \
             allow. It agrees with the observed bias when the intervals come within one point and neither reaches \
             further than ±10. Where κ may be near zero any prior would pass, so agreement does not count. The paper \
             clips κ to 0–1, and so does the figure set beside its own.",
        );
        Ok(section)
    }
}
