use std::path::{Path, PathBuf};
use std::sync::Arc;

use social_graph::{Direction, Graph, GraphSource};
use study_stats::Seed;
use study_tables::Table;

use crate::caution::InputCaution;
use crate::inputs::Inputs;
use crate::{Caution, Error, Result};

/// What a study gives each of its experiments to check.
#[derive(Default)]
pub struct Context {
    pub(crate) seed: Seed,
    pub(crate) inputs: Inputs,
    /// Whether an absolute path stops the check, so that the study can shorten it in the settings and check again.
    pub(crate) shortens_paths: bool,
    /// The absolute path that did, and its short name.
    pub(crate) to_shorten: Option<[PathBuf; 2]>,
    /// The labels that a roster's `model` may have. In a planted run that names no model, any will do.
    pub(crate) labels: Option<Vec<String>>,
    pub(crate) cautions: Vec<Caution>,
}

/// The network that the keys `graph` and `directed` name.
#[derive(Clone, Debug)]
pub struct Network {
    /// The file or the generator.
    pub source: GraphSource,
    /// The file's network, or one draw from the generator.
    pub graph: Arc<Graph>,
}

impl Context {
    /// A context whose paths are relative to the working directory.
    pub fn new(seed: Seed) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The run's seed. Every experiment gets the same one, and derives its own named children.
    pub fn seed(&self) -> Seed {
        self.seed
    }

    /// Reads a file or a pipe that the settings name. `-` is standard input.
    ///
    /// Read every input through here: it makes paths relative to the study file, and gets the file copied into the
    /// result folder.
    pub fn input(&mut self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        if let Some(name) = self.shortens_paths.then(|| self.inputs.shorten(path)).flatten() {
            self.to_shorten = Some([path.to_owned(), name]);
            return Err(Error::invalid(format!(
                "{} is an absolute path that no setting holds; make it relative",
                path.display()
            )));
        }
        self.inputs.read(path)
    }

    /// Adds a caution about the settings or inputs to the experiment's outcome.
    pub fn caution(&mut self, caution: impl Into<Caution>) {
        let caution = caution.into();
        if !self.cautions.contains(&caution) {
            self.cautions.push(caution);
        }
    }

    /// Reads the file or draws a network of peers, and cautions where it may differ from what the file meant.
    pub fn network(&mut self, source: &GraphSource, directed: bool) -> Result<Network> {
        let network = self.any_network(source, directed)?;
        if let count @ 1.. = network.graph.repairs().self_loops {
            self.caution(InputCaution::SelfLoops { file: source.to_string(), count });
        }
        Ok(network)
    }

    /// The same as a matrix of influence, whose weights count, each node's on itself included.
    pub fn weighted_network(&mut self, source: &GraphSource, directed: bool) -> Result<Network> {
        let network = self.any_network(source, directed)?;
        network.graph.check_weights()?;
        Ok(network)
    }

    fn any_network(&mut self, source: &GraphSource, directed: bool) -> Result<Network> {
        let graph = match source {
            GraphSource::File(path) => {
                let (file, direction) =
                    (self.input(path)?, if directed { Direction::Directed } else { Direction::Undirected });
                Graph::from_table(&file, direction)?
            }
            GraphSource::Generated(topology) if directed => {
                return Err(Error::invalid(format!("{topology} makes undirected networks; leave out `directed`")));
            }
            GraphSource::Generated(topology) => topology.generate(self.seed.child("network")),
        };
        if directed && !graph.is_directed() {
            return Err(Error::invalid(format!("{source} says that its edges are undirected; leave out `directed`")));
        }
        let file = || source.to_string();
        if let count @ 1.. = graph.repairs().missing_targets {
            self.caution(InputCaution::MissingTargets { file: file(), count });
        }
        if let Some(nodes) = graph.lookalikes() {
            self.caution(InputCaution::Lookalikes { file: file(), nodes: nodes.map(|node| graph.label(node).into()) });
        }
        Ok(Network { source: source.clone(), graph: Arc::new(graph) })
    }
}
