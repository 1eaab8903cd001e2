use std::path::PathBuf;

use opinion_dynamics::Anchoring;
use serde::{Deserialize, Serialize};
use serde_json::json;
use social_graph::{Direction, GraphSource};
use study_stats::Estimate;
use validity_diag::{Diagnosis, Evidence, Log, Scale};

use super::{decimals, thinned};
use crate::{Axis, Context, Error, Experiment, Figure, Result, Section, Table, row};

/// The validity test on a log that any tool wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogDiagnosis {
    /// The log, with the columns `run,round,agent,opinion`.
    pub runs: PathBuf,
    /// The range of the opinions.
    pub scale: Scale,
    /// The network that every run used, if it is known. Means then take its stationary weights.
    pub graph: Option<GraphSource>,
    /// Whether each row of the network's file runs one way.
    pub directed: bool,
    /// What the agents fall back on, if it is known. It identifies η.
    pub anchoring: Option<Anchoring>,
    /// The agents' γ, which η needs when they anchor to their initial opinions.
    pub gamma: Option<f64>,
    /// The opinion that an agent gives alone, for the parameter-free check.
    pub prior: Option<f64>,
}

impl Experiment for LogDiagnosis {
    const KIND: &'static str = "log_diagnosis";

    fn needs_model(&self) -> bool {
        false
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        self.check()?;
        let mut section = Section::new("Is the consensus in these runs social, or the agents' own prior?");
        let direction = if self.directed { Direction::Directed } else { Direction::Undirected };
        let load = |source| crate::network::load(context, source, direction, &mut section);
        let network = self.graph.as_ref().map(load).transpose()?;
        let log = Log::read(&study_tables::Table::read(context.input(&self.runs))?, self.scale)?;
        let evidence = log.evidence(network.as_ref())?;
        let diagnosis = evidence.diagnose()?;
        present_diagnosis(&mut section, None, &evidence, &diagnosis);
        section.json(None, &diagnosis)?;
        section.json(None, json!({ "dropped_runs": evidence.dropped() }))?;
        if log.first_round() > 0 {
            section.caution(None, format!(
                "The log has no round 0, so round {} is taken as the start. If the agents had already updated by then, \
                 some of the prior's pull is missed.",
                log.first_round()
            ));
        }
        if let Some(eta) = self.anchoring.and_then(|anchoring| diagnosis.eta(anchoring, self.gamma.unwrap_or_default())) {
            section.measure(None, "Pull of the prior in one round, η", format!("{eta:.3}"));
            section.json(None, json!({ "eta": eta }))?;
        }
        if let Some(prior) = self.prior {
            let (check, digits) = (diagnosis.check_prior(Estimate::exact(prior)), decimals(self.scale.span(100.0)));
            section.finding(None, format!(
                "A prior of {prior} predicts a bias of {:.digits$}, which {} the observed {:.digits$}.",
                check.predicted_bias,
                if check.agrees { "agrees with" } else { "does not agree with" },
                check.observed_bias
            ));
            section.json(None, json!({ "prior_check": check }))?;
        }
        Ok(section)
    }
}

impl LogDiagnosis {
    fn check(&self) -> Result<()> {
        let problem = if self.runs.as_os_str().is_empty() {
            "name the log in `runs`; its columns are run,round,agent,opinion"
        } else if self.directed && self.graph.is_none() {
            "`directed` describes a network; give one with `graph`"
        } else if (self.anchoring == Some(Anchoring::Initial)) != self.gamma.is_some() {
            "`gamma` goes with the anchoring \"initial\", and with no other; give both or neither"
        } else if self.gamma.is_some_and(|gamma| !(0.0..=1.0).contains(&gamma)) {
            "`gamma` must be from 0 to 1"
        } else if self.prior.is_some_and(|prior| !(self.scale.low()..=self.scale.high()).contains(&prior)) {
            "`prior` must be on the scale of the opinions"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}

/// Adds a diagnosis's findings, key numbers, table of runs, figure and method to a section.
pub(crate) fn present_diagnosis(section: &mut Section, subject: Option<&str>, evidence: &Evidence, diagnosis: &Diagnosis) {
    let Diagnosis { verdict, reason, runs, dropped, rounds, initial_spread, final_spread, scale, .. } = diagnosis;
    let digits = decimals(scale.span(100.0));
    section.finding(subject, format!("{verdict}: {}. {reason}", verdict.meaning()));
    let drawn = diagnosis.attractor().filter(|opinion| (scale.low()..=scale.high()).contains(opinion));
    let drawn = drawn.map(|opinion| format!(" The societies are drawn toward an opinion of about {opinion:.digits$}."));
    section.finding(subject, format!(
        "On average the spread from lowest opinion to highest went from {initial_spread:.digits$} to \
         {final_spread:.digits$}, on a scale of {scale}.{}",
        drawn.unwrap_or_default()
    ));
    if *dropped > 0 {
        section.caution(subject, format!(
            "Incomplete runs were dropped whole: {dropped} of {}. If failures depend on opinions, the rest may not be typical.",
            runs + dropped
        ));
    }

    section.measure(subject, "Verdict", verdict);
    section.measure(subject, "Slope of final on starting mean", diagnosis.slope);
    section.measure(subject, "Bias", format!("{:.digits$}", diagnosis.bias));
    section.measure(subject, format!("κ after {rounds} round{}", if *rounds == 1 { "" } else { "s" }), diagnosis.kappa);
    diagnosis.contraction.iter().for_each(|contraction| section.measure(subject, "Contraction", contraction));
    section.measure(subject, "Complete runs", runs);

    let named = |stem: &str| subject.map_or(stem.to_owned(), |subject| format!("{stem}-{subject}"));
    let columns = ["run", "initial_mean", "final_mean", "initial_spread", "final_spread"];
    let mut table = Table::new(named("run-means"), "Where each complete run started and ended", columns);
    for run in evidence.runs() {
        table.push(row![run.name, run.initial_mean, run.final_mean, run.initial_spread, run.final_spread]);
    }
    section.table(table);
    section.figure(figure(named("diagnosis"), subject, evidence, diagnosis));
    section.method(format!(
        "The slope is that of each run's final mean on its starting mean, and the bias is that line's final minus \
         starting opinion at the overall starting mean. {} κ is one minus the slope. Contraction is the slope minus \
         the share of their starting differences that members keep. Intervals are 95% jackknife intervals over runs.",
        if diagnosis.weighted {
            "Means use the network's stationary weights."
        } else {
            "Means are plain, because the network is not known; on an irregular network, hubs that always start on \
             one side then show as bias."
        }
    ));
}

fn figure(name: String, subject: Option<&str>, evidence: &Evidence, diagnosis: &Diagnosis) -> Figure {
    let axis = |label| Axis::new(label).range(diagnosis.scale.low(), diagnosis.scale.high());
    let starts = || evidence.runs().iter().map(|run| run.initial_mean);
    let ends = [starts().fold(f64::INFINITY, f64::min), starts().fold(f64::NEG_INFINITY, f64::max)];
    let title = format!("{}: {}", subject.unwrap_or("Where societies start and end"), diagnosis.verdict);
    Figure::new(name, title, axis("Starting mean"), axis("Final mean"))
        .caption("Each point is a run. Averaging keeps runs on the diagonal; a prior flattens the line.")
        .diagonal("Pure averaging")
        .points("Runs", thinned(evidence.runs().iter()).map(|run| (run.initial_mean, run.final_mean)))
        .line(format!("Fit, slope {:.2}", diagnosis.slope.estimate), ends.map(|start| (start, diagnosis.fitted(start))))
}
