//! W as a Markov chain: its closed groups, their periods and their stationary weights.

use social_graph::Graph;

use super::solve::System;
use crate::ties::{check_unsigned, own_weight, strength, ties, weighted_sum};
use crate::{DynamicsError, Result};

/// Each member's share in the DeGroot consensus: the left Perron vector π of W, with πW = π.
///
/// It is an error if the network has several closed groups, which hear nobody outside: then there is no one consensus.
pub fn perron_vector(network: &Graph) -> Result<Vec<f64>> {
    check_unsigned(network)?;
    match &closed_groups(network, |_| true)[..] {
        groups @ [_] => weights_within(network, groups),
        groups => Err(DynamicsError::NoConsensus { groups: groups.len() }),
    }
}

/// Weights whose mean opinion is unchanged by averaging, on any network.
///
/// They are the Perron vector where that exists. Otherwise each closed group counts in proportion to its size.
pub fn stationary_weights(network: &Graph) -> Result<Vec<f64>> {
    check_unsigned(network)?;
    let groups = closed_groups(network, |_| true);
    let mut weights = weights_within(network, &groups)?;
    let members: usize = groups.iter().map(Vec::len).sum();
    for group in &groups {
        group.iter().for_each(|&member| weights[member] *= group.len() as f64 / members as f64);
    }
    Ok(weights)
}

/// The stationary distribution of each closed group, and zero elsewhere.
pub fn weights_within(network: &Graph, groups: &[Vec<usize>]) -> Result<Vec<f64>> {
    let n = network.node_count();
    let per_strength = if network.is_directed() { Some(weight_per_strength(network, groups)?) } else { None };
    let weight = |i: usize| {
        (strength(network, i) + own_weight(network, i)) * per_strength.as_ref().map_or(1.0, |ratios| ratios[i])
    };
    let mut weights = vec![0.0; n];
    for group in groups {
        let total: f64 = group.iter().map(|&member| weight(member)).sum();
        for &member in group {
            weights[member] = if group.len() == 1 { 1.0 } else { (weight(member) / total).max(0.0) };
        }
    }
    Ok(weights)
}

/// Solves the balance equations for π ÷ total weight, with that of each group's most heard member fixed at one.
///
/// A member's weight on itself is on both sides of its equation, and drops out.
fn weight_per_strength(network: &Graph, groups: &[Vec<usize>]) -> Result<Vec<f64>> {
    let n = network.node_count();
    let reversed = network.reversed();
    let (mut scale, mut constant, mut guess) = (vec![0.0; n], vec![0.0; n], vec![0.0; n]);
    for group in groups.iter().filter(|group| group.len() > 1) {
        group.iter().for_each(|&member| (scale[member], guess[member]) = (1.0 / strength(network, member), 1.0));
        let heard = |member: usize| weighted_sum(&reversed, member, &guess) * scale[member];
        let root = group.iter().copied().max_by(|&a, &b| heard(a).total_cmp(&heard(b))).unwrap_or(group[0]);
        (scale[root], constant[root]) = (0.0, 1.0);
    }
    System { network: &reversed, scale, constant }.solve(guess, 1.0)
}

/// The strongly connected groups that hear nobody outside. A member that does not `listen` is a group by itself.
pub fn closed_groups(network: &Graph, listens: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    const PLACED: usize = usize::MAX;
    let heard = |member: usize| ties(network, member).take(if listens(member) { usize::MAX } else { 0 });
    let mut groups = Vec::new();
    // Tarjan's algorithm. `low` is 0 before a visit, and then the lowest position on `open` that a member reaches.
    let (mut low, mut open) = (vec![0; network.node_count()], Vec::new());
    search(network.node_count(), heard, |event| match event {
        Visit::Enter(member) => {
            open.push(member);
            low[member] = open.len();
        }
        Visit::Leave(member) => {
            low[member] = heard(member).map(|(from, _)| low[from]).fold(low[member], usize::min);
            if open[low[member] - 1] == member {
                let group = open.split_off(low[member] - 1);
                let closed = group.iter().flat_map(|&member| heard(member)).all(|(from, _)| low[from] != PLACED);
                group.iter().for_each(|&member| low[member] = PLACED);
                groups.extend(closed.then_some(group));
            }
        }
    });
    groups
}

/// The members, each after those that it hears as far as cycles allow.
pub fn listening_order(network: &Graph) -> Vec<usize> {
    let mut order = Vec::with_capacity(network.node_count());
    let heard = |member| ties(network, member);
    search(network.node_count(), heard, |event| {
        if let Visit::Leave(member) = event {
            order.push(member);
        }
    });
    order
}

enum Visit {
    Enter(usize),
    Leave(usize),
}

/// Depth-first search without recursion, which a long chain would overflow.
fn search<I: Iterator<Item = (usize, f64)>>(n: usize, heard: impl Fn(usize) -> I, mut visit: impl FnMut(Visit)) {
    let (mut seen, mut path) = (vec![false; n], Vec::<(usize, I)>::new());
    let mut roots = 0..n;
    loop {
        let next = match path.last_mut() {
            Some((_, rest)) => rest.map(|(from, _)| from).find(|&from| !seen[from]),
            None => roots.find(|&root| !seen[root]),
        };
        if let Some(member) = next {
            seen[member] = true;
            visit(Visit::Enter(member));
            path.push((member, heard(member)));
        } else if let Some((member, _)) = path.pop() {
            visit(Visit::Leave(member));
        } else {
            return;
        }
    }
}

/// Splits a closed group of several members into the phases that influence passes through in turn.
///
/// An aperiodic group has one. `depth` is scratch space, `None` for every member of the group.
pub fn phases(network: &Graph, group: &[usize], depth: &mut [Option<usize>]) -> Vec<Vec<usize>> {
    depth[group[0]] = Some(0);
    let (mut reached, mut period) = (vec![(group[0], 0)], 0);
    for next in 0..group.len() {
        let (member, level) = reached[next];
        for (from, _) in ties(network, member) {
            if let Some(known) = depth[from] {
                period = gcd(period, level + 1 - known);
            } else {
                depth[from] = Some(level + 1);
                reached.push((from, level + 1));
            }
        }
    }
    let mut phases = vec![Vec::new(); period];
    reached.into_iter().for_each(|(member, level)| phases[level % period].push(member));
    phases
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}
