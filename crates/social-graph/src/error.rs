use study_tables::TableError;

use crate::{MAX_EDGES, MAX_NODES};

/// Why a network could not be built, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum GraphError {
    #[error("{0}")]
    Generator(String),
    #[error("the network has no nodes")]
    Empty,
    #[error("the network is too large: the limits are {MAX_NODES} nodes and {MAX_EDGES} edges")]
    TooLarge,
    #[error("there is no node {node} in a network of {nodes} nodes, which are numbered from 0")]
    NoSuchNode { node: usize, nodes: usize },
    #[error("an edge's weight is {0}, which is not a finite number")]
    Weight(f64),
    #[error(
        "the edge {from:?} to {to:?} has two weights, {first} and {second}; keep one, or read the network as directed \
         if they are its two directions. If they are times, say which column holds them, in a header such as \
         source,target,time"
    )]
    ConflictingWeights { from: String, to: String, first: f64, second: f64 },
    /// A file left its weights in doubt.
    #[error("{0}")]
    UnclearWeights(String),
    #[error("{given} {what} were given for {nodes} nodes")]
    PerNode { what: &'static str, given: usize, nodes: usize },
    #[error("block {0} has no nodes; number the blocks from 0, without gaps")]
    EmptyBlock(u32),
    #[error("two nodes are called {0:?}; every node needs a name of its own")]
    RepeatedLabel(String),
    #[error(transparent)]
    Read(#[from] TableError),
}
