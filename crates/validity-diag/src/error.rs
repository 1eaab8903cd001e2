use study_stats::Estimate;

use crate::diagnosis::{MIN_RUNS, MIN_START_SD};
use crate::{Incomplete, Verdict};

const DESIGN: &str = "Run five societies from each of five starting means, at 20, 35, 50, 65 and 80% of the scale";

/// Why runs could not be made, read or judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum DiagnosisError {
    #[error("the test needs {MIN_RUNS} complete runs, but has {complete}. {}{DESIGN}", incomplete(dropped))]
    TooFewRuns { complete: usize, dropped: Vec<Incomplete> },
    #[error("a slope needs runs from 3 or more starting means, but these have {0}. {DESIGN}")]
    TooFewStarts(usize),
    #[error(
        "the runs start too close together to identify a slope: their starting means have an SD of {sd:.3}, and a \
         scale of {scale} needs {needed:.3}. If the opinions are on another scale, give it with --scale. {DESIGN}",
        needed = scale.span(MIN_START_SD)
    )]
    NarrowStarts { sd: f64, scale: crate::Scale },
    #[error(
        "run {:?} lasts {} rounds but run {:?} lasts {}, and the slope changes with time. Run every society for the \
         same number of rounds, or remove the runs that stopped early",
        .shorter.0, .shorter.1, .longer.0, .longer.1
    )]
    UnequalLengths { shorter: (String, usize), longer: (String, usize) },
    #[error(
        "the agents refuse to answer {:.0}% of the time in one situation and {:.0}% in another, so the replies that \
         are left are a selected sample, which can look like a prior", 100.0 * shares[0], 100.0 * shares[1]
    )]
    SelectiveRefusals { shares: [f64; 2] },
    #[error(
        "the verdict is {} over all runs, with a slope of {:.3}, but {} within each {control}, with {:.3}, so what a \
         group shares may pass for averaging; choose with --control {control}, --by {control}, or --control none for \
         the pooled test", .pooled.0, .pooled.1, .within.0, .within.1
    )]
    Confounded { pooled: (Verdict, Estimate), within: (Verdict, Estimate), control: String },
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    #[error(transparent)]
    Dynamics(#[from] opinion_dynamics::DynamicsError),
    #[error(transparent)]
    Stats(#[from] study_stats::StatsError),
}

impl DiagnosisError {
    /// Whether the runs are sound, but too few, too alike or too unequal in length for the test.
    pub fn is_about_design(&self) -> bool {
        matches!(
            self,
            Self::TooFewRuns { .. } | Self::TooFewStarts(_) | Self::NarrowStarts { .. } | Self::UnequalLengths { .. }
        )
    }
}

fn incomplete(dropped: &[Incomplete]) -> String {
    let sentence = |first| format!("Another {} were dropped as incomplete (first, {first}). ", dropped.len());
    dropped.first().map(sentence).unwrap_or_default()
}
