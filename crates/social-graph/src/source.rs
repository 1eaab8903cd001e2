use std::path::{Path, PathBuf};
use std::str::FromStr;

use study_stats::Seed;
use study_tables::Table;

use crate::{Direction, Graph, GraphError, Topology, edge_list, graphml};

/// How files of other formats begin, which could otherwise pass for edge lists.
const OTHER_FORMATS: [(&str, &str); 11] = [
    ("matrixmarket", "Matrix Market"),
    ("*vertices", "Pajek"),
    ("*network", "Pajek"),
    ("graph [", "GML"),
    ("creator \"", "GML"),
    ("digraph ", "DOT"),
    ("graph {", "DOT"),
    ("strict graph", "DOT"),
    ("strict digraph", "DOT"),
    ("/* created by", "DOT"),
    ("{\"", "JSON"),
];

/// Names, weights and the text itself make a file's network take several times the memory of a generator's.
const MAX_FILE_NODES: usize = 10_000_000;
const MAX_FILE_EDGES: usize = 50_000_000;

pub(crate) fn check_size(nodes: usize, edges: usize) -> Result<(), String> {
    if nodes <= MAX_FILE_NODES && edges <= MAX_FILE_EDGES {
        return Ok(());
    }
    Err(format!("the network is too large: a file's limits are {MAX_FILE_NODES} nodes and {MAX_FILE_EDGES} edges"))
}

impl Graph {
    /// Reads an edge list or GraphML, whichever the file holds.
    ///
    /// An edge list has a source, a target and optionally a weight on each row, under a header or not, as networkx,
    /// igraph, SNAP and spreadsheets write it. A row with only a source is a node that may have no edges. Node numbers
    /// are names like any other. `direction` applies unless the file states its own.
    pub fn read(path: impl AsRef<Path>, direction: Direction) -> Result<Self, GraphError> {
        Self::from_table(&Table::read(path)?, direction)
    }

    /// Like [`Graph::read`], for text in memory. Errors carry `name`.
    pub fn parse(name: &str, text: &str, direction: Direction) -> Result<Self, GraphError> {
        Self::from_table(&Table::from_text(name, text), direction)
    }

    /// Like [`Graph::read`], for a file that has been read, as by [`Table::from_bytes`].
    pub fn from_table(file: &Table, direction: Direction) -> Result<Self, GraphError> {
        let opening =
            file.text().trim_start().trim_start_matches(['%', ' ']).chars().take(20).collect::<String>().to_lowercase();
        if let Some((_, format)) = OTHER_FORMATS.iter().find(|(start, _)| opening.starts_with(start)) {
            return Err(file.error(format!("this looks like {format}; export it as GraphML or an edge list")).into());
        }
        let is_xml = ["<?xml", "<graphml", "<!", "<gexf"].iter().any(|start| opening.starts_with(start));
        let graph = if is_xml { graphml::read(file) } else { edge_list::read(file, direction) };
        graph.map_err(|error| match error {
            GraphError::Read(_) => error,
            _ => file.error(error.to_string()).into(),
        })
    }
}

/// A network as a user names it: the path of a file, or the description of a generator.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
pub enum GraphSource {
    /// An edge list or GraphML file.
    #[display("{}", _0.display())]
    File(PathBuf),
    /// A generator, such as `ws:n=30,degree=6,p=0.1`.
    Generated(Topology),
}

impl GraphSource {
    /// Reads the file in the given direction, or draws a network with the given seed.
    pub fn load(&self, direction: Direction, seed: Seed) -> Result<Graph, GraphError> {
        match self {
            Self::File(path) => Graph::read(path, direction),
            Self::Generated(topology) => Ok(topology.generate(seed)),
        }
    }
}

impl FromStr for GraphSource {
    type Err = GraphError;

    /// Text that starts with a word and a colon is a generator. One letter is a Windows drive.
    fn from_str(text: &str) -> Result<Self, GraphError> {
        let is_word = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphabetic() || "-_ ".contains(c));
        match text.split_once(':') {
            Some((word, _)) if is_word(word) => text.parse().map(Self::Generated),
            _ => Ok(Self::File(text.into())),
        }
    }
}

serde_plain::derive_serialize_from_display!(GraphSource);
serde_plain::derive_deserialize_from_fromstr!(GraphSource, "a string");
