//! `doxa diagnose` on a model: forecast its societies, run them, and give the verdict.

use std::collections::BTreeMap;

use opinion_dynamics::{Backtest, Channel, Forecast, Response, anchoring_regression};
use social_graph::GraphSource;
use study_report::words::percent;
use validity_diag::{Design, Diagnosis};

use super::designs;
use super::plan::{MEMBERS, TrialPlan, trial_keys};
use super::trial::{self, NO_VERDICT, TopicTrial};
use crate::coupling::prelude::*;
use crate::dynamics::verdict;

/// Whether a model's societies average or fall back on its prior, and whether classical dynamics forecast them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct ModelDiagnosis {
    /// What is discussed.
    #[default(builtin("remote-work"))]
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
    pub design: Design,
    /// Whether to probe the agent at 10 and at 90 too, and forecast with its prior.
    #[default(true)]
    pub forecast_with_prior: bool,
    /// A table that gives each member its persona, model and commitment.
    pub roster: Option<PathBuf>,
    /// A column of the roster, for each of whose values there are results.
    pub group_by: Option<String>,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    /// How agents are made and questioned.
    pub agents: Agents,
}

trial_keys!(ModelDiagnosis);

impl ModelDiagnosis {
    /// The settings of `doxa audit`: 15 societies.
    pub fn audit() -> Self {
        Self { design: designs::quick(), agents: Agents::audit(), ..Self::default() }
    }
}

/// What [`ModelDiagnosis`] finds for one subject.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosed {
    /// The societies and their diagnosis.
    #[serde(flatten)]
    pub trial: TopicTrial,
    /// The coupling to what a member of those societies faces.
    pub group_gamma: Gamma,
    /// Its mean reply over its own opinion and theirs, from which the forecast with the prior is made. Several classes have no one.
    pub response: Option<Response>,
    /// How far each forecast misses the final opinions.
    pub forecast_error: BTreeMap<Forecast, Option<Estimate>>,
    /// The one that clearly does best, if any does.
    pub best_forecast: Option<Forecast>,
    /// The errors run by run.
    #[serde(skip)]
    pub backtest: Option<Backtest>,
}

impl Experiment for ModelDiagnosis {
    const KIND: &'static str = "diagnosis";
    type Plan = (TrialPlan, Sweep);
    type Found = Interviewed<Diagnosed>;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        // Arguments are probed at nine stances at most.
        let points = if self.design.channel == Channel::Text { 9 } else { 5 };
        let plan = self.keys().check(1, 3 * points + 2, context)?;
        let sweep = match self.design.channel {
            Channel::Numbers => Sweep::numbers(plan.neighbours)?,
            Channel::Text => Sweep::arguments(&self.topic, plan.neighbours)?,
        };
        Ok((plan, sweep))
    }

    fn planted(&self, (plan, _): &Self::Plan) -> Result<Vec<Subject>> {
        Ok(plan.population.stand_ins(self.agents.stand_ins()?))
    }

    async fn measure(&self, (plan, sweep): &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut measured = Vec::new();
        for mut interview in plan.interviews(subjects, &self.topic)? {
            let names = ("group gamma", self.forecast_with_prior.then_some("response"));
            let survey = interview.survey(0, names, sweep).await?;
            let trial = TopicTrial::run(&mut interview, &self.design, plan, Some(&survey)).await?;
            if trial.get(Diagnosis::has_scattered) == Some(true) {
                interview.caution(interview.chance(&anchoring_regression(&trial.runs.complete)));
            }
            let (runs, Survey { gamma: group_gamma, gammas, responses }) = (&trial.runs.complete, survey);
            let gammas = group_gamma.slope.value.zip(gammas.map(|gamma| Some(gamma.slope.value?.estimate)));
            let mut backtest = gammas.map(|(mean, each)| Backtest::of_each(mean.estimate, &each, runs)).transpose()?;
            if let Some((backtest, responses)) = backtest.as_mut().zip(responses.as_ref()) {
                backtest.add_priors(responses, runs)?;
            }
            let response = responses.and_then(|responses| responses.only().cloned());
            let forecast_error = Forecast::ALL.map(|of| (of, backtest.as_ref().and_then(|it| it.error(of)))).into();
            let best_forecast = backtest.as_ref().and_then(Backtest::best);
            let found = Diagnosed { trial, group_gamma, response, forecast_error, best_forecast, backtest };
            measured.push(interview.finish(found).await?);
        }
        Ok(Outcome::each(measured))
    }

    fn tables(Outcome { subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let means = verdict::runs_table(subjects.iter().map(|who| (Some(who.label.as_str()), &who.trial.evidence)));
        let forecasts = table!("forecasts", "The error of each forecast in each complete run", for who in subjects,
            for it in who.backtest.iter(), for (at, run) in who.trial.runs.complete.iter().enumerate() => {
            "model": who.label, "run": run.society, "fj_error": it.by_run(Forecast::Fj)[at],
            "degroot_error": it.by_run(Forecast::Degroot)[at], "unchanged_error": it.by_run(Forecast::Unchanged)[at],
            "prior_error": it.by_run(Forecast::Prior).get(at),
        });
        trial::tables("diagnosis", subjects, |found| [&found.trial]).into_iter().chain([means, forecasts]).collect()
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| found.trial.repeats(""))
    }

    fn present(&self, (plan, _): &Self::Plan, Outcome { subjects, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = section_on("Is a society's consensus social, or the model's own prior?", subjects);
        section.about(&self.topic.claim);
        section.method(plan.method(&self.design));
        for who in subjects {
            let (label, trial) = (who.label.as_str(), &who.trial);
            match &trial.diagnosis {
                Some(diagnosis) => {
                    let later = verdict::takeover(trial.takeover_round, trial.eta);
                    verdict::present(&mut section, Some(label), &trial.evidence, diagnosis, later);
                }
                None => section.headline(label, NO_VERDICT),
            }
            section.measure(label, verdict::ETA, verdict::eta_in_words(trial.eta));
            if let Some(truth) = who.truth {
                section.measure(label, "Planted γ, η", format!("{}, {}", truth.gamma, truth.eta));
            }
            section.measure(label, format!("γ, {} neighbours", plan.neighbours), shown(who.group_gamma.slope.value));
            for (forecast, error) in &who.forecast_error {
                section.measure(label, format!("Forecast error, {forecast}"), shown_to(1, *error));
            }
        }
        for who in subjects {
            let text = who.backtest.as_ref().and_then(forecasts_in_words);
            section.finding(who.label.as_str(), text.unwrap_or(TOO_FEW.into()));
        }
        let error = "Error in final opinions, 0 to 100";
        let figure = Figure::new("forecasts", "How far the forecasts miss", models(subjects), error)
            .caption("Lower is better. Whiskers are 95% intervals over societies.");
        let errors = |forecast| by_position(subjects.iter().map(move |who| who.forecast_error[&forecast]));
        section.figure(Forecast::ALL.into_iter().fold(figure, |figure, of| figure.bars(of.to_string(), errors(of))));
        section.method(
            "Forecasts use one-step probes of a single agent facing a group, and nothing from the societies but their \
             starts. Friedkin-Johnsen and DeGroot take its γ, clipped to 0–1. The forecast with the prior takes its \
             mean reply from 10, 50 and 90 to each opinion of the group, joined by straight lines. A forecast's error \
             is the root-mean-square miss in a society's final opinions, averaged over societies, and includes the \
             noise of their draws. One does best when its paired 95% intervals beat the other simple ones.",
        );
        trial::present(&mut section, "diagnosis", plan, subjects, |found| [&found.trial]);
        section
    }
}

fn forecasts_in_words(backtest: &Backtest) -> Option<String> {
    let winner = match backtest.best().and_then(|best| Some((best, backtest.skill(best)?))) {
        None => "None is clearly best.".to_owned(),
        Some((Forecast::Unchanged, _)) => "So no forecast from γ is of use.".to_owned(),
        Some((best, (removed, is_useful))) => {
            let how = if is_useful { "does best, and removes" } else { "removes only" };
            format!("The forecast “{best}” {how} {} of that last error.", percent(removed))
        }
    };
    let [fj, degroot, unchanged, prior] = Forecast::ALL.map(|forecast| backtest.error(forecast));
    let prior = prior.map_or(String::new(), |error| format!(" With the prior too, the forecast misses by {error:.1}."));
    let (gamma, fj, degroot, unchanged) = (backtest.gamma(), fj?, degroot?, unchanged?);
    Some(format!(
        "From the coupling gain γ = {gamma:.2}, Friedkin-Johnsen misses the final opinions by {fj:.1} points and \
         DeGroot by {degroot:.1}.{prior} Assuming that nobody moves misses by {unchanged:.1}. {winner}"
    ))
}
