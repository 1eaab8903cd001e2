//! Edge lists without a known header. Any word can be a node's name, so the care goes to telling a header from an edge.

use rustc_hash::FxHashSet;
use study_tables::{Row, Table, TableError};

use super::{ADD_HEADER, NAMED, is_number};
use crate::{Graph, weights::weight_rank};

/// How many rows are compared with the first.
const SAMPLE_ROWS: usize = 1000;
const UNCLEAR: &str = "it is unclear which columns hold the edges; name them source and target";
const NUMBERED_STEMS: [&str; 6] = ["node", "id", "v", "user", "person", "name"];

pub(super) struct SampleRow {
    line: usize,
    cells: Vec<String>,
}

impl SampleRow {
    fn ends(&self) -> impl Iterator<Item = &String> {
        self.cells.iter().take(2)
    }
}

/// The first rows of a table, or none if its header is beyond doubt.
pub(super) fn headerless_sample(table: &Table) -> Result<Vec<SampleRow>, TableError> {
    let mut rows = table.rows(&NAMED)?.allow_further_cells();
    let mut sample = Vec::new();
    while !rows.has_header() && sample.len() < SAMPLE_ROWS {
        let Some(row) = rows.next_row()? else { break };
        sample.push(SampleRow { line: row.line(), cells: row.cells().iter().map(|cell| cell.to_string()).collect() });
    }
    Ok(sample)
}

/// Whether names such as `node1` recur down the rows, and so are nodes.
pub(super) fn has_numbered_nodes(sample: &[SampleRow]) -> bool {
    fn stem(cell: &str) -> Option<&str> {
        let stem = cell.trim_end_matches(|c: char| c.is_ascii_digit());
        let word = stem.trim_end_matches(['_', '-', '.', ' ']);
        (stem != cell && NUMBERED_STEMS.iter().any(|known| known.eq_ignore_ascii_case(word))).then_some(stem)
    }
    let first = sample.iter().flat_map(|row| &row.cells).find_map(|cell| stem(cell));
    first.is_some() && sample.iter().filter(|row| row.cells.iter().any(|cell| stem(cell) == first)).count() > 1
}

/// Whether the first row is a header that we do not know: words above numbered nodes.
pub(super) fn opens_with_other_header(table: &Table, sample: &[SampleRow]) -> Result<bool, TableError> {
    let [first, rest @ ..] = sample else { return Ok(false) };
    let numbered = |row: &SampleRow| row.ends().all(|cell| cell.is_empty() || is_number(cell));
    let words = first.cells.len() >= 2 && !first.cells.iter().any(|cell| is_number(cell) || cell.starts_with('{'));
    if !words || rest.is_empty() || !rest.iter().all(numbered) {
        return Ok(false);
    }
    let is_wider = |row: &SampleRow| row.cells.iter().skip(first.cells.len()).any(|cell| !cell.is_empty());
    match first.cells.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        // R puts a label before each row, and none above them.
        _ if rest.iter().all(is_wider) => Err(table.error_at(first.line, UNCLEAR)),
        [source, target] | [source, target, ""] if !source.is_empty() && !target.is_empty() => Ok(true),
        [source, _, weight] if !source.is_empty() && weight_rank(weight).is_some() => Ok(true),
        _ => Err(table.error_at(first.line, UNCLEAR)),
    }
}

/// Two words that appear in no other edge are more likely an unknown header, but could be a pair of hermits.
pub(super) fn check_first_edge(table: &Table, sample: &[SampleRow], graph: &Graph) -> Result<(), TableError> {
    let Some(SampleRow { line, cells }) = sample.first() else { return Ok(()) };
    let [source, target, ..] = &cells[..] else { return Ok(()) };
    // Among names of a letter or two, only the usual headings stand out.
    let is_usual = [["u", "v"], ["i", "j"], ["x", "y"], ["s", "t"]].iter().any(|usual| cells[..2] == *usual);
    let words = sample.iter().flat_map(SampleRow::ends).any(|name| name.len() > 2) || is_usual;
    if !words || cells.iter().any(|cell| is_number(cell)) || graph.edge_count() < 2 {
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

/// Rows of varying or great length are an adjacency list or matrix, or names that were split at their spaces.
pub(super) fn check_width(
    row: &Row,
    cells: usize,
    expected: &mut Option<usize>,
    most: usize,
) -> Result<(), TableError> {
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

/// A column of times would pass for weights if it is third, and for nodes if it is first.
pub(super) fn check_times(table: &Table, sample: &[SampleRow]) -> Result<(), TableError> {
    let column = |at: usize| sample.iter().map(|row| row.cells.get(at)?.parse().ok()).collect::<Option<Vec<f64>>>();
    let (Some(first), Some(third)) = (sample.first(), column(2)) else { return Ok(()) };
    let is_clock = |values: &[f64]| values.iter().all(|value| *value >= 1e8);
    let is_calendar = [1900.0..2100.0, 19e6..21e6]
        .iter()
        .any(|dates| third.iter().all(|date| date.fract() == 0.0 && dates.contains(date)));
    let opens_with_time = column(0).zip(column(1)).is_some_and(|(times, second)| {
        let distinct = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<FxHashSet<_>>();
        let [a, b, c] = [&times, &second, &third].map(|values| distinct(values));
        let are_nodes = 2 * c.len() >= b.len()
            && 3 * c.intersection(&b).count() >= c.len()
            && second.iter().zip(&third).all(|(source, target)| source != target);
        let are_times = a.len() > 1 && 2 * a.iter().filter(|at| b.contains(at) || c.contains(at)).count() < a.len();
        (times.is_sorted() && are_times && are_nodes) || (is_clock(&times) && second.iter().all(|node| *node < 1e8))
    });
    let (which, header) = match (opens_with_time, is_clock(&third) || is_calendar) {
        (true, _) => ("first", "time,source,target"),
        (_, true) => ("third", "source,target,time"),
        _ => return Ok(()),
    };
    let problem = format!(
        "the {which} column looks like times; add the header {header} if it is, and source,target,weight if it is not"
    );
    Err(table.error_at(first.line, problem))
}

/// Matrix Market's first row, after a banner that may be lost, counts the nodes twice and then the other rows.
pub(super) fn check_size_row(
    table: &Table,
    sample: &[SampleRow],
    graph: &Graph,
    rows: usize,
) -> Result<(), TableError> {
    let Some(SampleRow { line, cells }) = sample.first() else { return Ok(()) };
    match cells.iter().map(|cell| cell.parse().ok()).collect::<Vec<Option<usize>>>()[..] {
        [Some(height), Some(width), Some(entries)]
            if height == width && height >= graph.node_count() && entries + 1 == rows =>
        {
            let problem = format!("this looks like the size of a Matrix Market file; remove it, or {ADD_HEADER}");
            Err(table.error_at(*line, problem))
        }
        _ => Ok(()),
    }
}

/// A small matrix of shares has as many columns as an edge list.
pub(super) fn check_matrix(table: &Table, sample: &[SampleRow]) -> Result<(), TableError> {
    let is_share = |cell: &String| cell.parse::<f64>().is_ok_and(|share| share.abs() < 1.0 && share != 0.0);
    if sample.iter().all(|row| row.cells.len() == sample.len()) && sample.iter().flat_map(SampleRow::ends).any(is_share)
    {
        return Err(table.error("this looks like a matrix of weights; give one edge a row, under source,target,weight"));
    }
    Ok(())
}

/// Pandas heads unnamed columns 0, 1 and so on, which passes for an edge if no other row has a node 0.
pub(super) fn check_default_header(table: &Table, sample: &[SampleRow]) -> Result<(), TableError> {
    let [first, rest @ ..] = sample else { return Ok(()) };
    let counts_up = first.cells.len() > 1 && first.cells.iter().enumerate().all(|(at, cell)| *cell == at.to_string());
    if !counts_up || rest.is_empty() || rest.iter().flat_map(SampleRow::ends).any(|name| name == "0") {
        return Ok(());
    }
    // Between spaces or tabs it is how graph libraries open a path.
    let as_pandas_writes = table.text().trim_start().starts_with("0,1") || table.text().trim_start().starts_with("0;1");
    if !as_pandas_writes && rest.iter().flat_map(SampleRow::ends).any(|name| is_number(name)) {
        return Ok(());
    }
    let problem = "this row is ambiguous: it could be an edge, or pandas' default header; replace it with \
                   source,target (and weight, if there is one), or put that header above it";
    Err(table.error_at(first.line, problem))
}
