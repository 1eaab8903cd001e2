use social_graph::GraphSource;
use validity_diag::{Design, PriorCheck};

use super::designs;
use super::plan::{MEMBERS, TrialPlan, trial_keys};
use super::trial::{self, TopicTrial};
use crate::coupling::prelude::*;
use crate::dynamics::verdict;

/// Whether κ × (prior − starting mean) matches the bias, with nothing fitted to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct PriorPrediction {
    /// What is discussed.
    #[default(builtin("flat-earth"))]
    pub topic: Named<Topic>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society who all hear each other, where there is no `graph` or `roster`.
    #[default(MEMBERS)]
    pub members: usize,
    /// A network file, or a generator that is drawn from once.
    pub graph: Option<GraphSource>,
    /// Whether a file's row means only that the source influences the target.
    pub directed: bool,
    /// The starts, replicates and rounds.
    #[serde(deserialize_with = "designs::read_quick")]
    #[default(designs::quick())]
    pub design: Design,
    /// A table that gives each member its persona, model and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

trial_keys!(PriorPrediction);

/// What [`PriorPrediction`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Predicted {
    /// The societies and their diagnosis.
    #[serde(flatten)]
    pub trial: TopicTrial,
    /// The check of the prior that it gives alone in a discussion.
    pub alone: Option<PriorCheck>,
    /// The check of its answer to a plain factual question.
    pub neutral: Option<PriorCheck>,
    /// The outcome of the first.
    pub holds: Option<bool>,
}

impl Experiment for PriorPrediction {
    const KIND: &'static str = "prior-prediction";
    type Plan = TrialPlan;
    type Found = Interviewed<Predicted>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<TrialPlan> {
        self.keys().check(1, 2, context)
    }

    fn planted(&self, plan: &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.population.stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, plan: &TrialPlan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in plan.interviews(subjects, &self.topic)? {
            let survey = plan.survey_if_mixed(&mut interview).await?;
            let alone = interview.mean_prior(Framing::Person, survey.as_ref()).await?;
            let priors = [alone, interview.mean_prior(Framing::Neutral, survey.as_ref()).await?];
            let trial = TopicTrial::run(&mut interview, &self.design, plan, survey.as_ref()).await?;
            let [alone, neutral] = priors.map(|prior| Some(trial.diagnosis.as_ref()?.check_prior(prior?)));
            let holds = alone.and_then(|check| check.holds);
            measured.push(interview.finish(Predicted { trial, alone, neutral, holds }).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let checks = table!("prior-prediction-checks", "One row for each model and channel", for who in subjects,
            for (channel, check) in [("alone", who.alone), ("neutral", who.neutral)], for it in check.iter() => {
            "model": who.label, "channel": channel, "prior±": it.prior, "predicted_bias±": it.predicted_bias,
            "clipped_prediction": it.clipped_prediction, "observed_bias±": it.observed_bias, "holds": it.holds,
        });
        [checks].into_iter().chain(trial::tables("prior-prediction", subjects, |found| [&found.trial])).collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| found.trial.repeats(""))
    }

    fn present(&self, plan: &TrialPlan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Does the model's prior predict where its societies drift?", subjects);
        for who in subjects {
            let (label, too_few) =
                (who.label.as_str(), "There are too few answers to compare the prior with the bias.");
            section.headline(label, who.alone.map_or(too_few, verdict::prior_check_answer));
            section.finding(label, who.alone.map_or(too_few.into(), |check| verdict::prior_check_in_words(check, 1)));
            let predicted = |check: Option<PriorCheck>| shown_to(1, check.map(|check| check.predicted_bias));
            section.measure(label, "κ, the prior's share in the outcome", shown(who.trial.get(|found| found.kappa)));
            section.measure(label, "Bias predicted by the prior asked alone", predicted(who.alone));
            section.measure(label, "Bias predicted by the neutral prior", predicted(who.neutral));
            section.measure(label, "Bias observed", shown_to(1, who.trial.get(|found| found.bias)));
        }
        let each = |value: fn(&Predicted) -> Option<Estimate>| by_position(subjects.iter().map(move |who| value(who)));
        let bias = "Final minus starting mean";
        let figure = Figure::new("prior-prediction", "Predicted and observed bias", models(subjects), bias)
            .caption("If the prior explains the drift, a model's three intervals overlap.")
            .points("predicted, asked alone", each(|it| Some(it.alone?.predicted_bias)))
            .points("predicted, asked neutrally", each(|it| Some(it.neutral?.predicted_bias)))
            .points("observed", each(|it| it.trial.get(|found| found.bias)));
        section.figure(figure.horizontal("", 0.0).about(&self.topic.claim));
        section.method(plan.method(&self.design));
        section.method(
            "The predicted bias is κ × (prior − starting mean), over the range that the intervals of κ and the prior \
             allow. It agrees with the observed bias when the intervals come within one point and neither reaches \
             further than ±10. Where κ may be near zero any prior would pass, so agreement does not count.",
        );
        trial::present(&mut section, "prior-prediction", plan, subjects, |found| [&found.trial]);
        section
    }
}
