use social_graph::Graph;

use super::chain::{closed_groups, phases, weights_within};
use super::solve::System;
use super::{Averaging, Susceptibility, fill, largest};
use crate::ties::{own_weight, strength};
use crate::{Anchoring, DynamicsError, Result};

/// The limit of Friedkin-Johnsen or DeGroot dynamics, as the solution of x = gWx + b.
pub fn averaging(network: &Graph, gamma: &Susceptibility, rule: Averaging, starts: &[f64]) -> Result<Vec<f64>> {
    let Averaging { anchoring, eta, prior } = rule;
    let terms = |gamma: f64, start: f64| match anchoring {
        Anchoring::Initial => (gamma, (1.0 - gamma - eta) * start + eta * prior),
        Anchoring::Current if gamma + eta > 0.0 => (gamma / (gamma + eta), eta * prior / (gamma + eta)),
        Anchoring::Current => (0.0, start),
    };
    let gain = |member: usize| terms(gamma.of(member), 0.0).0;
    let (mut scale, mut constant) = (vec![0.0; starts.len()], vec![0.0; starts.len()]);
    // Each equation is solved for its own member, so the solvers meet no weight of a member on itself.
    let divisor = |i: usize| strength(network, i) + (1.0 - gain(i)) * own_weight(network, i);
    fill(&mut scale, |i| Some(gain(i) / divisor(i)).filter(|scale| scale.is_finite()).unwrap_or(0.0));
    fill(&mut constant, |i| match divisor(i) {
        0.0 => starts[i],
        divisor => terms(gamma.of(i), starts[i]).1 * (1.0 + gain(i) * own_weight(network, i) / divisor),
    });

    // Where a closed group has no anchor, the equations hold for any consensus; the starts decide which is reached.
    let largest_gain = largest((0..gamma.values().len()).map(gain));
    if largest_gain >= 1.0 {
        let mut adrift = closed_groups(network, |member| gain(member) >= 1.0);
        adrift.retain(|group| group.len() > 1);
        for (group, value) in adrift.iter().zip(consensus(network, &adrift, gamma, starts)?) {
            group.iter().for_each(|&member| (scale[member], constant[member]) = (0.0, value));
        }
    }
    System { network, scale, constant }.solve(starts.to_vec(), largest_gain)
}

/// The opinion on which each closed group settles under DeGroot dynamics.
fn consensus(network: &Graph, groups: &[Vec<usize>], gamma: &Susceptibility, starts: &[f64]) -> Result<Vec<f64>> {
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let weights = weights_within(network, groups)?;
    // A member that moves more slowly counts for more.
    let weight = |member: usize| weights[member] / gamma.of(member);
    let mean = |members: &[usize]| {
        let origin = starts[members[0]];
        let offsets: f64 = members.iter().map(|&i| weight(i) * (starts[i] - origin)).sum();
        origin + offsets / members.iter().map(|&i| weight(i)).sum::<f64>()
    };
    let rounding = 1e-10 * largest(starts.iter().copied());
    let mut depth = vec![None; starts.len()];
    let settle = |group: &Vec<usize>| {
        let value = mean(group);
        if group.iter().all(|&member| gamma.of(member) >= 1.0 && own_weight(network, member) == 0.0) {
            let phases = phases(network, group, &mut depth);
            if phases.iter().any(|phase| (mean(phase) - value).abs() > rounding) {
                return Err(DynamicsError::Oscillates { period: phases.len() });
            }
        }
        Ok(value)
    };
    groups.iter().map(settle).collect()
}
