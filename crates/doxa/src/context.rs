use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use social_graph::{Direction, Graph, GraphSource, Repairs};
use study_stats::Seed;
use study_tables::Table;

use crate::caution::InputCaution;
use crate::{Caution, Error, Result};

/// What a study gives each of its experiments to check.
#[derive(Default)]
pub struct Context {
    pub(crate) seed: Seed,
    /// The folder that paths are relative to.
    pub(crate) base: PathBuf,
    /// Where a result folder keeps its copy of each input.
    pub(crate) copies: BTreeMap<PathBuf, PathBuf>,
    /// Each input as the settings name it, with its contents when it was read.
    pub(crate) inputs: BTreeMap<PathBuf, Vec<u8>>,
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

    /// Reads a file that the settings name.
    ///
    /// Read every input through here: it makes paths relative to the study file, and gets the file copied into the
    /// result folder.
    pub fn input(&mut self, path: impl AsRef<Path>) -> Result<Table> {
        let path = path.as_ref();
        let actual = self.base.join(self.copies.get(path).map_or(path, PathBuf::as_path));
        let table = Table::read(&actual)?;
        if actual.is_file() {
            self.inputs.insert(path.to_owned(), std::fs::read(&actual).map_err(Error::file("read", &actual))?);
        }
        Ok(table)
    }

    /// Adds a caution about the settings or inputs to the experiment's outcome.
    pub fn caution(&mut self, caution: impl Into<Caution>) {
        let caution = caution.into();
        if !self.cautions.contains(&caution) {
            self.cautions.push(caution);
        }
    }

    /// Reads the file or draws the network, and cautions where it may differ from what the file meant.
    pub fn network(&mut self, source: &GraphSource, directed: bool) -> Result<Network> {
        let graph = match source {
            GraphSource::File(path) => {
                let (file, direction) =
                    (self.input(path)?, if directed { Direction::Directed } else { Direction::Undirected });
                Graph::parse(file.name(), file.text(), direction)?
            }
            GraphSource::Generated(topology) if directed => {
                return Err(Error::invalid(format!("{topology} makes undirected networks; leave out `directed`")));
            }
            GraphSource::Generated(topology) => topology.generate(self.seed.child("network")),
        };
        if directed && !graph.is_directed() {
            return Err(Error::invalid(format!("{source} says that its edges are undirected; leave out `directed`")));
        }
        let (Repairs { self_loops, missing_weights }, file) = (graph.repairs(), || source.to_string());
        if self_loops > 0 {
            self.caution(InputCaution::SelfLoops { file: file(), count: self_loops });
        }
        if missing_weights > 0 {
            self.caution(InputCaution::MissingWeights { file: file(), count: missing_weights });
        }
        if let Some(nodes) = graph.lookalikes() {
            self.caution(InputCaution::Lookalikes { file: file(), nodes: nodes.map(|node| graph.label(node).into()) });
        }
        Ok(Network { source: source.clone(), graph: Arc::new(graph) })
    }
}
