use std::path::PathBuf;

use opinion_dynamics::Anchoring;
use serde::{Deserialize, Serialize};
use social_graph::GraphSource;
use study_report::words::decimals;
use study_stats::Estimate;
use validity_diag::{Diagnosis, Evidence, Incomplete, Log, PriorCheck, Scale, Verdict};

use super::verdict;
use crate::caution::OpinionCaution;
use crate::{Context, Error, Experiment, Outcome, OutcomeOf, Result, Section, Subject, TidyTable};

/// The validity test on a log that any tool wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct LogDiagnosis {
    /// The log, with the columns `run,round,agent,opinion`
    #[cfg_attr(feature = "cli", arg(skip))]
    pub runs: PathBuf,
    /// The lowest and highest possible opinion
    #[cfg_attr(feature = "cli", arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, default_value_t))]
    pub scale: Scale,
    /// The network that every run used; means then take its stationary weights
    #[cfg_attr(feature = "cli", arg(long, value_name = "G"))]
    pub graph: Option<GraphSource>,
    /// Read each row source,target,weight as the source influencing the target
    #[cfg_attr(feature = "cli", arg(long))]
    pub directed: bool,
    /// The opinion that agents fall back on, initial or current; it identifies the prior's pull in one round
    #[cfg_attr(feature = "cli", arg(long))]
    pub anchoring: Option<Anchoring>,
    /// The agents' weight on their neighbours, which the anchoring `initial` needs
    #[cfg_attr(feature = "cli", arg(long))]
    pub gamma: Option<f64>,
    /// The opinion that an agent gives alone, to check against the bias
    #[cfg_attr(feature = "cli", arg(long, allow_negative_numbers = true))]
    pub prior: Option<f64>,
}

/// What [`LogDiagnosis`] finds.
#[derive(Clone, Debug, Serialize)]
pub struct LogVerdict {
    /// The diagnosis.
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
    /// The incomplete runs.
    pub dropped_runs: Vec<Incomplete>,
    /// The prior's pull in one round, if the settings give the anchoring.
    pub eta: Option<Estimate>,
    /// The later round from which that pull would set most of the outcome. An unknown anchoring is taken as current.
    pub takeover_round: Option<usize>,
    /// The parameter-free check, if they give the prior.
    pub prior_check: Option<PriorCheck>,
    /// Where each run started and ended.
    #[serde(skip)]
    pub evidence: Evidence,
}

impl Experiment for LogDiagnosis {
    const KIND: &'static str = "log-diagnosis";
    /// Only the diagnosis shows whether a log can be judged.
    type Plan = (Evidence, Diagnosis);
    type Found = ();
    type Overall = LogVerdict;

    fn needs_model(&self) -> bool {
        false
    }

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        self.check_keys()?;
        let network = self.graph.as_ref().map(|source| context.weighted_network(source, self.directed)).transpose()?;
        let log = Log::read(&context.input(&self.runs)?, self.scale)?;
        if let first @ 1.. = log.first_round() {
            context.caution(OpinionCaution::NoRoundZero { first });
        }
        let evidence = log.evidence(network.as_ref().map(|network| &*network.graph))?;
        Ok(evidence.diagnose().map(|diagnosis| (evidence, diagnosis))?)
    }

    async fn measure(&self, (evidence, found): &Self::Plan, _: &[Subject]) -> Result<OutcomeOf<Self>> {
        let gamma = self.gamma.unwrap_or_default();
        let mut outcome = Outcome::of(LogVerdict {
            diagnosis: found.clone(),
            dropped_runs: evidence.dropped().into(),
            eta: self.anchoring.and_then(|anchoring| found.eta(anchoring, gamma)),
            takeover_round: found.takeover_round(self.anchoring.unwrap_or(Anchoring::Current), gamma),
            prior_check: self.prior.map(|prior| found.check_prior(Estimate::exact(prior))),
            evidence: evidence.clone(),
        });
        if let Some(first) = evidence.dropped().first().map(ToString::to_string) {
            let (dropped, total, whose) = (found.dropped, found.runs + found.dropped, "in the log".into());
            outcome.cautions.push(OpinionCaution::DroppedRuns { dropped, total, whose, first }.into());
        }
        if !found.weighted && matches!(found.verdict, Verdict::Artifact | Verdict::Mixed) {
            outcome.cautions.push(OpinionCaution::UnknownNetwork.into());
        }
        Ok(outcome)
    }

    fn tables(outcome: &OutcomeOf<Self>) -> Vec<TidyTable> {
        vec![verdict::runs_table([(None, &outcome.overall.evidence)])]
    }

    fn present(&self, _: &Self::Plan, Outcome { overall: found, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = Section::new("Is the consensus in these runs social, or the agents' own prior?");
        let later = verdict::takeover(found.takeover_round, found.eta);
        verdict::present(&mut section, None, &found.evidence, &found.diagnosis, later);
        if found.eta.is_some() {
            section.measure(None, verdict::ETA, verdict::eta_in_words(found.eta));
        }
        if let Some(check) = found.prior_check {
            section.finding(None, verdict::prior_check_in_words(check, decimals(self.scale.span(100.0))));
        }
        section.method(if found.diagnosis.weighted {
            "Means use the network's stationary weights."
        } else {
            "Means are plain, because the network is not known."
        });
        section
    }
}

impl LogDiagnosis {
    fn check_keys(&self) -> Result<()> {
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
