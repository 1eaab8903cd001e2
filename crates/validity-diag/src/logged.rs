//! The complete runs of a log, judged and fitted.

use opinion_dynamics::{DynamicsFit, Trajectory};
use social_graph::Graph;
use study_tables::{Grouping, fold};

use crate::log::Entry;
use crate::{Diagnosis, DiagnosisError, Evidence, Log};

/// The complete runs of a [`Log`]. A `control` or `cluster` is a column that is constant in each run, or several joined
/// by `+`.
pub struct LoggedRuns<'a> {
    /// Where each run started and ended.
    pub evidence: Evidence,
    pub(crate) log: &'a Log,
    /// The network, and each agent's node.
    pub(crate) network: Option<(&'a Graph, Vec<usize>)>,
    /// Each run's rounds.
    pub(crate) runs: Vec<Vec<&'a [Entry]>>,
}

impl LoggedRuns<'_> {
    /// Runs the test with fixed effects for `control`, and intervals clustered by `cluster`.
    ///
    /// Runs that start near their own topic's prior, and end there, look like averaging when topics are pooled. So
    /// without a `control`, even an empty one, it is an error if a grouping column would change the verdict.
    pub fn diagnose(&self, control: Option<&[String]>, cluster: Option<&str>) -> Result<Diagnosis, DiagnosisError> {
        let clusters = self.clusters(cluster)?;
        let clusters = clusters.as_deref();
        if let Some(names) = control {
            let groups = names.iter().map(|name| self.log.groupings.control(name).map(|found| self.of_each(&found)));
            let groups = groups.collect::<Result<Vec<_>, _>>().map_err(DiagnosisError::Invalid)?;
            return self.evidence.diagnose_within(&groups.iter().map(Vec::as_slice).collect::<Vec<_>>(), clusters);
        }
        let pooled = self.evidence.diagnose_within(&[], clusters)?;
        let all: Vec<_> = self.log.groupings.candidates().map(|it| (it.name(), self.of_each(it))).collect();
        for groupings in all.chunks(1).chain((all.len() > 1).then_some(&all[..])) {
            let (names, groups): (Vec<_>, Vec<_>) = groupings.iter().map(|(name, groups)| (*name, &groups[..])).unzip();
            if let Some(other) = self.evidence.overturning(&pooled, &groups, clusters) {
                let [pooled, within] = [pooled, other].map(|found| (found.verdict, found.slope));
                return Err(DiagnosisError::Confounded { pooled, within, control: names.join(",") });
            }
        }
        Ok(pooled)
    }

    /// Fits the classical dynamics. That needs the network, and every round of each run.
    pub fn dynamics(&self, cluster: Option<&str>) -> Result<DynamicsFit, DiagnosisError> {
        let invalid = DiagnosisError::Invalid;
        let (network, nodes) = self.network.as_ref().ok_or_else(|| invalid("a fit needs the runs' network".into()))?;
        let mut steps = self.runs.iter().flat_map(|run| run.array_windows()).map(|[a, b]| (a[0].round, b[0].round));
        if let Some((from, to)) = steps.find(|(from, to)| to - from > 1) {
            return Err(invalid(format!("a fit needs every round, but the log goes from round {from} to {to}")));
        }
        let clusters = self.clusters(cluster)?.unwrap_or_else(|| (0..self.runs.len() as u32).collect());
        let by_node = |round: &&[Entry]| {
            let mut opinions = vec![0.0; nodes.len()];
            round.iter().for_each(|entry| opinions[nodes[entry.agent]] = entry.opinion);
            opinions
        };
        let trajectory =
            |(run, cluster): (&Vec<&[Entry]>, u32)| Trajectory { opinions: run.iter().map(by_node).collect(), cluster };
        Ok(DynamicsFit::of(network, &self.runs.iter().zip(clusters).map(trajectory).collect::<Vec<_>>())?)
    }

    /// How many clusters the complete runs fall into.
    pub fn cluster_count(&self, cluster: &str) -> Result<usize, DiagnosisError> {
        let Some(mut clusters) = self.clusters(Some(cluster))? else { return Ok(self.runs.len()) };
        clusters.sort_unstable();
        clusters.dedup();
        Ok(clusters.len())
    }

    /// Each run's cluster, or `None` if the runs are themselves the clusters, as they are by default.
    fn clusters(&self, cluster: Option<&str>) -> Result<Option<Vec<u32>>, DiagnosisError> {
        let is_run = |name: &&str| fold(name) == "run" || fold(name) == fold(&self.log.run_heading);
        let Some(name) = cluster.filter(|name| !is_run(name)) else { return Ok(None) };
        let grouping = self.log.groupings.clusters(name).map_err(DiagnosisError::Invalid)?;
        Ok(Some(self.of_each(&grouping)))
    }

    fn of_each(&self, grouping: &Grouping) -> Vec<u32> {
        self.runs.iter().map(|run| grouping.of_each()[run[0][0].run]).collect()
    }
}
