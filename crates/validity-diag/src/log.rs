//! Logs written by any tool.

use std::borrow::Cow;

use opinion_dynamics::stationary_weights;
use rustc_hash::FxHashMap;
use social_graph::Graph;
use study_tables::{Column, Rows, Table, TableError};
use unicode_normalization::UnicodeNormalization;

use crate::{DiagnosisError, Evidence, Scale};

const COLUMNS: [Column; 4] = [
    Column::required("run").or(&["run_id", "replicate", "trial"]),
    Column::required("round").or(&["step", "time_step", "iteration", "t"]),
    Column::required("agent").or(&["agent_id", "node", "member"]),
    Column::required("opinion"),
];

/// With a run for every two rows, this many take about 3 GB.
const MAX_ROWS: usize = 10_000_000;

/// One row.
#[derive(Clone, Copy)]
struct Entry {
    run: usize,
    round: usize,
    agent: usize,
    line: usize,
    /// NaN where the log says that it is missing.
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
        // An accent may be typed as one character or as two.
        let name: Cow<str> = if name.is_ascii() { name.into() } else { name.nfc().collect() };
        self.numbers.get(&*name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.to_string(), self.names.len());
            self.names.push(name.into_owned());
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
    /// Reads a log. An opinion that is repeated or off the scale is an error that names its line.
    ///
    /// One that is empty or marked as missing, as by `NA`, makes its run incomplete.
    pub fn read(table: &Table, scale: Scale) -> Result<Self, DiagnosisError> {
        let (mut runs, mut agents, mut entries) = (Names::default(), Names::default(), Vec::new());
        let mut rows =
            table.rows(&COLUMNS).map_err(|error| reshaping_advice(table).unwrap_or(error))?.at_most(MAX_ROWS);
        while let Some(row) = rows.next_row()? {
            let (round, opinion) = (row.count(1)?, row.optional_number(3)?.unwrap_or(f64::NAN));
            if !opinion.is_nan() && !scale.contains(opinion) {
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
                "agent {:?} already has an opinion in round {} of run {:?}, on line {}; keep one, or give each run its \
                 own name",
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
        let absences: Vec<Option<String>> = runs.iter().map(|run| self.absence(run, network.is_some())).collect();
        let whole = runs.iter().zip(&absences).filter(|(_, absence)| absence.is_none());
        let mut recorded: Vec<usize> = whole.flat_map(|(run, _)| run).map(|round| round[0].round).collect();
        recorded.sort_unstable();
        recorded.dedup();

        let mut evidence = Evidence::new(self.scale);
        for ((run, name), absence) in runs.iter().zip(self.runs.iter().cloned()).zip(absences) {
            let (first, last) = (run[0][0].round, run[run.len() - 1][0].round);
            let skipped = recorded.iter().zip(run).find(|(due, round)| **due != round[0].round).map(|(due, _)| due);
            let skipped = skipped.or(recorded.get(1).filter(|_| run.len() == 1));
            if let Some(reason) = absence.or(skipped.map(|round| format!("it has no round {round}, as other runs do")))
            {
                evidence.add_incomplete(name, reason);
                continue;
            }
            let opinions: Vec<Vec<f64>> =
                run.iter().map(|round| round.iter().map(|entry| entry.opinion).collect()).collect();
            let weights = weights.as_ref().map(|all| run[0].iter().map(|entry| all[entry.agent]).collect::<Vec<_>>());
            evidence.add(name, last - first, &opinions, weights.as_deref())?;
        }
        Ok(evidence)
    }

    /// Names an agent that one of a run's rounds lacks. On a known network, every run needs all the log's agents.
    fn absence(&self, run: &[&[Entry]], needs_all: bool) -> Option<String> {
        let own = run.iter().copied().flatten().map(|entry| entry.agent);
        let mut expected: Vec<usize> = if needs_all { (0..self.agents.len()).collect() } else { own.collect() };
        expected.sort();
        expected.dedup();
        let is_missing = |entry: &Entry| entry.opinion.is_nan();
        let round = run.iter().find(|round| round.len() < expected.len() || round.iter().any(is_missing))?;
        let place = |agent: &usize| round.binary_search_by_key(agent, |entry| entry.agent).ok();
        let agent = expected.into_iter().find(|agent| place(agent).is_none_or(|at| is_missing(&round[at])))?;
        Some(format!("agent {:?} has no opinion in round {}", self.agents[agent], round[0].round))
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
        let (agents, nodes) = (weights.len(), by_node.len());
        if agents != nodes {
            return Err(mismatch(format!("the log has {agents} agents, but the network has {nodes} nodes")));
        }
        Ok(weights)
    }
}

/// How to reshape a log that has a column for each agent or for each round.
fn reshaping_advice(table: &Table) -> Option<TableError> {
    let [run, round, agent, opinion] = COLUMNS;
    let beside_run = |column| table.rows(&[run, column]).ok().filter(Rows::has_header);
    let (rows, kept, spread) = match [round, agent, opinion].map(beside_run) {
        [Some(rows), None, None] => (rows, "round", "agent"),
        [None, Some(rows), None] => (rows, "agent", "round"),
        _ => return None,
    };
    rows.others().nth(1)?;
    Some(table.error(format!(
        "there are no columns \"{spread}\" and \"opinion\"; name them so, or if this wide log has a column for each \
         {spread}, reshape it to one opinion a row, under run,round,agent,opinion. In pandas that is \
         melt(id_vars=[\"run\", \"{kept}\"], var_name=\"{spread}\", value_name=\"opinion\"), and in R pivot_longer"
    )))
}
