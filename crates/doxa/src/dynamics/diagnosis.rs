use std::path::PathBuf;

use opinion_dynamics::{Anchoring, DynamicsFit};
use serde::{Deserialize, Serialize};
use social_graph::{Graph, GraphSource};
use study_report::words::decimals;
use study_stats::Estimate;
use study_tables::Headings;
use validity_diag::{Diagnosis, Evidence, Incomplete, Log, PriorCheck, Scale, Verdict};

use super::{fitted, verdict};
use crate::caution::OpinionCaution;
use crate::published::{self, Grouped, column_names};
use crate::{Context, Error, Experiment, Outcome, OutcomeOf, Result, Section, Subject, TidyTable, table};

const LOG_SCALE: &str = "Opinions are taken as logarithms to base ten, so means are geometric, and the reasons, \
    errors and tables are in those logarithms. A factor of ten counts as the whole scale, so a bias within 5% of the \
    scale is a drift by less than a factor of 1.12.";

/// The validity test on a log that any tool wrote.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
pub struct LogDiagnosis {
    /// The log, with the columns `run,round,agent,opinion`
    #[cfg_attr(feature = "cli", arg(skip))]
    pub runs: PathBuf,
    /// The lowest and highest possible opinion, or `log` for unbounded estimates
    #[cfg_attr(feature = "cli", arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, default_value_t))]
    pub scale: Scale,
    /// The network that every run used; means then take its stationary weights, and dynamics are fitted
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
    /// The log's headings for our columns, as in run=topic+seed,opinion=belief
    #[cfg_attr(feature = "cli", arg(long, value_name = "OURS=THEIRS", default_value = "", hide_default_value = true))]
    #[serde(skip_serializing_if = "Headings::is_empty")]
    pub columns: Headings,
    /// Give one result for each value of these columns
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "column_names")]
    pub by: Vec<String>,
    /// Allow for dependence between runs that agree in this column, or in several joined by +
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMN"))]
    pub cluster: Option<String>,
    /// Compare only runs that agree in these columns (fixed effects), or `none` to pool all runs
    #[cfg_attr(feature = "cli", arg(long, value_name = "COLUMNS", value_delimiter = ','))]
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "column_names")]
    pub control: Vec<String>,
}

/// What [`LogDiagnosis`] finds.
#[derive(Clone, Debug, Serialize)]
pub struct LogVerdict {
    /// The diagnosis, unless the runs allow only a fit of the dynamics.
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
    /// Why there is none.
    #[serde(flatten)]
    pub withheld: Option<Withheld>,
    /// The columns whose groups have fixed effects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub control: Vec<String>,
    /// The number of clusters, if the settings name a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<usize>,
    /// The classical dynamics, fitted on the network.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dynamics: Option<DynamicsFit>,
    /// Why there are none, though the network is known.
    #[serde(skip)]
    pub unfitted: Option<String>,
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

/// What stands in for a diagnosis.
#[derive(Clone, Debug, Serialize)]
pub struct Withheld {
    /// Always `None`.
    pub verdict: Option<Verdict>,
    /// What the runs lack.
    pub reason: String,
}

impl Experiment for LogDiagnosis {
    const KIND: &'static str = "log-diagnosis";
    /// Only the diagnosis shows whether a log can be judged.
    type Plan = Grouped<LogVerdict>;
    type Found = ();
    type Overall = Grouped<LogVerdict>;

    fn needs_model(&self) -> bool {
        false
    }

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        self.check_keys()?;
        let network = self.graph.as_ref().map(|source| context.weighted_network(source, self.directed)).transpose()?;
        let logs = Log::read_by(&context.input(&self.runs)?, self.scale, &self.columns, &self.by)?;
        for first in logs.iter().map(|(_, log)| log.first_round()).filter(|&first| first > 0) {
            context.caution(OpinionCaution::NoRoundZero { first });
        }
        Grouped::of(&logs, |log| self.judge(log, network.as_ref().map(|network| &*network.graph)))
    }

    async fn measure(&self, all: &Self::Plan, _: &[Subject]) -> Result<OutcomeOf<Self>> {
        let mut cautions = all.cautions();
        for (group, found) in all.results() {
            let whose = group.map_or("in the log".into(), |group| format!("with {group}"));
            for caution in found.cautions(&whose).map(Into::into) {
                if !cautions.contains(&caution) {
                    cautions.push(caution);
                }
            }
        }
        Ok(Outcome { cautions, ..Outcome::of(all.clone()) })
    }

    fn tables(Outcome { overall: all, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let mut tables = vec![all.table(|found| verdict::runs_table(found.map(|found| (None, &found.evidence))))];
        if let Grouped::By { .. } = all {
            tables.push(all.table(|found| {
                table!("verdicts", "The test on each group", for it in [found.and_then(|it| it.diagnosis.as_ref())] => {
                    "verdict": it.map(|it| it.verdict.to_string()), "slope±": it.map(|it| it.slope),
                    "bias±": it.map(|it| it.bias), "contraction±": it.and_then(|it| it.contraction),
                    "attractor±": it.and_then(|it| it.attractor), "runs": it.map(|it| it.runs),
                    "dropped": it.map(|it| it.dropped), "rounds": it.map(|it| it.rounds),
                })
            }));
        }
        if all.results().iter().any(|(_, found)| found.dynamics.is_some()) {
            tables.push(all.table(|found| fitted::table(found.and_then(|found| found.dynamics.as_ref()))));
        }
        tables
    }

    fn present(&self, _: &Self::Plan, Outcome { overall: all, .. }: &OutcomeOf<Self>) -> Section {
        let mut section = Section::new("Is the consensus in these runs social, or the agents' own prior?");
        all.results().iter().for_each(|(group, found)| self.describe(&mut section, group.as_deref(), found));
        section.method(if self.graph.is_some() {
            "Means use the network's stationary weights."
        } else {
            "Means are plain, because the network is not known."
        });
        if self.scale.is_log() {
            section.method(LOG_SCALE);
        }
        section
    }
}

impl LogVerdict {
    fn cautions(&self, whose: &str) -> impl Iterator<Item = OpinionCaution> {
        let dropped = self.dropped_runs.len();
        let (total, whose) = (self.evidence.runs().len() + dropped, || whose.to_owned());
        let could_be_hubs = |it: &&Diagnosis| !it.weighted && matches!(it.verdict, Verdict::Artifact | Verdict::Mixed);
        let first = self.dropped_runs.first().map(ToString::to_string);
        let cautions = [
            first.map(|first| OpinionCaution::DroppedRuns { dropped, total, whose: whose(), first }),
            self.diagnosis.as_ref().filter(could_be_hubs).map(|_| OpinionCaution::UnknownNetwork),
            self.unfitted.clone().map(|problem| OpinionCaution::NoDynamics { whose: whose(), problem }),
            (self.dynamics.is_some() && !self.control.is_empty())
                .then(|| OpinionCaution::OnePrior { control: self.control.join(",") }),
        ];
        cautions.into_iter().flatten()
    }
}

impl LogDiagnosis {
    fn judge(&self, log: &Log, network: Option<&Graph>) -> Result<LogVerdict> {
        let (runs, control, cluster) =
            (log.complete(network)?, published::control(&self.control), self.cluster.as_deref());
        let (dynamics, unfitted) = match network.map(|_| runs.dynamics(cluster)).transpose() {
            Ok(dynamics) => (dynamics, None),
            Err(problem) => (None, Some(problem.to_string())),
        };
        let (diagnosis, withheld) = match runs.diagnose(control, cluster) {
            Err(problem) if problem.is_about_design() && dynamics.is_some() => {
                (None, Some(Withheld { verdict: None, reason: problem.to_string() }))
            }
            found => (Some(found?), None),
        };
        let (found, gamma) = (diagnosis.as_ref(), self.gamma.unwrap_or_default());
        let prior = self.prior.and_then(|prior| self.scale.place(prior).ok());
        Ok(LogVerdict {
            dropped_runs: runs.evidence.dropped().into(),
            eta: found.zip(self.anchoring).and_then(|(found, anchoring)| found.eta(anchoring, gamma)),
            takeover_round: found.and_then(|it| it.takeover_round(self.anchoring.unwrap_or(Anchoring::Current), gamma)),
            prior_check: found.zip(prior).map(|(found, prior)| found.check_prior(Estimate::exact(prior))),
            control: control.unwrap_or_default().into(),
            clusters: cluster.map(|cluster| runs.cluster_count(cluster)).transpose()?,
            diagnosis,
            withheld,
            dynamics,
            unfitted,
            evidence: runs.evidence,
        })
    }

    fn describe(&self, section: &mut Section, group: Option<&str>, found: &LogVerdict) {
        if let Some(diagnosis) = &found.diagnosis {
            let later = verdict::takeover(found.takeover_round, found.eta);
            verdict::present(section, group, &found.evidence, diagnosis, later);
            let cluster = self.cluster.as_deref().filter(|_| found.clusters < Some(diagnosis.runs));
            if !found.control.is_empty() {
                let groups = found.control.join(" and ");
                section.method(format!("The slope compares only runs of the same {groups}, by fixed effects."));
            }
            if cluster.is_some() || !found.control.is_empty() {
                let method = published::clustered_method(cluster.unwrap_or("run"));
                section.method(format!("Here the jackknife is replaced. {method}"));
            }
        }
        if let Some(Withheld { reason, .. }) = &found.withheld {
            section.headline(group, "These runs allow no verdict.");
            section.finding(group, format!("There is no verdict: {reason}."));
        }
        if let Some((cluster, count)) = self.cluster.as_ref().zip(found.clusters) {
            section.measure(group, format!("Clusters, by {cluster}"), count);
        }
        if found.eta.is_some() {
            section.measure(group, verdict::ETA, verdict::eta_in_words(found.eta));
        }
        if let Some(check) = found.prior_check {
            let words = if self.scale.is_log() {
                verdict::prior_check_answer(check).into()
            } else {
                verdict::prior_check_in_words(check, decimals(self.scale.span(100.0)))
            };
            section.finding(group, words);
        }
        if let Some(dynamics) = &found.dynamics {
            let answer = fitted::present(section, group, dynamics, self.scale);
            section.headlines.last_mut().into_iter().for_each(|headline| headline.text += &format!(" {answer}"));
        }
    }

    fn check_keys(&self) -> Result<()> {
        let problem = if self.runs.as_os_str().is_empty() {
            "name the log in `runs`; its columns are run,round,agent,opinion"
        } else if self.directed && self.graph.is_none() {
            "`directed` describes a network; give one with `graph`"
        } else if (self.anchoring == Some(Anchoring::Initial)) != self.gamma.is_some() {
            "`gamma` goes with the anchoring \"initial\", and with no other; give both or neither"
        } else if self.gamma.is_some_and(|gamma| !(0.0..=1.0).contains(&gamma)) {
            "`gamma` must be from 0 to 1"
        } else if self.prior.is_some_and(|prior| self.scale.place(prior).is_err()) {
            "`prior` must be on the scale of the opinions"
        } else {
            return Ok(());
        };
        Err(Error::invalid(problem))
    }
}
