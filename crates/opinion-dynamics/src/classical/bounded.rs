use social_graph::Graph;

use crate::ties::ties;

/// The distance from a member's opinion to the weighted mean of itself and the neighbours within `radius`.
///
/// A member with no weight on itself weighs as much as its average tie, so that the unit of the weights does not matter.
pub fn pull(network: &Graph, member: usize, opinions: &[f64], radius: f64) -> f64 {
    // In binary, 0.9 − 0.7 exceeds 0.2; opinions exactly one radius apart must still be heard.
    let reach = radius * (1.0 + 1e-12);
    let (mut pull, mut heard, mut total, mut count) = (0.0, 0.0, 0.0, 0.0);
    for (from, weight) in ties(network, member) {
        let gap = opinions[from] - opinions[member];
        // Multiplying is faster than a branch that cannot be predicted.
        let counted = weight * f64::from(u8::from(gap.abs() <= reach));
        pull += counted * gap;
        heard += counted;
        total += weight;
        count += 1.0;
    }
    if heard > 0.0 { pull / (heard + network.own_weight(member).unwrap_or(total / count)) } else { 0.0 }
}
