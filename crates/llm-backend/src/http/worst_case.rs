//! The most that a plan can come to on a server.

use std::num::NonZeroU32;

use super::HttpOptions;
use super::dialect::DIALECTS;
use super::errand::RETRIES_FOR_LOGPROBS;
use super::walk::MOST_REQUESTS;
use crate::rating::Sampling;
use crate::stack::SAMPLED_TOKENS;
use crate::{Plan, Usage};

impl HttpOptions {
    /// What `plan` takes if every reply is asked for as often as it may be and runs to its limit, and every choice is
    /// first looked for in log-probabilities and then counted in `samples` replies. Requests that fail are extra.
    pub fn most_usage(&self, plan: Plan, samples: Option<NonZeroU32>, continues_replies: bool) -> Usage {
        let attempts = u64::from(Sampling::default().attempts.get());
        let samples = samples.map_or(0, |samples| u64::from(samples.get()));
        let lists = if continues_replies { MOST_REQUESTS as u64 } else { 1 + u64::from(RETRIES_FOR_LOGPROBS) };
        // Some servers take no limit below this, and the user may have set another.
        let floor = DIALECTS.iter().map(|dialect| dialect.min_length).chain(self.stated_length()).max().unwrap_or(0);
        let (floor, reasoning) = (u64::from(floor), u64::from(self.reasoning_tokens));

        let replies = plan.completion_tokens - plan.choice_calls + plan.reply_calls * (floor + reasoning);
        let for_a_choice = lists * floor + samples * floor.max(u64::from(SAMPLED_TOKENS) + reasoning);
        let prompt_tokens =
            (plan.prompt_tokens - plan.choice_prompt_tokens) * attempts + plan.choice_prompt_tokens * (lists + samples);
        let completion_tokens = (replies * attempts).saturating_add(plan.choice_calls.saturating_mul(for_a_choice));
        Usage { prompt_tokens, completion_tokens, cost: self.prices.map(|it| it.of(prompt_tokens, completion_tokens)) }
    }

    /// The token limit that the user's own fields set.
    pub(super) fn stated_length(&self) -> Option<u32> {
        let stated = |field| self.extra_body.get(field)?.as_u64()?.try_into().ok();
        stated("max_tokens").max(stated("max_completion_tokens"))
    }
}
