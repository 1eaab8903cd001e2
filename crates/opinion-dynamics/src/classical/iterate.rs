//! The limit of any rule, by running it until opinions stop, repeat or run away.

use social_graph::Graph;

use super::solve::MAX_WORK;
use super::{Model, fill, largest};
use crate::{DynamicsError, Result};

/// A move below this share of the largest opinion is rounding error, and is not made.
const STILL: f64 = 1e-14;

/// Most of a large network settles long before its slowest part, so only members near a move are updated.
pub fn limit(model: &Model, network: &Graph, starts: &[f64]) -> Result<Vec<f64>> {
    let n = starts.len();
    let audience = network.reversed();
    let size = largest(starts.iter().copied());
    let (mut now, mut reached) = (starts.to_vec(), size);
    let (mut awake, mut is_awake) = ((0..n).collect::<Vec<_>>(), vec![false; n]);
    let (mut next, mut moved) = (Vec::new(), Vec::new());
    // Brent's method finds a cycle of any length by comparing with the state at the last power of two.
    let (mut landmark, mut landmark_round) = (starts.to_vec(), 0);
    let (mut round, mut work) = (0_usize, 0);
    while work < MAX_WORK {
        round += 1;
        work += awake.len() * (1 + 2 * network.edge_count() / n) + 100;
        next.resize(awake.len(), 0.0);
        fill(&mut next, |at| model.update(network, starts, &now, awake[at]));
        reached = reached.max(largest(next.iter().copied()));
        if reached > 1e12 * size.max(1.0) {
            return Err(DynamicsError::Unbounded);
        }
        let mut change = 0.0;
        moved.clear();
        for (&member, &opinion) in awake.iter().zip(&next) {
            let step = (opinion - now[member]).abs();
            if step > STILL * reached {
                now[member] = opinion;
                moved.push(member);
                change = step.max(change);
            }
        }
        let is_back = |member: usize| (now[member] - landmark[member]).abs() <= 1e-9 * change;
        if moved.is_empty() {
            return Ok(now);
        } else if moved.iter().copied().all(is_back) && (0..n).all(is_back) {
            // Rounding can keep the last trace of a dying oscillation alive.
            let (is_rounding, period) = (change < 1e4 * STILL * reached, round - landmark_round);
            return if is_rounding { Ok(now) } else { Err(DynamicsError::Oscillates { period }) };
        } else if round.is_power_of_two() {
            landmark.copy_from_slice(&now);
            landmark_round = round;
        }

        awake.clear();
        if moved.len() > n / 4 {
            awake.extend(0..n);
            continue;
        }
        for &member in &moved {
            let affected = audience.neighbours(member).iter().map(|&hearer| hearer as usize).chain([member]);
            awake.extend(affected.filter(|&member| !std::mem::replace(&mut is_awake[member], true)));
        }
        awake.iter().for_each(|&member| is_awake[member] = false);
    }
    Err(DynamicsError::TooSlow { steps: round })
}
