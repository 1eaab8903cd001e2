//! What a model can be asked.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::source::Query;
use crate::{AnswerQuery, DrawQuery, Error, Identity, LogitModel, opening};

/// Callers choose their queries by these, so they are stored with the answers for a replay to choose the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Abilities {
    pub(crate) has_distributions: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) tempers_distributions: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) continues_replies: bool,
}

impl Abilities {
    pub(crate) fn of(model: &(impl LogitModel + ?Sized)) -> Self {
        Self {
            has_distributions: model.has_distributions(),
            tempers_distributions: model.tempers_distributions(),
            continues_replies: model.continues_replies(),
        }
    }

    /// Refuses a query that the model would answer as if it were another.
    pub(super) fn check(self, model: &Identity, index: usize, query: Query<'_>) -> Result<(), Error> {
        if let Query::Distribution(whole) | Query::Draw(DrawQuery { query: whole, .. }) = query {
            self.check_distribution(model, whole)?;
        }
        if opening(query.messages()).is_some() && !self.continues_replies {
            let reason = format!(
                "its last message is the assistant's, and {} cannot continue a reply; end with a user message",
                model.name
            );
            return Err(Error::InvalidQuery { index, reason });
        }
        Ok(())
    }

    fn check_distribution(self, model: &Identity, query: &AnswerQuery) -> Result<(), Error> {
        if !self.has_distributions {
            Err(model.lacks("a distribution over whole answers"))
        } else if !self.tempers_distributions && !query.temperature.is_one() {
            Err(model.lacks("a distribution at a temperature other than 1"))
        } else {
            Ok(())
        }
    }
}
