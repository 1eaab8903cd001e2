use ndarray::Array2;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use social_graph::{Direction, Graph};
use study_stats::linalg::{self, Eigenvalue};

use super::{Averaging, Susceptibility, limit};
use crate::Result;
use crate::error::check_range;
use crate::ties::{MAX_MAGNITUDE, ties};

/// The largest network whose whole spectrum is computed.
const MAX_SPECTRUM_NODES: usize = 3000;

/// The diagonal D of a signed Laplacian D − M, where M holds the signed, normalised weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Laplacian {
    /// M's signed row sums. Members move away from hostile neighbours, so opinions can grow without bound.
    #[default]
    Repelling,
    /// M's absolute row sums (Altafini 2013). Members move to the mirror image of a hostile neighbour's opinion.
    Altafini,
}

serde_plain::derive_fromstr_from_deserialize!(Laplacian);

/// Which ties are hostile, and what hostility does.
///
/// A tie is hostile if its weight is negative or it joins two of the network's blocks. In M a friendly tie has its share of the
/// member's absolute weights, and a hostile tie −β times its share.
#[derive(Clone, Copy, Debug, PartialEq, SmartDefault)]
pub struct Signed {
    /// The kind of Laplacian.
    pub laplacian: Laplacian,
    /// The response to a hostile tie: −1 is ordinary attraction, 0 inertia, and above 0 backfire. Default 1.
    #[default(1.0)]
    pub beta: f64,
    /// The opinion about which [`Laplacian::Altafini`] mirrors. Default 0.
    pub neutral: f64,
    /// The lowest and highest opinion, if opinions are clipped after each round.
    pub clip: Option<(f64, f64)>,
}

/// The factor by which the gap between two equal blocks grows each round, 1 + 2γβ·`share_across`.
///
/// `share_across` is the share of each member's ties that lead to the other block.
pub fn block_growth_factor(gamma: f64, beta: f64, share_across: f64) -> f64 {
    1.0 + 2.0 * gamma * beta * share_across
}

/// Two camps, with every friendly tie inside one and every hostile tie between them, or `None` if the network is
/// not structurally balanced. The direction of ties is ignored.
pub fn balanced_camps(network: &Graph) -> Option<Vec<bool>> {
    let n = network.node_count();
    let signs = (0..n).flat_map(|to| row(network, to).map(move |(from, weight)| (from, to, weight)));
    let signs =
        signs.map(|(from, to, weight)| (from, to, if is_hostile(network, from, to, weight) { -1.0 } else { 1.0 }));
    // Balance holds exactly when no member is connected to its own mirror image. Roots are each part's lowest node.
    let mut parents: Vec<usize> = (0..2 * n).collect();
    for (a, b, _) in mirrored(n, signs) {
        let (a, b) = (root(&mut parents, a), root(&mut parents, b));
        parents[a.max(b)] = a.min(b);
    }
    let camp = |member| {
        let (own, mirror) = (root(&mut parents, member), root(&mut parents, n + member));
        (own != mirror).then_some(own > mirror)
    };
    (0..n).map(camp).collect()
}

impl Signed {
    /// The Laplacian's eigenvalues μ, most negative first, for up to 3,000 nodes. Each mode scales by 1 − γμ a round.
    pub fn spectrum(&self, network: &Graph) -> Result<Vec<Eigenvalue>> {
        self.check()?;
        network.check_weights()?;
        let n = network.node_count();
        check_range("the number of nodes for a spectrum", n as f64, 1.0, MAX_SPECTRUM_NODES as f64)?;
        // Scaling by square roots of the strengths keeps the eigenvalues, and makes an undirected network's symmetric.
        let roots: Vec<f64> = (0..n).map(|member| absolute_strength(network, member).sqrt()).collect();
        let mut matrix = Array2::zeros((n, n));
        for member in 0..n {
            for (from, weight) in self.signed_ties(network, member) {
                let source_root = if roots[from] > 0.0 { roots[from] } else { 1.0 };
                matrix[(member, from)] -= weight / (roots[member] * source_root);
                let own = if self.laplacian == Laplacian::Altafini { weight.abs() } else { weight };
                matrix[(member, member)] += own / roots[member].powi(2);
            }
        }
        if network.is_directed() {
            return Ok(linalg::eigenvalues(matrix.view())?);
        }
        Ok(linalg::symmetric_eigen(matrix.view())?.values.iter().map(|&re| Eigenvalue { re, im: 0.0 }).collect())
    }

    pub(super) fn check(&self) -> Result<()> {
        check_range("beta", self.beta, -100.0, 100.0)?;
        check_range("the neutral opinion", self.neutral, -MAX_MAGNITUDE, MAX_MAGNITUDE)?;
        if let Some((low, high)) = self.clip {
            check_range("the top of the scale", high, -MAX_MAGNITUDE, MAX_MAGNITUDE)?;
            check_range("the bottom of the scale", low, -MAX_MAGNITUDE, high)?;
        }
        Ok(())
    }

    pub(super) fn update(&self, network: &Graph, member: usize, opinions: &[f64], gamma: f64) -> f64 {
        let own = opinions[member];
        let (mut pull, mut strength) = (0.0, 0.0);
        row(network, member).for_each(|(from, weight)| {
            let signed = self.signed_weight(network, from, member, weight);
            let mirrors = self.laplacian == Laplacian::Altafini && signed < 0.0;
            let heard = opinions[from];
            pull += signed * if mirrors { heard + own - 2.0 * self.neutral } else { heard - own };
            strength += weight.abs();
        });
        let moved = if strength > 0.0 { own + gamma * pull / strength } else { own };
        self.clip.map_or(moved, |(low, high)| moved.clamp(low, high))
    }

    /// The limit, where the dynamics amount to DeGroot's on the members and their mirror images.
    pub(super) fn solved_limit(
        &self,
        network: &Graph,
        gamma: &Susceptibility,
        starts: &[f64],
    ) -> Result<Option<Vec<f64>>> {
        let n = starts.len();
        let edges =
            || (0..n).flat_map(|to| self.signed_ties(network, to).map(move |(from, weight)| (from, to, weight)));
        let pace = |member: usize| {
            let total = self.signed_ties(network, member).map(|(_, weight)| weight.abs()).reduce(|a, b| a + b);
            total.map_or(0.0, |total| gamma.of(member) * (total / absolute_strength(network, member)))
        };
        let paces: Vec<f64> = (0..n).chain(0..n).map(pace).collect();
        let repels = self.laplacian == Laplacian::Repelling && edges().any(|(_, _, weight)| weight < 0.0);
        if repels || self.clip.is_some() || paces.iter().any(|&pace| pace > 1.0) {
            return Ok(None);
        }
        let once = edges().filter(|(from, to, _)| network.is_directed() || from <= to);
        let direction = if network.is_directed() { Direction::Directed } else { Direction::Undirected };
        let doubled = Graph::from_weighted_edges(2 * n, direction, mirrored(n, once))?;
        let starts: Vec<f64> = starts.iter().copied().chain(starts.iter().map(|x| 2.0 * self.neutral - x)).collect();
        let mut limit = limit::averaging(&doubled, &Susceptibility::Each(paces), Averaging::DEGROOT, &starts)?;
        limit.truncate(n);
        Ok(Some(limit))
    }

    /// A member's row of M, before it is divided by the member's absolute strength.
    fn signed_ties(&self, network: &Graph, member: usize) -> impl Iterator<Item = (usize, f64)> {
        let signed = move |(from, weight)| (from, self.signed_weight(network, from, member, weight));
        row(network, member).map(signed).filter(|tie| tie.1 != 0.0)
    }

    fn signed_weight(&self, network: &Graph, from: usize, to: usize, weight: f64) -> f64 {
        weight.abs() * if is_hostile(network, from, to, weight) { -self.beta } else { 1.0 }
    }
}

/// Whether any tie is hostile.
pub(crate) fn has_hostile_ties(network: &Graph) -> bool {
    network
        .edges()
        .chain(network.self_loops())
        .any(|edge| edge.weight != 0.0 && is_hostile(network, edge.source, edge.target, edge.weight))
}

fn is_hostile(network: &Graph, from: usize, to: usize, weight: f64) -> bool {
    weight < 0.0 || network.blocks().is_some_and(|blocks| blocks[from] != blocks[to])
}

/// A member's ties, with its weight on itself.
fn row(network: &Graph, member: usize) -> impl Iterator<Item = (usize, f64)> {
    ties(network, member).chain(network.own_weight(member).filter(|&own| own != 0.0).map(|own| (member, own)))
}

fn absolute_strength(network: &Graph, member: usize) -> f64 {
    row(network, member).map(|(_, weight)| weight.abs()).sum()
}

/// Unsigned ties among `n` members and their mirror images `n..2n`, in which a negative tie crosses the mirror.
fn mirrored(n: usize, edges: impl Iterator<Item = (usize, usize, f64)>) -> impl Iterator<Item = (usize, usize, f64)> {
    edges.flat_map(move |(from, to, weight)| {
        let crossing = if weight < 0.0 { n } else { 0 };
        [(from + crossing, to, weight.abs()), (from + n - crossing, to + n, weight.abs())]
    })
}

fn root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}
