//! Ratings from 0 to 100, read in the best way that a model allows.
//!
//! A [`Rater`] takes them from the exact distribution where the model has one, and from parsed replies elsewhere.
//! Each [`Rating`] says which.
//!
//! ```
//! use llm_backend::rating::{Unreadable, parse_rating};
//!
//! assert_eq!(parse_rating("<think>maybe 10, or 90</think>**42**"), Ok(42.0));
//! assert_eq!(parse_rating("140"), Err(Unreadable::OutOfRange));
//! ```

mod choice;
mod parse;
mod replies;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

pub use choice::parse_choice;
pub use parse::{Unreadable, parse_rating, strip_reasoning};
pub use replies::{Read, Sampling, read_replies};

use crate::{
    AnswerDistribution, AnswerQuery, DrawQuery, Error, Failure, FailureKind, LanguageModel, Message, Outcome,
    Temperature,
};

/// The whole answers, each at the position of its value.
static ANSWERS: LazyLock<Arc<[String]>> = LazyLock::new(|| (0..=100).map(|value: u8| value.to_string()).collect());

/// A conversation whose reply should be a number from 0 to 100.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RatingQuery {
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// Fixes a draw or a sampled reply. Replicates differ in their seeds.
    pub seed: u64,
}

/// A number from 0 to 100, which knows how it was measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// The number.
    pub value: f64,
    /// Where it came from.
    pub source: Source,
}

/// How a [`Rating`] was measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The mean of the exact distribution, given that the reply is a rating.
    Exact {
        /// The probability that the reply is a rating.
        answer_mass: f64,
    },
    /// One draw from the exact distribution.
    Drawn,
    /// Parsed from one sampled reply.
    Sampled {
        /// The reply as written.
        raw: String,
        /// The replies that it took to get a readable one.
        attempts: u32,
    },
}

/// Asks a model for ratings.
#[derive(Clone)]
pub struct Rater {
    model: Arc<dyn LanguageModel>,
    sampling: Sampling,
}

impl Rater {
    /// A rater at the temperature of `sampling`, which also says how to sample replies where it has to.
    pub fn new(model: Arc<dyn LanguageModel>, sampling: Sampling) -> Self {
        Self { model, sampling }
    }

    /// Whether [`Self::expected`] is free of sampling noise, so that asking twice adds nothing.
    pub fn is_exact(&self) -> bool {
        self.model.has_distributions() && (self.sampling.temperature == 1.0 || self.model.tempers_distributions())
    }

    /// For estimators: the mean of each exact distribution, or else one sampled reply.
    pub async fn expected(&self, queries: &[RatingQuery]) -> Result<Vec<Outcome<Rating>>, Error> {
        if !self.is_exact() {
            return self.sampled(queries).await;
        }
        let temperature = self.temperature()?;
        let queries: Vec<_> = queries.iter().map(|query| answer_query(query, temperature)).collect();
        let outcomes = self.model.distribution(&queries).await?;
        Ok(outcomes.into_iter().map(|outcome| mean_rating(&outcome?)).collect())
    }

    /// For societies: a seeded draw from each exact distribution, or else one sampled reply.
    pub async fn drawn(&self, queries: &[RatingQuery]) -> Result<Vec<Outcome<Rating>>, Error> {
        if !self.is_exact() {
            return self.sampled(queries).await;
        }
        let temperature = self.temperature()?;
        let draw = |query: &RatingQuery| DrawQuery { query: answer_query(query, temperature), seed: query.seed };
        let outcomes = self.model.draw(&queries.iter().map(draw).collect::<Vec<_>>()).await?;
        Ok(outcomes.into_iter().map(|outcome| Ok(Rating { value: outcome? as f64, source: Source::Drawn })).collect())
    }

    fn temperature(&self) -> Result<Temperature, Error> {
        Temperature::new(self.sampling.temperature).map_err(|error| Error::Backend(Box::new(error)))
    }

    async fn sampled(&self, queries: &[RatingQuery]) -> Result<Vec<Outcome<Rating>>, Error> {
        let queries: Vec<_> = queries.iter().map(|query| self.sampling.query(&query.messages, query.seed)).collect();
        let outcomes = read_replies(self.model.as_ref(), &queries, self.sampling.attempts, |reply| {
            if reply.cut_off { Err(Unreadable::CutOff) } else { parse_rating(&reply.text) }
        })
        .await?;
        let rating = |Read { value, raw, attempts }| Rating { value, source: Source::Sampled { raw, attempts } };
        Ok(outcomes.into_iter().map(|outcome| outcome.map(rating)).collect())
    }
}

fn answer_query(query: &RatingQuery, temperature: Temperature) -> AnswerQuery {
    AnswerQuery { messages: query.messages.clone(), answers: Arc::clone(&ANSWERS), temperature }
}

fn mean_rating(distribution: &AnswerDistribution) -> Outcome<Rating> {
    let answer_mass: f64 = distribution.probabilities.iter().sum();
    // Otherwise the branches that were not followed could outweigh those that the mean rests on.
    if answer_mass > distribution.pruned.max(0.0) {
        let total: f64 = distribution.probabilities.iter().zip(0_u8..).map(|(p, value)| p * f64::from(value)).sum();
        return Ok(Rating { value: (total / answer_mass).min(100.0), source: Source::Exact { answer_mass } });
    }
    Err(Failure::new(FailureKind::Unreadable, "the model puts almost no probability on a number from 0 to 100"))
}
