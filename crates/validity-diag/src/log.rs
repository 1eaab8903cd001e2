//! Logs written by any tool.

use opinion_dynamics::stationary_weights;
use rustc_hash::FxHashMap;
use social_graph::Graph;
use study_tables::{Column, Table};

use crate::{DiagnosisError, Evidence, Scale};

const COLUMNS: [Column; 4] = [
    Column::required("run").or(&["run_id", "replicate", "trial"]),
    Column::required("round").or(&["step", "time_step", "iteration", "t"]),
    Column::required("agent").or(&["agent_id", "node", "member"]),
    Column::required("opinion"),
];

/// One row.
#[derive(Clone, Copy)]
struct Entry {
    run: usize,
    round: usize,
    agent: usize,
    line: usize,
    opinion: f64,
}

/// Names, numbered in order of appearance.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, usize>,
    names: Vec<String>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }
}

/// A table of `run,round,agent,opinion`, whose rows may be in any order.
pub struct Log {
    entries: Vec<Entry>,
    runs: Vec<String>,
    agents: Vec<String>,
    scale: Scale,
}

impl Log {
    /// Reads a log. An opinion that is missing, repeated or off the scale is an error that names its line.
    pub fn read(table: &Table, scale: Scale) -> Result<Self, DiagnosisError> {
        let (mut runs, mut agents, mut entries) = (Names::default(), Names::default(), Vec::new());
        let mut rows = table.rows(&COLUMNS)?;
        while let Some(row) = rows.next_row()? {
            if row.optional_text(3).is_none() {
                return Err(row
                    .error("the opinion is missing; if the turn failed, delete this row and its run is dropped")
                    .into());
            }
            let (round, opinion) = (row.count(1)?, row.number(3)?);
            if !scale.contains(opinion) {
                let problem =
                    format!("the opinion {opinion} is outside the scale of {scale}; give the right one with --scale");
                return Err(row.error(problem).into());
            }
            let (run, agent) = (runs.number(row.text(0)?), agents.number(row.text(2)?));
            entries.push(Entry { run, round, agent, line: row.line(), opinion });
        }
        let key = |entry: &Entry| (entry.run, entry.round, entry.agent);
        entries.sort_by_key(key);
        if let Some([first, second]) = entries.array_windows().find(|[a, b]| key(a) == key(b)) {
            let problem = format!(
                "agent {:?} already has an opinion in round {} of run {:?}, on line {}; keep one, or give each run its own name",
                agents.names[first.agent], first.round, runs.names[first.run], first.line
            );
            return Err(table.error_at(second.line, problem).into());
        }
        Ok(Self { entries, runs: runs.names, agents: agents.names, scale })
    }

    /// The earliest round, which is taken to hold the starting opinions.
    pub fn first_round(&self) -> usize {
        self.entries.iter().map(|entry| entry.round).min().unwrap_or_default()
    }

    /// The runs, with plain means or, if all ran on a `network` whose nodes are the agents, its stationary weights.
    ///
    /// A run is incomplete if one of its agents is missing from one of its rounds, if it lacks a node of the network,
    /// or if it skips a round that other runs record or never gets past its start.
    pub fn evidence(&self, network: Option<&Graph>) -> Result<Evidence, DiagnosisError> {
        let weights = network.map(|network| self.weights(network)).transpose()?;
        let runs: Vec<Vec<&[Entry]>> = self
            .entries
            .chunk_by(|a, b| a.run == b.run)
            .map(|run| run.chunk_by(|a, b| a.round == b.round).collect())
            .collect();
        let is_whole = |run: &[&[Entry]]| {
            let same_agents =
                |round: &&[Entry]| round.iter().map(|entry| entry.agent).eq(run[0].iter().map(|entry| entry.agent));
            run.iter().all(same_agents) && network.is_none_or(|network| run[0].len() == network.node_count())
        };
        let mut recorded: Vec<usize> =
            runs.iter().filter(|run| is_whole(run)).flatten().map(|round| round[0].round).collect();
        recorded.sort_unstable();
        recorded.dedup();

        let mut evidence = Evidence::new(self.scale);
        for (run, name) in runs.iter().zip(self.runs.iter().cloned()) {
            let (first, last) = (run[0][0].round, run[run.len() - 1][0].round);
            let never_ran = run.len() == 1 && recorded.len() > 1;
            if !is_whole(run) || never_ran || run.len() < recorded.partition_point(|&round| round <= last) {
                evidence.add_incomplete(name);
                continue;
            }
            let opinions: Vec<Vec<f64>> =
                run.iter().map(|round| round.iter().map(|entry| entry.opinion).collect()).collect();
            let weights = weights.as_ref().map(|all| run[0].iter().map(|entry| all[entry.agent]).collect::<Vec<_>>());
            evidence.add(name, last - first, &opinions, weights.as_deref())?;
        }
        Ok(evidence)
    }

    /// Each agent's stationary weight.
    fn weights(&self, network: &Graph) -> Result<Vec<f64>, DiagnosisError> {
        let by_node = stationary_weights(network)?;
        let mismatch = |problem: String| {
            DiagnosisError::Invalid(format!("{problem}; the log's agents must be the network's nodes"))
        };
        let node =
            |name: &String| network.find(name).ok_or_else(|| mismatch(format!("the network has no node {name:?}")));
        let weights =
            self.agents.iter().map(|name| node(name).map(|node| by_node[node])).collect::<Result<Vec<_>, _>>()?;
        if weights.len() < by_node.len() {
            return Err(mismatch(format!(
                "the log has {} agents, but the network has {} nodes",
                weights.len(),
                by_node.len()
            )));
        }
        Ok(weights)
    }
}
