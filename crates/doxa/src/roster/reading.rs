//! Reads a roster against its network and the study's models.

use std::path::Path;
use std::sync::Arc;

use coupling_gain::Persona;
use social_graph::{Direction, Graph, GraphBuilder, GraphSource, Topology};
use study_tables::{Column, Rows, Table, fold};

use super::attribute::{Interner, MISSING};
use super::members::{NUMERIC, Roster, flag, missing};
use super::personas::classify;
use crate::caution::InputCaution;
use crate::{Context, Network, Result};

const NODE: Column = Column::required("node").or(&["agent", "id", "name"]);
const NAMED: [&str; 4] = ["persona", "model", "start", "committed"];

impl Context {
    /// Reads a roster with one row for each node of `graph`.
    ///
    /// Members whose rows name no persona have `persona`, which may be a template over the roster's columns.
    pub fn roster(&mut self, path: impl AsRef<Path>, graph: &Graph, persona: &Persona) -> Result<Roster> {
        let mut roster = read(&self.input(path)?, graph)?;
        let committed = roster.parsed("committed", |_, text| flag(text))?;
        roster.committed = committed.into_iter().map(Option::unwrap_or_default).collect();
        self.check_models(&roster)?;
        (roster.classes, roster.class_of, roster.overrides_persona) = classify(&roster, graph, persona)?;
        Ok(roster)
    }

    /// The same for an experiment that asks no model, with a caution if the roster names personas or models.
    pub fn roster_without_models(&mut self, path: impl AsRef<Path>, graph: &Graph) -> Result<Roster> {
        let labels = self.labels.take();
        let roster = self.roster(path, graph, &Persona::default());
        self.labels = labels;
        let roster = roster?;
        for column in ["persona", "model"].into_iter().filter(|column| roster.has(column)) {
            self.caution(InputCaution::UnusedColumn {
                file: roster.file.clone(),
                column,
                because: "no model is asked",
            });
        }
        Ok(roster)
    }

    /// The network in which all of a roster's members hear each other. It is refused if they are over `most`.
    pub fn complete_network(&mut self, roster: impl AsRef<Path>, most: usize) -> Result<Network> {
        let (table, mut builder) = (self.input(roster)?, GraphBuilder::new(Direction::Undirected));
        let (mut rows, mut names) = (rows(&table)?, Vec::<String>::new());
        while let Some(row) = rows.next_row()? {
            // A repeated row is refused when the roster itself is read.
            if builder.add_node(row.name(0)?) == names.len() {
                names.push(row.name(0)?.into());
            }
            if names.len() > most {
                let problem = format!("at most {most} members can all hear each other; give their network in `graph`");
                return Err(row.error(problem).into());
            }
        }
        for (at, name) in names.iter().enumerate() {
            names[..at].iter().try_for_each(|other| builder.add_edge(other, name, 1.0))?;
        }
        let source = GraphSource::Generated(Topology::complete(names.len())?);
        Ok(Network { source, graph: Arc::new(builder.build()?) })
    }

    fn check_models(&mut self, roster: &Roster) -> Result<()> {
        let Some(models) = roster.column("model") else { return Ok(()) };
        if let Some(node) = roster.first_in_file(|node| models.of[node] == MISSING) {
            return Err(roster.error(node, missing("model")));
        }
        let Some(labels) = self.labels.clone() else { return Ok(()) };
        let is_known = |_, text: &str| {
            let expected = || format!("the `label` of a `[[model]]`: {}", labels.join(", "));
            labels.iter().any(|label| label == text).then_some(()).ok_or_else(expected)
        };
        roster.parsed("model", is_known)?;
        for model in labels.into_iter().filter(|label| !roster.models().contains(&label.as_str())) {
            self.caution(InputCaution::UnusedModel { file: roster.file.clone(), model });
        }
        Ok(())
    }
}

fn rows(table: &Table) -> Result<Rows<'_>> {
    let rows = table.rows(&Vec::from_iter([NODE].into_iter().chain(NAMED.map(Column::optional))))?;
    if !rows.has_header() {
        return Err(table.error("a roster needs a header, with the column `node`").into());
    }
    Ok(rows)
}

/// The columns, before any is interpreted.
fn read(table: &Table, graph: &Graph) -> Result<Roster> {
    let (mut rows, nodes) = (rows(table)?, graph.node_count());
    let named = (1..).zip(NAMED).filter(|&(at, _)| rows.has(at));
    let mut columns: Vec<(usize, Option<usize>, Interner)> = Vec::new();
    // A column with no heading holds the row numbers that R and pandas write.
    for (at, heading) in named.chain(rows.others().filter(|(_, heading)| !heading.is_empty())) {
        if columns.iter().any(|(.., other)| fold(&other.groups.by) == fold(heading)) {
            return Err(table.error(format!("the column {heading:?} appears twice; remove or rename one")).into());
        }
        columns.push((at, NUMERIC.iter().position(|name| *name == fold(heading)), Interner::new(heading, nodes)));
    }
    let (mut lines, mut order, mut last) = (vec![0; nodes], Vec::with_capacity(nodes), 0);
    let mut numbers = NUMERIC.map(|_| Ok(Vec::new()));
    while let Some(row) = rows.next_row()? {
        let name = row.text(0)?;
        let node = graph.find(name).ok_or_else(|| {
            row.error(format!(
                "the network has no node {name:?}, but has nodes such as {:?}; correct the name, or list it in the \
                 network file on a line of its own if it has no ties",
                graph.label(0)
            ))
        })?;
        last = row.line();
        if let first @ 1.. = std::mem::replace(&mut lines[node], last as u32) {
            return Err(row.error(format!("node {name:?} already has a row, on line {first}; keep one")).into());
        }
        order.push(node as u32);
        for (at, numeric, column) in &mut columns {
            let is_new = row.optional_name(*at).is_some_and(|value| column.set(node, value));
            if let Some(found) = numeric.filter(|_| is_new).map(|numeric| &mut numbers[numeric])
                && let Ok(so_far) = found
            {
                match row.number(*at) {
                    Ok(number) => so_far.push(number),
                    Err(error) => *found = Err(error.to_string()),
                }
            }
        }
    }
    let mut absent = (0..nodes).filter(|&node| lines[node] == 0);
    if let Some(node) = absent.next() {
        let (name, count) = (graph.label(node), 1 + absent.count());
        let problem = format!("the roster ends with no row for node {name:?} ({count} of {nodes} lack one); add each");
        return Err(table.error_at(last, problem).into());
    }
    let columns = columns.into_iter().map(|(.., column)| column.groups).collect();
    let (committed, classes, class_of, overrides_persona) = Default::default();
    let file = table.name().into();
    Ok(Roster { file, lines, columns, order, numbers, committed, classes, class_of, overrides_persona })
}
