use crate::Incomplete;
use crate::diagnosis::{MIN_RUNS, MIN_START_SD};

const DESIGN: &str = "Run five societies from each of five starting means, at 20, 35, 50, 65 and 80% of the scale";

/// Why runs could not be made, read or judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiagnosisError {
    /// There are too few runs for an interval to mean much.
    #[error("the test needs {MIN_RUNS} complete runs, but has {complete}. {}{DESIGN}", incomplete(dropped))]
    TooFewRuns {
        /// The complete runs.
        complete: usize,
        /// The incomplete runs.
        dropped: Vec<Incomplete>,
    },
    /// The runs start from too few places.
    #[error("a slope needs runs from 3 or more starting means, but these have {0}. {DESIGN}")]
    TooFewStarts(usize),
    /// The runs start too close together.
    #[error(
        "the runs start too close together to identify a slope: their starting means have an SD of {sd:.3}, and a \
         scale of {scale} needs {needed:.3}. If the opinions are on another scale, give it with --scale. {DESIGN}",
        needed = scale.span(MIN_START_SD)
    )]
    NarrowStarts {
        /// The standard deviation of the starting means.
        sd: f64,
        /// The scale assumed.
        scale: crate::Scale,
    },
    /// The runs do not all last as long.
    #[error(
        "run {:?} lasts {} rounds but run {:?} lasts {}, and the slope changes with time. Run every society for the \
         same number of rounds, or remove the runs that stopped early",
        .shorter.0, .shorter.1, .longer.0, .longer.1
    )]
    UnequalLengths {
        /// The name and rounds of a shortest run.
        shorter: (String, usize),
        /// The name and rounds of a longest run.
        longer: (String, usize),
    },
    /// A run, a design or a scale is malformed.
    #[error("{0}")]
    Invalid(String),
    /// A log could not be read.
    #[error(transparent)]
    Table(#[from] study_tables::TableError),
    /// The societies could not be run.
    #[error(transparent)]
    Dynamics(#[from] opinion_dynamics::DynamicsError),
    /// A statistic does not exist for these runs.
    #[error(transparent)]
    Stats(#[from] study_stats::StatsError),
}

fn incomplete(dropped: &[Incomplete]) -> String {
    let sentence = |first| format!("Another {} were dropped as incomplete (first, {first}). ", dropped.len());
    dropped.first().map(sentence).unwrap_or_default()
}
