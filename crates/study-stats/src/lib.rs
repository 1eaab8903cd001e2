//! Seed streams, estimates with intervals, regression, resampling and rank tests.
//!
//! ```
//! use study_stats::{Alternative, Line, mann_whitney, mean_interval};
//!
//! // How far an agent follows its neighbour, under three wordings of the question.
//! let neighbour = [10.0, 50.0, 90.0];
//! let replies = [[38.0, 50.0, 62.0], [34.0, 50.0, 66.0], [30.0, 50.0, 70.0]];
//! let slopes: Result<Vec<f64>, _> = replies.iter().map(|y| Line::fit(&neighbour, y).map(|line| line.slope)).collect();
//! assert_eq!(mean_interval(&slopes?)?.to_string(), "0.40 [0.15, 0.65]");
//!
//! let test = mann_whitney(&[4.0, 5.0, 6.0], &[1.0, 2.0, 3.0], Alternative::Greater)?;
//! assert_eq!(test.p_value, 0.05);
//! # Ok::<(), study_stats::StatsError>(())
//! ```
//!
//! A statistic that does not exist for the data is a [`StatsError`], never NaN.

mod clustered;
mod correlation;
mod describe;
mod error;
mod estimate;
mod groups;
mod interval;
pub mod linalg;
mod mann_whitney;
mod regression;
mod repeats;
mod resample;
mod seed;
mod t_test;

pub use clustered::{Clustered, ClusteredFit, MIN_CLUSTERS};
pub use correlation::{Correlation, CorrelationTest};
pub use describe::{extent, mean, quantile, range, ranks, sd};
pub use error::StatsError;
pub use estimate::{Estimate, all_hold};
pub use groups::Groups;
pub use interval::{mean_interval, t_interval, wilson};
pub use mann_whitney::{MannWhitney, mann_whitney};
pub use regression::{Line, Regression};
pub use repeats::Repeats;
pub use resample::{PermutationTest, bootstrap, jackknife, permutation_test};
pub use seed::{Generator, Seed};
pub use t_test::{Alternative, TTest, paired_t, welch_t};
