//! Logs written by any tool.

use std::borrow::Cow;

use opinion_dynamics::stationary_weights;
use rustc_hash::FxHashMap;
use social_graph::Graph;
use study_tables::{Column, Groupings, Headings, Key, Row, Rows, Split, Table, TableError};
use unicode_normalization::UnicodeNormalization;

use crate::{DiagnosisError, Evidence, LoggedRuns, Scale};

const RUN: Column = Column::required("run").or(&["run_id", "replicate", "trial"]);
const ROUND: Column = Column::required("round").or(&["step", "time_step", "iteration", "t"]);
const AGENT: Column = Column::required("agent").or(&["agent_id", "node", "member"]);
const OPINION: Column = Column::required("opinion");

/// Parts a name that several columns make, until it is shown.
const JOINT: &str = "\0";

/// With a run for every two rows, this many take about 3 GB.
const MAX_ROWS: usize = 10_000_000;

/// One opinion.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub run: usize,
    pub round: usize,
    pub agent: usize,
    line: usize,
    /// NaN where the log says that it is missing.
    pub opinion: f64,
}

/// Names, numbered in order of appearance.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, usize>,
    names: Vec<String>,
}

impl Names {
    fn of(&mut self, row: &Row, columns: &[usize]) -> Result<usize, TableError> {
        if let [only] = columns {
            return Ok(self.number(row.text(*only)?));
        }
        // A condition that does not apply to a run is often left empty.
        let parts: Vec<_> = columns.iter().map(|&column| row.optional_text(column).unwrap_or_default()).collect();
        Ok(self.number(&parts.join(JOINT)))
    }

    fn shown(self) -> Vec<String> {
        self.names.into_iter().map(|name| if name.contains(JOINT) { name.replace(JOINT, "/") } else { name }).collect()
    }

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
    /// The further columns, with a value for each run.
    pub(crate) groupings: Groupings,
    pub(crate) run_heading: String,
}

impl Log {
    /// Reads a log. An opinion that is repeated or off the scale is an error that names its line.
    ///
    /// One that is empty or marked as missing, as by `NA`, makes its run incomplete.
    pub fn read(table: &Table, scale: Scale) -> Result<Self, DiagnosisError> {
        Ok(Self::read_by(table, scale, &Headings::default(), &[])?.remove(0).1)
    }

    /// The same under the file's own headings, as one log for each combination of values in the columns `by`.
    ///
    /// Several headings for `run` or `agent` name it together. Several for `opinion` hold the rounds, from the start.
    pub fn read_by(
        table: &Table,
        scale: Scale,
        columns: &Headings,
        by: &[String],
    ) -> Result<Vec<(Key, Self)>, DiagnosisError> {
        columns.check(table, &[RUN, ROUND, AGENT, OPINION], &[RUN, AGENT, OPINION])?;
        let is_wide = columns.of(OPINION).len() > 1;
        if is_wide && !columns.of(ROUND).is_empty() {
            return Err(table.error("in --columns, several opinions are the rounds; leave out `round`").into());
        }
        let ours: &[Column] = if is_wide { &[RUN, AGENT, OPINION] } else { &[RUN, ROUND, AGENT, OPINION] };
        let advice = || reshaping_advice(table).filter(|_| columns.is_empty());
        let (rows, places) = columns.rows(table, ours).map_err(|error| advice().unwrap_or(error))?;
        let (of_run, of_agent, of_opinion) = (&places[0], &places[ours.len() - 2], &places[ours.len() - 1]);
        let run_heading = of_run.iter().filter_map(|&column| rows.heading(column)).collect::<Vec<_>>().join("+");
        let further = Groupings::of(&rows, if of_run.len() > 1 { of_run } else { &[] });
        let (mut split, mut distinct) = (Split::new(table, &rows, by)?, 0);
        let mut rows = rows.at_most(MAX_ROWS / of_opinion.len());
        while let Some(row) = rows.next_row()? {
            let new = || (Names::default(), Names::default(), Vec::new(), further.clone());
            let (runs, agents, entries, groupings) = split.part(&row, new)?;
            let (first, known) = (if is_wide { 0 } else { row.count(1)? }, runs.names.len());
            let (run, agent) = (runs.of(&row, of_run)?, agents.of(&row, of_agent)?);
            if run < known {
                groupings.confirm(&row, run)
            } else {
                groupings.push(&row, &mut distinct)?
            }
            for (later, &column) in of_opinion.iter().enumerate() {
                let place = |x| scale.place(x).map_err(|problem| row.error(format!("the opinion {x} {problem}")));
                let opinion = row.optional_number(column)?.map_or(Ok(f64::NAN), place)?;
                entries.push(Entry { run, round: first + later, agent, line: row.line(), opinion });
            }
        }
        let finish = |(key, (runs, agents, entries, groupings)): (Key, (Names, Names, _, _))| {
            let (runs, agents, run_heading) = (runs.shown(), agents.shown(), run_heading.clone());
            Ok((key, Self { entries, runs, agents, scale, groupings, run_heading }.sorted(table)?))
        };
        split.into_parts().into_iter().map(finish).collect()
    }

    fn sorted(mut self, table: &Table) -> Result<Self, DiagnosisError> {
        let key = |entry: &Entry| (entry.run, entry.round, entry.agent);
        self.entries.sort_by_key(key);
        if let Some([first, second]) = self.entries.array_windows().find(|[a, b]| key(a) == key(b)) {
            let problem = format!(
                "agent {:?} already has an opinion in round {} of run {:?}, on line {}; keep one, or give each run its \
                 own name, or name it by several columns, as in --columns run=topic+seed",
                self.agents[first.agent], first.round, self.runs[first.run], first.line
            );
            return Err(table.error_at(second.line, problem).into());
        }
        Ok(self)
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
        Ok(self.complete(network)?.evidence)
    }

    /// The same runs with their further columns and every round, for grouped tests and for fitting dynamics.
    pub fn complete<'a>(&'a self, network: Option<&'a Graph>) -> Result<LoggedRuns<'a>, DiagnosisError> {
        let (nodes, weights) = network.map(|network| self.nodes(network)).transpose()?.unzip();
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

        let (mut evidence, mut complete) = (Evidence::new(self.scale), Vec::new());
        for ((run, name), absence) in runs.into_iter().zip(self.runs.iter().cloned()).zip(absences) {
            let (first, last) = (run[0][0].round, run[run.len() - 1][0].round);
            let skipped = recorded.iter().zip(&run).find(|(due, round)| **due != round[0].round).map(|(due, _)| due);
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
            complete.push(run);
        }
        Ok(LoggedRuns { evidence, log: self, network: network.zip(nodes), runs: complete })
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

    /// Each agent's node and its stationary weight.
    fn nodes(&self, network: &Graph) -> Result<(Vec<usize>, Vec<f64>), DiagnosisError> {
        let by_node = stationary_weights(network)?;
        let mismatch = |problem: String| {
            DiagnosisError::Invalid(format!("{problem}; the log's agents must be the network's nodes"))
        };
        let node =
            |name: &String| network.find(name).ok_or_else(|| mismatch(format!("the network has no node {name:?}")));
        let places = self.agents.iter().map(node).collect::<Result<Vec<_>, _>>()?;
        let weights: Vec<_> = places.iter().map(|&node| by_node[node]).collect();
        let (agents, nodes) = (weights.len(), by_node.len());
        if agents != nodes {
            return Err(mismatch(format!("the log has {agents} agents, but the network has {nodes} nodes")));
        }
        Ok((places, weights))
    }
}

/// How to reshape a log that has a column for each agent or for each round.
fn reshaping_advice(table: &Table) -> Option<TableError> {
    let beside_run = |column| table.rows(&[RUN, column]).ok().filter(Rows::has_header);
    let (rows, kept, spread) = match [ROUND, AGENT, OPINION].map(beside_run) {
        [Some(rows), None, None] => (rows, "round", "agent"),
        [None, Some(rows), None] => (rows, "agent", "round"),
        _ => return None,
    };
    rows.others().nth(1)?;
    let shortcut = if spread == "round" { ". Or list the rounds, as in --columns opinion=before+after" } else { "" };
    Some(table.error(format!(
        "there are no columns \"{spread}\" and \"opinion\"; name them with --columns, or if this wide log has a column for each \
         {spread}, reshape it to one opinion a row, under run,round,agent,opinion. In pandas that is \
         melt(id_vars=[\"run\", \"{kept}\"], var_name=\"{spread}\", value_name=\"opinion\"), and in R pivot_longer{shortcut}"
    )))
}
