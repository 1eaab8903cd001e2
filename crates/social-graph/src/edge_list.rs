//! Edge lists. Any word can be a node's name, so most of the care here goes to telling a header from an edge.

use std::io::{self, Write};

use study_tables::{Column, Field, Row, Table, TableError, TableWriter};

use crate::{Direction, Graph, GraphBuilder, GraphError};

const SOURCE: usize = 0;
const TARGET: usize = 1;
const WEIGHT: usize = 2;

const WEIGHT_HEADINGS: &[&str] = &["weight", "weights", "edge weight", "w", "strength", "value", "sign"];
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
    Column::optional("weight").or(WEIGHT_HEADINGS),
];

/// Headings that could just as well be the names of nodes.
const NUMBERED: [Column; 3] = [
    Column::required("source").or(&["node1", "id1", "v1", "user1", "person1", "name1"]),
    Column::required("target").or(&["node2", "id2", "v2", "user2", "person2", "name2"]),
    Column::optional("weight").or(WEIGHT_HEADINGS),
];
const NUMBERED_STEMS: [&str; 6] = ["node", "id", "v", "user", "person", "name"];

/// How many rows are compared with the first.
const SAMPLE_ROWS: usize = 1000;

/// What R, pandas, databases and people write for a missing value.
const MISSING: [&str; 12] = ["NA", "NaN", "nan", "N/A", "n/a", "<NA>", "null", "NULL", "None", "-", "?", "."];

/// What may have been meant to stand between two names, with the full-width forms.
const SEPARATORS: [char; 7] = [' ', '\t', ',', ';', '\u{3000}', '，', '；'];

const ADD_HEADER: &str = "add the header source,target or source,target,weight";

impl Graph {
    /// Writes `source,target` rows under a header, with `weight` if the network is weighted.
    ///
    /// A node with no edges gets a row with an empty target. Use [`Graph::write_graphml`] to keep direction, blocks and
    /// the order of nodes too.
    pub fn write_edge_list(&self, output: impl Write) -> io::Result<()> {
        let width = if self.is_weighted() { 3 } else { 2 };
        let mut writer = TableWriter::new(output, &["source", "target", "weight"][..width])?;
        let mut has_edge = vec![false; self.node_count()];
        for edge in self.edges() {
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

pub(crate) fn read(table: &Table, direction: Direction) -> Result<Graph, GraphError> {
    let sample = headerless_sample(table)?;
    let columns = if sample.is_empty() || has_numbered_nodes(&sample) { &NAMED } else { &NUMBERED };
    let mut rows = table.rows(columns)?.allow_further_cells();
    let by_position = !rows.has_header();
    let skips_first = by_position && opens_with_other_header(table, &sample)?;
    if skips_first {
        rows.next_row()?;
    }
    // KONECT's files, which open with such a comment, have a time after the weight.
    let max_width = if table.text().starts_with('%') { 4 } else { 3 };
    let mut builder = GraphBuilder::new(direction);
    let mut width = None;
    while let Some(row) = rows.next_row()? {
        let source = row.text(SOURCE)?;
        let Some(target) = row.optional_text(TARGET) else {
            check_lone_node(&row, by_position && width.is_none())?;
            builder.add_node(source);
            continue;
        };
        let is_dictionary = by_position && row.cells().get(WEIGHT).is_some_and(|cell| cell.starts_with('{'));
        if by_position {
            check_width(&row, if is_dictionary { 3 } else { row.cells().len() }, &mut width, max_width)?;
        }
        let weight = if is_dictionary { dictionary_weight(&row)? } else { row.optional_number(WEIGHT)? };
        let weight = builder.weight_or_one(weight);
        builder.add_edge(source, target, weight)?;
    }
    let graph = builder.build()?;
    if by_position && !skips_first {
        check_first_edge(table, &sample, &graph)?;
    }
    check_missing_values(table, &graph)?;
    check_rounded_names(table, &graph)?;
    Ok(graph)
}

struct SampleRow {
    line: usize,
    cells: Vec<String>,
}

impl SampleRow {
    fn ends(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().take(2)
    }
}

/// The first rows of a table, or none if its header is beyond doubt.
fn headerless_sample(table: &Table) -> Result<Vec<SampleRow>, TableError> {
    let mut rows = table.rows(&NAMED)?.allow_further_cells();
    let mut sample = Vec::new();
    while !rows.has_header() && sample.len() < SAMPLE_ROWS {
        let Some(row) = rows.next_row()? else { break };
        sample.push(SampleRow { line: row.line(), cells: row.cells().iter().map(|cell| cell.to_string()).collect() });
    }
    Ok(sample)
}

/// Whether names such as `node1` recur down the rows, and so are nodes.
fn has_numbered_nodes(sample: &[SampleRow]) -> bool {
    fn stem(cell: &str) -> Option<&str> {
        let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
        let word = stem.trim_end_matches(['_', '-', '.', ' ']);
        (stem != cell && NUMBERED_STEMS.iter().any(|known| known.eq_ignore_ascii_case(word))).then_some(stem)
    }
    let first = sample.iter().flat_map(|row| &row.cells).find_map(|cell| stem(cell));
    first.is_some() && sample.iter().filter(|row| row.cells.iter().any(|cell| stem(cell) == first)).count() > 1
}

fn is_number(cell: &str) -> bool {
    cell.parse().is_ok_and(f64::is_finite)
}

/// Whether the first row is a header that we do not know: words above numbered nodes.
fn opens_with_other_header(table: &Table, sample: &[SampleRow]) -> Result<bool, TableError> {
    let [first, rest @ ..] = sample else { return Ok(false) };
    let numbered = |row: &SampleRow| row.ends().all(|cell| cell.is_empty() || is_number(cell));
    let words = first.cells.len() >= 2 && !first.cells.iter().any(|cell| is_number(cell) || cell.starts_with('{'));
    if !words || rest.is_empty() || !rest.iter().all(numbered) {
        return Ok(false);
    }
    let is_weight = |heading: &str| WEIGHT_HEADINGS.iter().any(|known| known.eq_ignore_ascii_case(heading));
    match first.cells.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [source, target] | [source, target, ""] if !source.is_empty() && !target.is_empty() => Ok(true),
        [source, _, weight] if !source.is_empty() && is_weight(weight) => Ok(true),
        _ => Err(table.error_at(first.line, "it is unclear which columns hold the edges; name them source and target")),
    }
}

/// Two words that appear in no other edge are more likely an unknown header, but could be a pair of hermits.
fn check_first_edge(table: &Table, sample: &[SampleRow], graph: &Graph) -> Result<(), TableError> {
    let Some(SampleRow { line, cells }) = sample.first() else { return Ok(()) };
    let [source, target, ..] = &cells[..] else { return Ok(()) };
    // Among names of a letter or two, only the usual u,v stands out.
    let words = sample.iter().flat_map(SampleRow::ends).any(|name| name.len() > 2) || cells[..2] == ["u", "v"];
    if !words || cells.iter().any(|cell| is_number(cell)) || graph.edge_count() < 3 {
        return Ok(());
    }
    let recurs = sample[1..].iter().flat_map(SampleRow::ends).any(|name| name == source || name == target);
    if recurs || graph.components().sizes[0] > 2 {
        return Ok(());
    }
    let problem = format!(
        "{source:?} and {target:?} appear nowhere else, so this row could be a header or an edge; \
         replace it with source,target, or put that header above it"
    );
    Err(table.error_at(*line, problem))
}

/// A row of one cell may be a title, a count of nodes, or an edge typed with the wrong separator.
fn check_lone_node(row: &Row, may_be_title: bool) -> Result<(), TableError> {
    match row.cells() {
        [cell, rest @ ..] if may_be_title && (rest.is_empty() || !is_number(cell)) => Err(row.error(format!(
            "{cell:?} could be a title or a node; start a title with #, or {ADD_HEADER} above the nodes and edges"
        ))),
        [cell] if cell.contains(SEPARATORS) || !cell.contains(char::is_alphanumeric) => Err(row.error(format!(
            "{cell:?} lacks the separator that other rows use; for a node with no edges, end the row with it"
        ))),
        _ if row.optional_text(WEIGHT).is_some() => Err(row.error("there is a weight but no target")),
        _ => Ok(()),
    }
}

/// Rows of varying or great length are an adjacency list or matrix, or names that were split at their spaces.
fn check_width(row: &Row, cells: usize, expected: &mut Option<usize>, most: usize) -> Result<(), TableError> {
    let filled = row.cells()[..cells].iter().filter(|cell| !cell.is_empty()).count();
    let first = *expected.get_or_insert(cells);
    if filled <= most && (cells == first || filled == first) {
        return Ok(());
    }
    Err(row.error(format!(
        "there are {cells} cells where {} were expected; give one edge a row, put quotes around names that contain \
         the separator, and {ADD_HEADER} if there are other columns",
        first.min(most)
    )))
}

/// The weight in networkx's `{'weight': 0.5, 'colour': 'red'}`, which the separator may have cut into several cells.
fn dictionary_weight(row: &Row) -> Result<Option<f64>, TableError> {
    let dictionary = row.cells()[WEIGHT..].join(" ");
    let Some((_, rest)) = dictionary.split_once("'weight':") else { return Ok(None) };
    let value = rest.trim_start().split([' ', ',', '}']).next().unwrap_or_default();
    // NumPy's numbers print as `np.float64(0.5)`.
    let number = value.rsplit('(').next().unwrap_or_default().trim_matches([')', '\'']);
    let weight = number.parse().ok().filter(|weight: &f64| weight.is_finite());
    weight.map(Some).ok_or_else(|| row.error(format!("weight is {value:?}, which is not a finite number")))
}

/// Among numbered nodes, `NA` is a missing value that would otherwise become a hub.
fn check_missing_values(table: &Table, graph: &Graph) -> Result<(), TableError> {
    let Some(missing) = MISSING.iter().find(|label| graph.find(label).is_some()) else { return Ok(()) };
    let mut named = (0..graph.node_count()).map(|node| graph.label(node)).filter(|label| !MISSING.contains(&&**label));
    if named.any(|label| !is_number(&label)) {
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
