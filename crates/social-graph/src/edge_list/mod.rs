//! Edge lists.

mod declared;
mod headerless;

use std::io::{self, Write};

use study_tables::{Column, Field, MISSING_MARKS, Row, Table, TableError, TableWriter, fold};

use self::declared::{Declared, DirectionColumn};
use crate::source::check_size;
use crate::weights::{Doubts, WEIGHT_NAMES, is_incidental, weight_rank};
use crate::{Direction, Graph, GraphBuilder, GraphError};

const SOURCE: usize = 0;
const TARGET: usize = 1;
const WEIGHT: usize = 2;

const NAMED: [Column; 3] = [
    Column::required("source").or(&["from", "src", "source id", "source node", "from id", "from node id", "sender"]),
    Column::required("target").or(&[
        "to",
        "dst",
        "dest",
        "destination",
        "target id",
        "target node",
        "to id",
        "to node id",
        "receiver",
        "recipient",
    ]),
    Column::optional("weight").or(WEIGHT_NAMES),
];

/// Headings that could just as well be the names of nodes.
const NUMBERED: [Column; 3] = [
    Column::required("source").or(&["node1", "id1", "v1", "user1", "person1", "name1"]),
    Column::required("target").or(&["node2", "id2", "v2", "user2", "person2", "name2"]),
    Column::optional("weight").or(WEIGHT_NAMES),
];

/// What may have been meant to stand between two names, with the full-width forms.
const SEPARATORS: [char; 7] = [' ', '\t', ',', ';', '\u{3000}', '，', '；'];

const ADD_HEADER: &str = "add the header source,target or source,target,weight";

impl Graph {
    /// Writes `source,target` rows under a header, with `weight` if the network is weighted.
    ///
    /// A node with no edges gets a row with an empty target. Use [`Graph::write_graphml`] to keep direction, blocks and
    /// the order of nodes too.
    pub fn write_edge_list(&self, output: impl Write) -> io::Result<()> {
        let width = if self.has_any_weight() { 3 } else { 2 };
        let mut writer = TableWriter::new(output, &["source", "target", "weight"][..width])?;
        let mut has_edge = vec![false; self.node_count()];
        for edge in self.edges().chain(self.self_loops()) {
            (has_edge[edge.source], has_edge[edge.target]) = (true, true);
            writer
                .row(&[self.label(edge.source).into(), self.label(edge.target).into(), edge.weight.into()][..width])?;
        }
        for node in (0..self.node_count()).filter(|&node| !has_edge[node]) {
            writer.row(&[self.label(node).into(), Field::Empty, Field::Empty][..width])?;
        }
        writer.finish().map(drop)
    }
}

pub(crate) fn read(table: &Table, asked: Direction) -> Result<Graph, GraphError> {
    let sample = headerless::headerless_sample(table)?;
    let columns = if sample.is_empty() || headerless::has_numbered_nodes(&sample) { &NAMED } else { &NUMBERED };
    let mut rows = table.rows(columns)?.allow_further_cells();
    let by_position = !rows.has_header();
    let skips_first = by_position && headerless::opens_with_other_header(table, &sample)?;
    let declared = Declared::of(table);
    if skips_first {
        rows.next_row()?;
    } else if by_position && !declared.is_konect {
        headerless::check_default_header(table, &sample)?;
        headerless::check_matrix(table, &sample)?;
        headerless::check_times(table, &sample)?;
    }
    let direction_column = DirectionColumn::find(&rows);
    let others = rows.others().filter(|(_, heading)| !is_incidental(heading) && fold(heading) != "directed");
    let others: Vec<_> = others.map(|(column, heading)| (column, heading.to_owned())).collect();

    let (mut builder, mut doubts) = (GraphBuilder::new(Direction::Undirected), Doubts::default());
    let (mut width, mut edges, mut missing_targets) = (None, 0, 0);
    let node = |builder: &mut GraphBuilder, side: char, name: &str| {
        if declared.is_two_mode { builder.add_node(&format!("{side}{name}")) } else { builder.add_node(name) }
    };
    while let Some(row) = rows.next_row()? {
        let source = node(&mut builder, 'L', row.name(SOURCE)?);
        let (nodes, links) = builder.size();
        check_size(nodes, links).map_err(|problem| row.error(problem))?;
        let Some(target) = row.optional_name(TARGET) else {
            check_lone_node(&row, by_position && width.is_none())?;
            missing_targets += usize::from(row.optional_text(TARGET).is_some());
            continue;
        };
        let ends = [source, node(&mut builder, 'R', target)];
        let is_dictionary = by_position && row.cells().get(WEIGHT).is_some_and(|cell| cell.starts_with('{'));
        if by_position {
            let cells = if is_dictionary { 3 } else { row.cells().len() };
            headerless::check_width(&row, cells, &mut width, if declared.is_konect { 4 } else { 3 })?;
        }
        for (column, heading) in &others {
            let number = row.optional_text(*column).and_then(|cell| cell.replacen(',', ".", 1).parse().ok());
            number.into_iter().for_each(|number| doubts.note_unused(heading, number));
        }
        let weight = if is_dictionary { dictionary_weight(&row, &mut doubts)? } else { row.optional_number(WEIGHT)? };
        let stated = direction_column.as_ref().map(|column| column.read(&row)).transpose()?.flatten();
        let direction = stated.or(declared.direction).unwrap_or(asked);
        builder.link_as(direction, ends, doubts.weight(weight, ends, Some(row.line())))?;
        edges += 1;
    }
    let mut graph = doubts.attach(builder.build()?, table);
    graph.repairs.missing_targets = missing_targets;
    if edges == 0 && by_position {
        return Err(table.error(format!("no row has a target; if the network has no edges, {ADD_HEADER}")).into());
    } else if edges == 0 {
        graph.direction = declared.direction.unwrap_or(asked);
    }
    if by_position && !skips_first {
        headerless::check_first_edge(table, &sample, &graph)?;
        headerless::check_size_row(table, &sample, &graph, edges)?;
    }
    check_missing_values(table, &graph)?;
    check_rounded_names(table, &graph)?;
    Ok(graph)
}

fn is_number(cell: &str) -> bool {
    cell.parse().is_ok_and(f64::is_finite)
}

/// A row of one cell may be a title, a count of nodes, or an edge typed with the wrong separator.
fn check_lone_node(row: &Row, may_be_title: bool) -> Result<(), TableError> {
    match row.cells() {
        [cell, rest @ ..] if may_be_title && (rest.is_empty() || !is_number(cell)) => Err(row.error(format!(
            "{cell:?} could be a title or a node; start a title with \"# \", or {ADD_HEADER} above the nodes and edges"
        ))),
        [cell] if cell.contains(SEPARATORS) || !cell.contains(char::is_alphanumeric) => Err(row.error(format!(
            "{cell:?} lacks the separator that other rows use; for a node with no edges, end the row with it"
        ))),
        _ if row.optional_name(WEIGHT).is_some() => Err(row.error(match row.optional_text(TARGET) {
            Some(mark) => format!("there is a weight but no target; put {mark} in quotes if it is a name"),
            None => "there is a weight but no target".into(),
        })),
        _ => Ok(()),
    }
}

/// The weight in networkx's `{'weight': 0.5, 'colour': 'red'}`, which the separator may have cut into several cells.
fn dictionary_weight(row: &Row, doubts: &mut Doubts) -> Result<Option<f64>, TableError> {
    let dictionary = row.cells()[WEIGHT..].join(" ").replace('"', "'");
    let parts: Vec<_> = dictionary.split("':").collect();
    let mut weight = None;
    for [before, after] in parts.array_windows() {
        let name = before.rsplit('\'').next().unwrap_or_default();
        let value = after.trim_start().split([' ', ',', '}']).next().unwrap_or_default();
        // NumPy's numbers print as `np.float64(0.5)`.
        let number = value.rsplit('(').next().unwrap_or_default().trim_matches([')', '\'']);
        match (number.parse().ok().filter(|number: &f64| number.is_finite()), weight_rank(name) == Some(0)) {
            (Some(number), true) => weight = Some(number),
            (Some(number), false) => doubts.note_unused(name, number),
            (None, true) => return Err(row.error(format!("weight is {value:?}, which is not a finite number"))),
            (None, false) => {}
        }
    }
    Ok(weight)
}

/// Among numbered nodes, even `"NA"` in quotes is a missing value that would otherwise become a hub.
fn check_missing_values(table: &Table, graph: &Graph) -> Result<(), TableError> {
    let Some(missing) = MISSING_MARKS.iter().find(|label| graph.find(label).is_some()) else { return Ok(()) };
    let labels = (0..graph.node_count()).map(|node| graph.label(node));
    if labels.filter(|label| !MISSING_MARKS.contains(&&**label)).any(|label| !is_number(&label)) {
        return Ok(());
    }
    Err(table.error(format!("one node is {missing}, a missing value; leave the target empty for a node with no edges")))
}

/// A spreadsheet saves a long number as `1.23457E+11`, which merges nodes.
fn check_rounded_names(table: &Table, graph: &Graph) -> Result<(), TableError> {
    let mut labels = (0..graph.node_count()).map(|node| graph.label(node));
    match labels.find(|label| label.contains("E+") && is_number(label)) {
        Some(label) => Err(table.error(format!(
            "one node is {label}, a number that a spreadsheet may have rounded; save the nodes' columns as text"
        ))),
        None => Ok(()),
    }
}
