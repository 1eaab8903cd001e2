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

mod builder;
mod error;
mod generators;
mod graph;
mod labels;
mod metrics;
mod rewire;
mod spec;
mod topology;

pub use builder::GraphBuilder;
pub use error::GraphError;
pub use graph::{Direction, Edge, Graph, MAX_EDGES, MAX_NODES};
pub use metrics::{Components, Summary};
pub use topology::Topology;
