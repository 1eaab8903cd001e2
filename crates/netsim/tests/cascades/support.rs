use netsim::{Cascades, Rule, Situation, TableRule};
use social_graph::{Graph, Topology};

/// Checks fail at this many standard errors, which a sound engine passes hundreds of times over.
pub const ERRORS: f64 = 4.5;

pub fn topology(description: &str) -> Topology {
    description.parse().unwrap()
}

pub fn graph(description: &str) -> Graph {
    topology(description).generate(1.into())
}

/// Chances for 0 to 10 peers that pass one half at `threshold`.
pub fn logistic(threshold: f64, slope: f64) -> Vec<f64> {
    (0..=10).map(|k| 1.0 / (1.0 + (slope * (threshold - f64::from(k))).exp())).collect()
}

/// Adopts for certain from `threshold` of 10 peers, and never below.
pub fn step(threshold: usize) -> TableRule {
    TableRule::new((0..=10).map(|k| f64::from(k >= threshold)).collect(), None).unwrap()
}

pub fn sigmoid(adopt_at: f64, retain_at: f64) -> TableRule {
    TableRule::new(logistic(adopt_at, 1.0), Some(logistic(retain_at, 1.0))).unwrap()
}

/// Adopts for certain once this many neighbours believe.
pub struct AtLeast(pub usize);

impl Rule for AtLeast {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        Some(f64::from(situation.believers >= self.0))
    }
}

/// The agents who believed by `step` in one replicate.
pub fn believers_by(cascades: &Cascades, replicate: usize, step: u32) -> Vec<usize> {
    let times = cascades.adoption_times(replicate).unwrap();
    (0..times.len()).filter(|&node| times[node].is_some_and(|time| time <= step)).collect()
}

/// The mean and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    (study_stats::mean(values).unwrap(), study_stats::sd(values).unwrap() / (values.len() as f64).sqrt())
}

#[track_caller]
pub fn assert_mean(values: &[f64], expected: f64) {
    let (mean, error) = mean_and_error(values);
    assert!((mean - expected).abs() <= ERRORS * error + 1e-9, "{mean} ± {error} is not {expected}");
}

/// Pearson's test of observed outcomes against their exact chances, with rare outcomes pooled.
#[track_caller]
pub fn assert_distribution(outcomes: impl IntoIterator<Item = usize>, chances: &[f64]) {
    let mut counts = vec![0.0; chances.len()];
    outcomes.into_iter().for_each(|outcome| counts[outcome] += 1.0);
    let total: f64 = counts.iter().sum();
    let mut cells = vec![(0.0, 0.0)];
    for (count, chance) in counts.into_iter().zip(chances) {
        assert!(*chance > 0.0 || count == 0.0, "an impossible outcome arose");
        if total * chance < 10.0 {
            cells[0] = (cells[0].0 + count, cells[0].1 + total * chance);
        } else {
            cells.push((count, total * chance));
        }
    }
    let statistic: f64 = cells.iter().map(|(count, expected)| (count - expected).powi(2) / expected.max(5.0)).sum();
    let cells = cells.len() as f64;
    assert!(cells > 5.0, "the distribution is too narrow to test anything");
    assert!(statistic < cells + ERRORS * (2.0 * cells).sqrt(), "χ² is {statistic} over {cells} cells");
}
