//! `doxa diagnose RUNS.csv`.

use std::path::PathBuf;

use opinion_dynamics::Anchoring;
use serde::{Deserialize, Serialize};
use serde_json::json;
use social_graph::{Direction, GraphSource};
use study_stats::Estimate;
use validity_diag::{Log, Scale, Verdict};

use super::{decimals, verdict};
use crate::{Context, Error, Experiment, Result, Section};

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
    const KIND: &'static str = "log-diagnosis";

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
        section.headline(None, verdict::headline(&diagnosis));
        verdict::present(&mut section, None, &evidence, &diagnosis);
        section.table(verdict::runs_table([(None, &evidence)]));
        if let Some(first) = evidence.dropped().first() {
            section.caution(None, format!(
                "Incomplete runs were dropped whole: {} of {} (first, {first}). If failures depend on opinions, the rest may not be typical.",
                diagnosis.dropped,
                diagnosis.runs + diagnosis.dropped
            ));
        }
        if !diagnosis.weighted && matches!(diagnosis.verdict, Verdict::Artifact | Verdict::Mixed) {
            section.caution(None, "If these runs shared an irregular network and starts were not shuffled over it, give it with --graph: hubs that always start alike can look like a prior.");
        }
        section.method(if diagnosis.weighted {
            "Means use the network's stationary weights."
        } else {
            "Means are plain, because the network is not known."
        });
        section.json(None, &diagnosis)?;
        section.json(None, json!({ "dropped_runs": evidence.dropped() }))?;
        if log.first_round() > 0 {
            section.caution(None, format!(
                "The log has no round 0, so round {} is taken as the start. If the agents had already updated by then, \
                 some of the prior's pull is missed.",
                log.first_round()
            ));
        }
        if let Some(eta) = self.anchoring.and_then(|anchoring| diagnosis.eta(anchoring, self.gamma.unwrap_or_default()))
        {
            section.measure(None, verdict::ETA, verdict::eta_in_words(Some(eta)));
            section.json(None, json!({ "eta": eta }))?;
        }
        if let Some(prior) = self.prior {
            let (check, digits) = (diagnosis.check_prior(Estimate::exact(prior)), decimals(self.scale.span(100.0)));
            section.finding(
                None,
                format!(
                    "A prior of {prior} predicts a bias of {:.digits$}, and the runs show {:.digits$}. {}",
                    check.predicted_bias,
                    check.observed_bias,
                    verdict::prior_check_in_words(check)
                ),
            );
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
