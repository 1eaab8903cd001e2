//! `doxa diagnose` on a model: forecast its societies, run them, and give the verdict.

use coupling_gain::{Framing, Persona, Sweep, Topic};
use opinion_dynamics::{Backtest, Channel, Forecast, anchoring_regression};
use serde::{Deserialize, Serialize};
use serde_json::json;
use validity_diag::Design;

use super::designs;
use super::trial::{MEMBERS, NOT_ANSWERING, Trial, design_method, report_failures, tabulate};
use crate::coupling::anchoring::chance;
use crate::coupling::named::builtin;
use crate::coupling::present::{by_position, columns, shown, shown_to};
use crate::coupling::probes::{ReplyLog, report_readout, report_replies};
use crate::coupling::{Agents, Named};
use crate::dynamics::verdict;
use crate::{Axis, Context, Experiment, Figure, Result, Section, TidyTable, row};

/// A forecast that removes less than this percentage of the baseline's error is of little use.
const USEFUL: f64 = 10.0;

/// Whether a model's societies average or fall back on its prior, and whether classical dynamics forecast them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelDiagnosis {
    /// What is discussed.
    pub topic: Named<Topic>,
    /// Who the agents are.
    pub persona: Named<Persona>,
    /// The members of a society, who all hear each other.
    pub members: usize,
    /// The starts, replicates and rounds.
    pub design: Design,
    /// How agents are made and questioned.
    pub agents: Agents,
}

impl Default for ModelDiagnosis {
    fn default() -> Self {
        let (topic, persona) = (builtin("remote-work"), Named::default());
        Self { topic, persona, members: MEMBERS, design: Design::default(), agents: Agents::default() }
    }
}

impl ModelDiagnosis {
    /// The settings of `doxa audit`: 15 societies.
    pub fn audit() -> Self {
        Self { design: designs::quick(), agents: Agents::audit(), ..Self::default() }
    }

    /// The probe that matches what a member of these societies faces.
    fn sweep(&self) -> Result<Sweep> {
        let neighbours = self.members.saturating_sub(1);
        Ok(match self.design.channel {
            Channel::Numbers => Sweep::numbers(neighbours)?,
            Channel::Text => Sweep::arguments(&self.topic, neighbours)?,
        })
    }
}

impl Experiment for ModelDiagnosis {
    const KIND: &'static str = "diagnosis";

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Is a society's consensus social, or the model's own prior?");
        let (respondents, sweep) = (self.agents.respondents(context)?, self.sweep()?);
        let mut log = ReplyLog::new("diagnosis-replies");
        let (mut trials, mut backtests) = (Vec::new(), Vec::new());
        section.method(format!("The topic is “{}” {}", self.topic.claim, design_method(&self.design, self.members)));
        for who in &respondents {
            let (role, label) = (who.cast(&self.topic, &self.persona), who.label.as_str());
            let trial = Trial::run(role, &self.design, self.members).await?;
            let gamma = role.gamma(Framing::Person, &sweep).await?.slope;
            let backtest = gamma.value.map(|gamma| Backtest::of(gamma.estimate, &trial.runs.complete)).transpose()?;
            log.add(role, "group gamma", &gamma);

            let replies = gamma.replies();
            let answer =
                trial.diagnosis().map_or("Too few societies finished for a verdict.".into(), verdict::headline);
            let doubt = if replies.is_answering() { "" } else { NOT_ANSWERING };
            section.headline(label, format!("{doubt}{answer}"));
            report_replies(&mut section, label, replies);
            if let Some(diagnosis) = trial.diagnosis() {
                verdict::present(&mut section, Some(label), &trial.evidence, diagnosis);
                let noise = chance(&anchoring_regression(&trial.runs.complete));
                if let Some(why) = noise.filter(|_| verdict::has_scattered(diagnosis)) {
                    section.caution(label, format!("The replies are noisy: {why} No forecast from γ can follow that."));
                }
            }
            report_failures(&mut section, std::slice::from_ref(&trial));
            report_readout(&mut section, role)?;
            section.measure(label, verdict::ETA, verdict::eta_in_words(trial.eta()));
            if let Some(truth) = who.planted() {
                section.measure(label, "Planted γ, η", format!("{}, {}", truth.gamma, truth.eta));
            }
            section.measure(label, format!("γ, {} neighbours", self.members - 1), shown(gamma.value));
            section.json(label, trial.json()?)?;
            section.json(label, json!({ "group_gamma": gamma.value, "answering": replies.is_answering() }))?;
            describe_forecasts(&mut section, label, backtest.as_ref())?;
            trials.push(trial);
            backtests.push(backtest);
        }
        tabulate(&mut section, "diagnosis", &trials);
        section.table(verdict::runs_table(trials.iter().map(|trial| (Some(trial.label()), &trial.evidence))));
        record_forecasts(&mut section, &trials, &backtests);
        section.table(log.0);
        Ok(section)
    }
}

fn describe_forecasts(section: &mut Section, label: &str, backtest: Option<&Backtest>) -> Result<()> {
    let error = |forecast| backtest.and_then(|backtest| backtest.error(forecast));
    let [fj, degroot, unchanged] = Forecast::ALL.map(error);
    for forecast in Forecast::ALL {
        section.measure(label, format!("Forecast error, {forecast}"), shown_to(1, error(forecast)));
    }
    let best = backtest.and_then(Backtest::best);
    if let (Some(backtest), Some(fj), Some(degroot), Some(unchanged)) = (backtest, fj, degroot, unchanged) {
        let winner = match best.zip(best.and_then(error)) {
            None => "None of the three is clearly best.".to_owned(),
            Some((Forecast::Unchanged, _)) => "So neither forecast is of use.".to_owned(),
            Some((forecast, least)) => {
                let removed = 100.0 * (1.0 - least.estimate / unchanged.estimate);
                if removed < USEFUL {
                    format!("Neither is of much use: {forecast} removes only {removed:.0}% of that last error.")
                } else {
                    format!("{forecast} does best, and removes {removed:.0}% of that last error.")
                }
            }
        };
        let text = format!(
            "From γ = {:.2}, Friedkin-Johnsen misses the final opinions by {fj:.1} points and DeGroot by {degroot:.1}; \
             assuming that nobody moves misses by {unchanged:.1}. {winner}",
            backtest.gamma()
        );
        section.finding(label, text);
    }
    let errors = json!({ "fj": fj, "degroot": degroot, "unchanged": unchanged });
    section.json(label, json!({ "forecast_error": errors, "best_forecast": best }))
}

fn record_forecasts(section: &mut Section, trials: &[Trial<'_>], backtests: &[Option<Backtest>]) {
    let header = columns("model run fj_error degroot_error unchanged_error");
    let mut table = TidyTable::new("forecasts", "The error of each forecast in each complete run", header);
    for (trial, backtest) in trials.iter().zip(backtests) {
        let errors = backtest.iter().flat_map(Backtest::by_run);
        for (run, [fj, degroot, unchanged]) in trial.runs.complete.iter().zip(errors) {
            table.push(row![trial.label(), run.society, fj, degroot, unchanged]);
        }
    }
    section.table(table);

    let models = Axis::new("").categories(trials.iter().map(Trial::label));
    let figure = Figure::new("forecasts", "How far the forecasts miss", models, "Error in final opinions, 0 to 100")
        .caption("Lower is better. Whiskers are 95% intervals over societies.");
    let errors = |forecast| by_position(backtests.iter().map(|backtest| backtest.as_ref()?.error(forecast)));
    section.figure(Forecast::ALL.into_iter().fold(figure, |figure, of| figure.bars(of.to_string(), errors(of))));
    section.method(
        "Forecasts use the γ measured on a single agent facing a group, clipped to 0–1, and nothing from the \
         societies but their starts. A forecast's error is the root-mean-square miss in a society's final opinions, \
         averaged over societies. One does best when its paired 95% intervals beat both others.",
    );
}
