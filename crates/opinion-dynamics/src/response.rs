//! An agent's mean reply as one-step probes find it, and the societies that follow from it.

use serde::Serialize;
use social_graph::Graph;

use crate::ties::{check_opinions, check_unsigned, neighbour_mean};
use crate::{Result, Stance};

/// The mean reply over a grid of own and heard opinions, on the scale from 0 to 100.
///
/// It holds the coupling, the prior and its pull together, and does not assume that they are linear. Between the points
/// it is interpolated in straight lines, and past them extended as far as the scale allows. So a linear agent is
/// forecast exactly.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Response {
    /// Each own opinion, with the mean reply at each opinion heard.
    replies: Vec<(f64, Vec<(f64, f64)>)>,
    initial_weight: f64,
}

impl Response {
    /// Takes `[own, heard, mean reply]` for agents that still hold their initial opinion, and the weight that they give
    /// it once they have left it. It needs two own opinions, each with two opinions heard, and finite numbers.
    pub fn new(points: impl IntoIterator<Item = [f64; 3]>, initial_weight: f64) -> Option<Self> {
        let mut points = Vec::from_iter(points);
        points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        let row = |row: &[[f64; 3]]| {
            let same = row.chunk_by(|a, b| (a[1] - b[1]).abs() < 1e-9);
            (
                row[0][0],
                Vec::from_iter(same.map(|at| (at[0][1], at.iter().map(|it| it[2]).sum::<f64>() / at.len() as f64))),
            )
        };
        let replies: Vec<_> = points.chunk_by(|a, b| a[0] == b[0]).map(row).collect();
        let is_finite = points.iter().flatten().chain([&initial_weight]).all(|number| number.is_finite());
        let is_grid = replies.len() > 1 && replies.iter().all(|(_, row)| row.len() > 1);
        (is_finite && is_grid).then_some(Self { replies, initial_weight })
    }

    /// The mean reply of a member whose neighbours' mean is `heard`.
    pub fn reply(&self, own: Stance, heard: f64) -> f64 {
        let held = interpolate(&self.replies, own.current, |row| interpolate(row, heard, |reply| *reply));
        (held + self.initial_weight * (own.initial - own.current)).clamp(0.0, 100.0)
    }

    /// The weight on the prior: how much of the gap closes between societies that agree on 10 and on 90.
    pub fn prior_pull(&self) -> f64 {
        let [low, high] = [10.0, 90.0].map(|all| self.reply(Stance { initial: all, current: all }, all));
        1.0 - (high - low) / 80.0
    }

    /// The opinions after `rounds` rounds, if every member gave the mean reply. One with no neighbours holds still.
    pub fn after(&self, network: &Graph, starts: &[f64], rounds: usize) -> Result<Vec<f64>> {
        check_unsigned(network)?;
        check_opinions(network, starts)?;
        let round = |now: Vec<f64>, _| {
            let next = |(member, &current): (usize, &f64)| {
                let own = Stance { initial: starts[member], current };
                neighbour_mean(network, member, &now).map_or(current, |heard| self.reply(own, heard))
            };
            now.iter().enumerate().map(next).collect()
        };
        Ok((0..rounds).fold(starts.to_vec(), round))
    }
}

/// The value at `x` on the line through the two knots around it, or the two nearest.
fn interpolate<T>(knots: &[(f64, T)], x: f64, value: impl Fn(&T) -> f64) -> f64 {
    let right = knots.partition_point(|(at, _)| *at < x).clamp(1, knots.len() - 1);
    let [(from, low), (to, high)] = [right - 1, right].map(|knot| (knots[knot].0, value(&knots[knot].1)));
    low + (high - low) * (x - from) / (to - from)
}
