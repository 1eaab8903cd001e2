//! Rows of the influence matrix, and checks that a network suits its opinions.

use social_graph::Graph;

use crate::error::check_range;
use crate::{DynamicsError, Result};

/// The largest opinion, in size. Its square is far from overflow.
pub const MAX_MAGNITUDE: f64 = 1e100;

/// The members that `member` hears, with their weights. A tie of weight zero is no tie.
pub fn ties(network: &Graph, member: usize) -> impl Iterator<Item = (usize, f64)> {
    network.weighted_neighbours(member).filter(|&(_, weight)| weight != 0.0)
}

/// Whether each member hears anybody. One that does not holds still.
pub fn hearers(network: &Graph) -> Vec<bool> {
    (0..network.node_count()).map(|member| ties(network, member).next().is_some()).collect()
}

/// The statements that a society's members hear in one round.
pub fn statements_heard(network: &Graph) -> usize {
    (0..network.node_count()).map(|member| network.degree(member)).sum()
}

/// A member's weight on itself, or zero.
#[inline]
pub fn own_weight(network: &Graph, member: usize) -> f64 {
    network.own_weight(member).unwrap_or(0.0)
}

/// The sum of a member's weights on others.
#[inline]
pub fn strength(network: &Graph, member: usize) -> f64 {
    network.weights(member).map_or(network.degree(member) as f64, |weights| weights.iter().sum())
}

#[inline]
pub fn weighted_sum(network: &Graph, member: usize, values: &[f64]) -> f64 {
    let heard = network.neighbours(member).iter().map(|&from| values[from as usize]);
    match network.weights(member) {
        None => heard.sum(),
        Some(weights) => heard.zip(weights).map(|(value, weight)| value * weight).sum(),
    }
}

/// The weighted mean of the others that a member hears, or `None` if there are none.
#[inline]
pub fn neighbour_mean(network: &Graph, member: usize, opinions: &[f64]) -> Option<f64> {
    let strength = strength(network, member);
    (strength > 0.0).then(|| weighted_sum(network, member, opinions) / strength)
}

/// The member's entry of Wx, or `None` if its row of W is empty.
#[inline]
pub fn row_mean(network: &Graph, member: usize, opinions: &[f64]) -> Option<f64> {
    let Some(own) = network.own_weight(member) else { return neighbour_mean(network, member, opinions) };
    let total = strength(network, member) + own;
    (total > 0.0).then(|| (weighted_sum(network, member, opinions) + own * opinions[member]) / total)
}

pub fn check_unsigned(network: &Graph) -> Result<()> {
    network.check_weights()?;
    let on_others = (0..network.node_count()).map_while(|member| network.weights(member)).flatten().copied();
    if on_others.chain(network.self_loops().map(|edge| edge.weight)).any(|weight| weight < 0.0) {
        Err(DynamicsError::NegativeWeight)
    } else {
        Ok(())
    }
}

pub fn check_opinions(network: &Graph, opinions: &[f64]) -> Result<()> {
    network.check_weights()?;
    check_length("opinions", opinions.len(), network)?;
    opinions.iter().try_for_each(|&x| check_range("an opinion", x, -MAX_MAGNITUDE, MAX_MAGNITUDE).map(drop))
}

pub fn check_length(what: &'static str, found: usize, network: &Graph) -> Result<()> {
    let nodes = network.node_count();
    if found == nodes { Ok(()) } else { Err(DynamicsError::WrongLength { what, found, nodes }) }
}
