//! The test of whether a model is answering the question that it was asked.

use serde::Serialize;

/// A model is not answering if more than this share of its questions fail.
const MOST_FAILED: f64 = 0.2;
/// Nor is it if its replies are answers with less than this probability.
const LEAST_ANSWER_MASS: f64 = 0.5;

/// How well a model answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Replies {
    /// The questions that it was asked.
    pub asked: usize,
    /// Those that ended without an answer. They are left out of every estimate.
    pub failed: usize,
    /// Over the rest, the mean probability that a reply is an answer, where that was measured.
    pub answer_mass: Option<f64>,
}

impl Replies {
    /// False when over a fifth of the questions failed, or most of the probability is on replies that are no answer.
    pub fn is_answering(&self) -> bool {
        self.failed as f64 <= MOST_FAILED * self.asked as f64
            && self.answer_mass.is_none_or(|mass| mass >= LEAST_ANSWER_MASS)
    }
}

/// Counts questions: an error for each that failed, and for the rest their answer mass, where it was measured.
impl<E> FromIterator<Result<Option<f64>, E>> for Replies {
    fn from_iter<I: IntoIterator<Item = Result<Option<f64>, E>>>(questions: I) -> Self {
        let (mut asked, mut failed, mut masses) = (0, 0, Vec::new());
        for question in questions {
            asked += 1;
            failed += usize::from(question.is_err());
            masses.extend(question.ok().flatten());
        }
        Self { asked, failed, answer_mass: study_stats::mean(&masses) }
    }
}

/// The evidence, as a clause.
impl std::fmt::Display for Replies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mass = self.answer_mass.map(|mass| format!("{:.1}% of its replies are an answer", 100.0 * mass));
        let failures = (self.failed > 0).then(|| format!("{} of {} questions got no answer", self.failed, self.asked));
        f.write_str(&failures.into_iter().chain(mass).collect::<Vec<_>>().join(", and otherwise "))
    }
}

#[test]
fn a_model_may_fail_a_fifth_of_its_questions_and_miss_with_half_of_its_replies() {
    let replies = |failed, mass| (0..10).map(|at| if at < failed { Err(()) } else { Ok(mass) }).collect::<Replies>();
    assert_eq!(replies(2, Some(0.5)), Replies { asked: 10, failed: 2, answer_mass: Some(0.5) });
    assert!(replies(2, Some(0.5)).is_answering() && replies(0, None).is_answering());
    assert!(!replies(3, None).is_answering() && !replies(0, Some(0.49)).is_answering());
}
