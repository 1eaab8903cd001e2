//! Social network generators, files and metrics.
//!
//! ```
//! use social_graph::Topology;
//! use study_stats::Seed;
//!
//! let lattice = "ws:n=30,degree=6,p=0".parse::<Topology>()?.generate(Seed::new(1));
//! assert_eq!(lattice.edge_count(), 90);
//! assert!((lattice.clustering() - 0.6).abs() < 1e-12);
//!
//! // The same degrees without the triangles.
//! let control = lattice.rewired(Seed::new(2));
//! assert!(control.clustering() < 0.3);
//! # Ok::<(), social_graph::GraphError>(())
//! ```
//!
//! [`Graph::read`] reads edge lists and GraphML, [`GraphBuilder`] builds a network from names, and
//! [`Graph::from_petgraph`] takes any petgraph graph.

mod builder;
mod edge_list;
mod error;
mod generators;
mod graph;
mod graphml;
mod interop;
mod labels;
mod metrics;
mod rewire;
mod source;
mod spec;
mod topology;
mod weights;

pub use builder::GraphBuilder;
pub use error::GraphError;
pub use graph::{Direction, Edge, Graph, MAX_EDGES, MAX_NODES, Repairs};
pub use metrics::{Components, Summary};
pub use source::GraphSource;
pub use topology::Topology;
