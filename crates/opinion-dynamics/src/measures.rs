use study_stats::mean;

/// The largest opinion minus the smallest; zero for no opinions.
pub fn spread(opinions: &[f64]) -> f64 {
    study_stats::range(opinions.iter().copied())
}

/// The final gap between two blocks' mean opinions over the starting gap: 0 when they meet, 1 when they are frozen.
///
/// `blocks` gives each member's block, 0 or 1. There is no ratio if a block is empty or the two start level.
pub fn gap_retention(starts: &[f64], finals: &[f64], blocks: &[u32]) -> Option<f64> {
    let gap = |opinions: &[f64]| {
        let block_mean = |block| {
            mean(&opinions.iter().zip(blocks).filter(|(_, of)| **of == block).map(|(x, _)| *x).collect::<Vec<_>>())
        };
        (opinions.len() == blocks.len()).then_some((block_mean(0)? - block_mean(1)?).abs())
    };
    Some(gap(finals)? / gap(starts).filter(|&gap| gap > 1e-9 * spread(starts))?)
}

/// The root-mean-square distance between forecast and observed opinions, if they pair up.
pub fn forecast_error(forecast: &[f64], observed: &[f64]) -> Option<f64> {
    let squares: Vec<f64> = forecast.iter().zip(observed).map(|(a, b)| (a - b).powi(2)).collect();
    mean(&squares).filter(|_| forecast.len() == observed.len()).map(f64::sqrt)
}

/// `members` opinions spaced evenly from `low` to `high`. A single member stands midway.
pub fn evenly_spaced(low: f64, high: f64, members: usize) -> Vec<f64> {
    let share = |member: usize| if members > 1 { member as f64 / (members - 1) as f64 } else { 0.5 };
    (0..members).map(|member| (low + (high - low) * share(member)).min(low.max(high))).collect()
}
