use study_tables::TableError;

use crate::{MAX_EDGES, MAX_NODES};

/// Why a network could not be built, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// A generator's description or parameters are wrong.
    #[error("{0}")]
    Generator(String),
    /// The network has no nodes.
    #[error("the network has no nodes")]
    Empty,
    /// The network is past [`MAX_NODES`] or [`MAX_EDGES`].
    #[error("the network is too large: the limits are {MAX_NODES} nodes and {MAX_EDGES} edges")]
    TooLarge,
    /// An edge names a node that does not exist.
    #[error("there is no node {node} in a network of {nodes} nodes, which are numbered from 0")]
    NoSuchNode {
        /// The node that was named.
        node: usize,
        /// How many there are.
        nodes: usize,
    },
    /// A weight is NaN or infinite.
    #[error("an edge's weight is {0}, which is not a finite number")]
    Weight(f64),
    /// One edge was given twice, with different weights.
    #[error(
        "the edge {from:?} to {to:?} has two weights, {first} and {second}; keep one, or read the network as directed \
         if they are its two directions. If they are times, say which column holds them, in a header such as \
         source,target,time"
    )]
    ConflictingWeights {
        /// The label of one end.
        from: String,
        /// The label of the other end.
        to: String,
        /// One weight.
        first: f64,
        /// The other weight.
        second: f64,
    },
    /// A file left its weights in doubt.
    #[error("{0}")]
    UnclearWeights(String),
    /// Labels or blocks were not given for exactly every node.
    #[error("{given} {what} were given for {nodes} nodes")]
    PerNode {
        /// What was given.
        what: &'static str,
        /// How many were given.
        given: usize,
        /// How many were needed.
        nodes: usize,
    },
    /// A block has no nodes.
    #[error("block {0} has no nodes; number the blocks from 0, without gaps")]
    EmptyBlock(u32),
    /// Two nodes were given the same name.
    #[error("two nodes are called {0:?}; every node needs a name of its own")]
    RepeatedLabel(String),
    /// A file could not be read.
    #[error(transparent)]
    Read(#[from] TableError),
}
