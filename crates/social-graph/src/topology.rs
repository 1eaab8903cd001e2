use study_stats::Seed;

use crate::{Direction, Graph, GraphError, MAX_EDGES, MAX_NODES, builder::assemble, generators};

/// The most blocks in a block model.
const MAX_BLOCKS: usize = 10_000;

/// A checked recipe for undirected networks, from which any number can be drawn in time linear in their size.
///
/// It parses from, prints as and serialises to a short description:
///
/// | Description | Network |
/// |---|---|
/// | `ws:n=30,degree=6,p=0.1` | Watts-Strogatz |
/// | `ring:n=30,degree=2` | Ring lattice; the degree is 2 unless given |
/// | `complete:n=6` | Everyone joined to everyone |
/// | `er:n=100,p=0.06` or `er:n=100,degree=6` | Erdős-Rényi |
/// | `ba:n=100,m=3` | Barabási-Albert |
/// | `sbm:sizes=20+10,p_in=0.4,p_out=0.02` or `sbm:n=30,blocks=2,p_in=0.4,p_out=0.02` | Stochastic blocks |
#[derive(Clone, Debug, PartialEq)]
pub struct Topology {
    pub(crate) nodes: usize,
    pub(crate) family: Family,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Family {
    WattsStrogatz { degree: usize, p: f64 },
    Ring { degree: usize },
    Complete,
    ErdosRenyi { p: f64 },
    BarabasiAlbert { m: usize },
    Blocks { sizes: Vec<usize>, p_in: f64, p_out: f64 },
}

impl Topology {
    /// A ring lattice in which each edge moves one end to a random node with probability `p`.
    pub fn watts_strogatz(nodes: usize, degree: usize, p: f64) -> Result<Self, GraphError> {
        check_lattice(nodes, degree)?;
        check_probability("p", p)?;
        let edges = nodes as f64 * degree as f64 / 2.0;
        // In a nearly complete network, finding a free node takes many draws.
        let draws = p * edges * nodes as f64 / (nodes - degree) as f64;
        Self::checked(nodes, edges.max(draws / 2.0), Family::WattsStrogatz { degree, p })
    }

    /// A ring in which each node is joined to its `degree` nearest nodes.
    pub fn ring(nodes: usize, degree: usize) -> Result<Self, GraphError> {
        check_lattice(nodes, degree)?;
        Self::checked(nodes, nodes as f64 * degree as f64 / 2.0, Family::Ring { degree })
    }

    /// Every node joined to every other.
    pub fn complete(nodes: usize) -> Result<Self, GraphError> {
        Self::checked(nodes, pairs(nodes), Family::Complete)
    }

    /// Each pair of nodes joined with probability `p`.
    pub fn erdos_renyi(nodes: usize, p: f64) -> Result<Self, GraphError> {
        check_probability("p", p)?;
        Self::checked(nodes, p * pairs(nodes), Family::ErdosRenyi { p })
    }

    /// Growth from a star, in which each new node joins `m` others with probability proportional to their degree.
    pub fn barabasi_albert(nodes: usize, m: usize) -> Result<Self, GraphError> {
        require((1..nodes).contains(&m), || format!("m must be at least 1 and below n = {nodes}, but is {m}"))?;
        Self::checked(nodes, (nodes - m) as f64 * m as f64, Family::BarabasiAlbert { m })
    }

    /// Consecutive blocks of nodes, with each pair joined with probability `p_in` within a block and `p_out` across.
    pub fn stochastic_blocks(sizes: &[usize], p_in: f64, p_out: f64) -> Result<Self, GraphError> {
        check_probability("p_in", p_in)?;
        check_probability("p_out", p_out)?;
        check_block_count(sizes.len())?;
        require(!sizes.contains(&0), || "every block needs at least one node".into())?;
        let nodes = sizes.iter().fold(0usize, |total, &size| total.saturating_add(size));
        let edges = block_edges(nodes, sizes, p_in, p_out);
        Self::checked(nodes, edges, Family::Blocks { sizes: sizes.to_vec(), p_in, p_out })
    }

    /// The number of nodes in every network drawn.
    pub fn node_count(&self) -> usize {
        self.nodes
    }

    /// The mean number of edges in the networks drawn.
    pub fn expected_edge_count(&self) -> usize {
        match &self.family {
            Family::WattsStrogatz { degree, .. } | Family::Ring { degree } => self.nodes * degree / 2,
            Family::Complete => pairs(self.nodes) as usize,
            Family::ErdosRenyi { p } => (p * pairs(self.nodes)) as usize,
            Family::BarabasiAlbert { m } => (self.nodes - m) * m,
            Family::Blocks { sizes, p_in, p_out } => block_edges(self.nodes, sizes, *p_in, *p_out) as usize,
        }
    }

    /// Whether this is a ring lattice, rewired or not.
    pub fn is_watts_strogatz(&self) -> bool {
        matches!(self.family, Family::WattsStrogatz { .. } | Family::Ring { .. })
    }

    /// Whether different seeds can give different networks.
    pub fn is_random(&self) -> bool {
        !matches!(self.family, Family::Ring { .. } | Family::Complete | Family::WattsStrogatz { p: 0.0, .. })
    }

    /// Draws a network.
    pub fn generate(&self, seed: Seed) -> Graph {
        let (nodes, rng) = (self.nodes, &mut seed.rng());
        let mut blocks = None;
        let ends = match &self.family {
            &Family::WattsStrogatz { degree, p } => generators::watts_strogatz(nodes, degree, p, rng),
            &Family::Ring { degree } => generators::ring(nodes, degree),
            Family::Complete => generators::blocks(&[nodes], 1.0, 0.0, rng),
            &Family::ErdosRenyi { p } => generators::blocks(&[nodes], p, 0.0, rng),
            &Family::BarabasiAlbert { m } => generators::barabasi_albert(nodes, m, rng),
            Family::Blocks { sizes, p_in, p_out } => {
                blocks = Some((0..).zip(sizes).flat_map(|(block, &size)| std::iter::repeat_n(block, size)).collect());
                generators::blocks(sizes, *p_in, *p_out, rng)
            }
        };
        Graph { blocks, ..assemble(nodes, Direction::Undirected, &ends, None).0 }
    }

    fn checked(nodes: usize, expected_edges: f64, family: Family) -> Result<Self, GraphError> {
        match nodes {
            0 => Err(GraphError::Empty),
            _ if nodes > MAX_NODES || expected_edges > MAX_EDGES as f64 => Err(GraphError::TooLarge),
            _ => Ok(Self { nodes, family }),
        }
    }
}

fn block_edges(nodes: usize, sizes: &[usize], p_in: f64, p_out: f64) -> f64 {
    let within: f64 = sizes.iter().map(|&size| pairs(size)).sum();
    p_in * within + p_out * (pairs(nodes) - within)
}

fn pairs(nodes: usize) -> f64 {
    nodes as f64 * (nodes as f64 - 1.0) / 2.0
}

pub(crate) fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), GraphError> {
    if holds { Ok(()) } else { Err(GraphError::Generator(problem())) }
}

pub(crate) fn check_block_count(blocks: usize) -> Result<(), GraphError> {
    require((1..=MAX_BLOCKS).contains(&blocks), || format!("there must be 1 to {MAX_BLOCKS} blocks, not {blocks}"))
}

fn check_probability(name: &str, p: f64) -> Result<(), GraphError> {
    require((0.0..=1.0).contains(&p), || format!("{name} must be a probability from 0 to 1, but is {p}"))
}

fn check_lattice(nodes: usize, degree: usize) -> Result<(), GraphError> {
    let problem = || format!("degree must be even and below n = {nodes}, but is {degree}");
    require(degree.is_multiple_of(2) && degree < nodes, problem)
}
