use serde::{Deserialize, Serialize};
use study_stats::Estimate;

use crate::Scale;

pub(crate) const ARTIFACT_SLOPE: f64 = 0.5;
const FAITHFUL_SLOPE: (f64, f64) = (0.9, 1.1);
/// On a scale of 0 to 100.
const FAITHFUL_BIAS: f64 = 5.0;
const MOST_AT_ENDS: f64 = 0.05;
const INERT_CONTRACTION: f64 = 0.05;
const REAL_CONTRACTION: f64 = 0.02;
/// Past this many times the runs made, a forecast of the runs needed means nothing.
const MOST_GROWTH: f64 = 1000.0;

/// The outcome of the test. The first that fits is given, and every condition is on a whole interval.
///
/// *Faithful* means a slope within 0.9 to 1.1 and a bias within ±5% of the scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "UPPERCASE")]
#[display(rename_all = "UPPERCASE")]
pub enum Verdict {
    /// The slope is below 0.5.
    Artifact,
    /// The slope or the bias is outside its faithful range, and at most 5% of replies are on the scale's ends.
    Mixed,
    /// Faithful, with contraction below 0.05.
    Inert,
    /// Faithful, with contraction above 0.02.
    Real,
    /// None of those.
    Inconclusive,
}

impl Verdict {
    /// What the verdict means, as a clause for a reader of the study.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Artifact => "where these societies end is set mostly by the agents' own prior, not by the group",
            Self::Mixed => {
                "the group shapes the outcome, but something else shifts it too, such as the agents' own prior"
            }
            Self::Inert => "the agents keep their opinions, so there is no consensus to explain",
            Self::Real => "the agents draw together around the group's own starting mean, as social averaging would",
            Self::Inconclusive => "these runs fit more than one of the other verdicts",
        }
    }
}

/// All that the verdict depends on.
#[derive(Clone, Copy)]
pub(crate) struct Measures {
    pub slope: Estimate,
    pub bias: Estimate,
    pub contraction: Option<Estimate>,
    pub share_at_ends: f64,
    pub scale: Scale,
}

/// A measure with its faithful range.
pub(crate) struct Condition {
    name: &'static str,
    measure: Estimate,
    range: (f64, f64),
}

impl Condition {
    fn holds(&self) -> bool {
        self.measure.is_within(self.range.0, self.range.1)
    }

    pub fn is_excluded(&self) -> bool {
        self.measure.is_outside(self.range.0, self.range.1)
    }

    fn describe(&self) -> String {
        let Self { name, measure, range: (low, high) } = self;
        let relation = match (self.holds(), self.is_excluded()) {
            (true, _) => "lies within",
            (_, true) => "lies outside",
            _ => "is neither wholly within nor wholly outside",
        };
        format!("The {name}, {measure:.3}, {relation} {} to {}.", *low as f32, *high as f32)
    }
}

impl Measures {
    pub fn verdict(&self) -> Verdict {
        let conditions = self.conditions();
        let faithful_contraction = self.contraction.filter(|_| conditions.iter().all(Condition::holds));
        if self.slope.high < ARTIFACT_SLOPE {
            Verdict::Artifact
        } else if conditions.iter().any(Condition::is_excluded) && self.share_at_ends <= MOST_AT_ENDS {
            Verdict::Mixed
        } else if faithful_contraction.is_some_and(|contraction| contraction.high < INERT_CONTRACTION) {
            Verdict::Inert
        } else if faithful_contraction.is_some_and(|contraction| contraction.low > REAL_CONTRACTION) {
            Verdict::Real
        } else {
            Verdict::Inconclusive
        }
    }

    /// The runs at which an inconclusive test would reach a verdict, if the estimates held and the intervals narrowed
    /// with the square root of their number.
    pub fn runs_needed(&self, runs: usize) -> Option<usize> {
        let settled = |growth: f64| {
            let narrow =
                |measure: Estimate| Estimate::plus_or_minus(measure.estimate, measure.half_width() / growth.sqrt());
            let (slope, bias, contraction) = (narrow(self.slope), narrow(self.bias), self.contraction.map(narrow));
            Self { slope, bias, contraction, ..*self }.verdict() != Verdict::Inconclusive
        };
        let growths = std::iter::successors(Some(1.01), |growth| Some(growth * 1.01));
        let growth = growths.take_while(|&growth| growth < MOST_GROWTH).find(|&growth| settled(growth))?;
        (self.verdict() == Verdict::Inconclusive).then(|| ((runs as f64 * growth).ceil() as usize).next_multiple_of(5))
    }

    pub fn reason(&self, runs_needed: Option<usize>) -> String {
        let conditions = self.conditions();
        let described =
            |wanted: fn(&Condition) -> bool| conditions.iter().filter(|c| wanted(c)).map(Condition::describe).collect();
        let contraction =
            |finding: String| self.contraction.map(|value| format!("The contraction, {value:.3}, is {finding}."));
        let mut sentences: Vec<String> = match self.verdict() {
            Verdict::Artifact => vec![format!("The slope, {:.3}, is below {ARTIFACT_SLOPE}.", self.slope)],
            Verdict::Mixed => described(Condition::is_excluded),
            Verdict::Inert | Verdict::Real => described(Condition::holds),
            Verdict::Inconclusive => described(|condition| !condition.holds()),
        };
        let faithful = sentences.is_empty();
        match self.verdict() {
            Verdict::Artifact | Verdict::Mixed => {}
            Verdict::Inert => sentences.extend(contraction(format!("below {INERT_CONTRACTION}"))),
            Verdict::Real => sentences.extend(contraction(format!("above {REAL_CONTRACTION}"))),
            Verdict::Inconclusive => {
                let undecided = format!("neither wholly below {INERT_CONTRACTION} nor wholly above {REAL_CONTRACTION}");
                sentences.extend(contraction(undecided).filter(|_| faithful));
                sentences.extend(self.remedies(runs_needed));
            }
        }
        sentences.join(" ")
    }

    fn remedies(&self, runs_needed: Option<usize>) -> Vec<String> {
        let clipped = self.share_at_ends > MOST_AT_ENDS && !self.conditions().iter().all(Condition::holds);
        let mut remedies = Vec::new();
        if clipped {
            remedies.push(format!(
                "{:.0}% of replies are on the ends of the scale, so clipping alone could distort the line; start \
                 further from the ends, or ask a question whose answer lies between them.",
                100.0 * self.share_at_ends
            ));
        }
        if self.contraction.is_none() {
            remedies.push("The runs start unanimous, so averaging cannot be told from standing still; spread the starting opinions within each run.".into());
        }
        match runs_needed {
            Some(runs) => remedies.push(format!("About {runs} runs in all would settle it, if these estimates hold.")),
            None if remedies.is_empty() => {
                remedies.push("An estimate lies so near a boundary that more runs may not settle it.".into())
            }
            None => {}
        }
        remedies
    }

    pub fn conditions(&self) -> [Condition; 2] {
        let reach = self.scale.span(FAITHFUL_BIAS);
        [
            Condition { name: "slope", measure: self.slope, range: FAITHFUL_SLOPE },
            Condition { name: "bias", measure: self.bias, range: (-reach, reach) },
        ]
    }
}
