//! What a run's calls came to, or would come to, in words.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;

use llm_backend::rating::Sampling;
use llm_backend::store::ModelRecord;
use llm_backend::{Identity, Plan};
use serde::Serialize;
use serde_json::Value;

use super::ModelSpec;
#[cfg(feature = "http")]
use super::spec::Place;

/// What a dry run found that a command needs, beyond the answers already stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Needs {
    /// The calls, if every reply is readable and every server shows log-probabilities.
    pub calls: u64,
    /// The calls, if every reply is asked for as often as it may be and no server shows log-probabilities.
    pub most_calls: u64,
    /// Tokens read by `calls`. It is an estimate for a hosted model.
    pub prompt_tokens: u64,
    /// The most tokens that `calls` write.
    pub completion_tokens: u64,
    /// Roughly the most tokens that local models compute for `calls`, counting what prompts share once.
    pub distinct_tokens: u64,
    /// US dollars for the tokens read and written, on the models whose prices were given.
    pub cost: Option<f64>,
    /// US dollars for `most_calls`, if every reply runs to its limit.
    pub most_cost: Option<f64>,
}

impl Needs {
    /// `samples` is how many replies stand in for a choice's log-probabilities, if they may be missing.
    #[cfg_attr(not(feature = "http"), allow(unused_variables, reason = "only a server has prices"))]
    pub(super) fn add(&mut self, plan: Plan, spec: &ModelSpec, samples: Option<NonZeroU32>, continues_replies: bool) {
        let written = plan.completion_tokens + plan.reply_calls * u64::from(spec.reasoning_tokens.unwrap_or(0));
        #[cfg(feature = "http")]
        if let Ok(Place::Hosted(_, options)) = spec.place()
            && let Some(prices) = options.prices
        {
            *self.cost.get_or_insert(0.0) += prices.of(plan.prompt_tokens, written);
            *self.most_cost.get_or_insert(0.0) +=
                options.most_usage(plan, samples, continues_replies).cost.unwrap_or(0.0);
        }
        let repeats = u64::from(Sampling::default().attempts.get() - 1);
        let samples = samples.map_or(0, |samples| u64::from(samples.get()));
        self.calls += plan.calls;
        self.most_calls += plan.calls + plan.reply_calls * repeats + plan.choice_calls * samples;
        self.prompt_tokens += plan.prompt_tokens;
        self.completion_tokens += written;
        self.distinct_tokens += plan.distinct_tokens;
    }
}

impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, most_calls, prompt_tokens, completion_tokens, cost, most_cost, .. } = self;
        write!(f, "Dry run: {calls} calls beyond those already stored, ")?;
        write!(f, "which read about {prompt_tokens} tokens and write at most {completion_tokens}")?;
        if let (Some(cost), Some(most_cost)) = (cost, most_cost) {
            write!(f, ". The cost is from about ${cost:.4} up to ${most_cost:.4}")?;
        }
        if most_calls > calls {
            write!(
                f,
                ".\nUnreadable replies, or a server without log-probabilities, could take it to {most_calls} calls"
            )?;
        }
        f.write_str(".")
    }
}

/// What a reader of the results must know about the calls behind them.
pub(super) fn notes(record: &ModelRecord) -> Vec<String> {
    let (name, calls) = (&record.identity.name, record.calls);
    let mut notes = Vec::new();
    if let Some(served) = served_instead(&record.identity) {
        notes.push(format!("The server does not list {name}. These answers are from its only model, {served}."));
    }
    if record.without_logprobs > 0 {
        notes.push(format!(
            "{name} showed no log-probabilities that settle its choices for {} prompts, so those were measured by sampling replies.",
            record.without_logprobs
        ));
    }
    if record.failed > 0 {
        notes.push(format!(
            "{} of {calls} calls to {name} failed and are left out; the same command repeats only those.",
            record.failed
        ));
    }
    if record.refused > 0 {
        notes.push(format!("{name} or its provider declined {} of {calls} calls.", record.refused));
    }
    // Fingerprints alone differ between a service's machines, and are left to the record.
    let mut sources = BTreeMap::<_, u64>::new();
    for (responder, calls) in &record.responders {
        let source: Vec<_> = responder.model.iter().chain(&responder.provider).map(String::as_str).collect();
        *sources.entry(source.join(" at ")).or_default() += calls;
    }
    sources.remove("");
    if sources.len() > 1 {
        let sources: Vec<_> = sources.iter().map(|(source, calls)| format!("{source} ({calls} calls)")).collect();
        notes.push(format!(
            "The answers for {name} mix several sources: {}. On OpenRouter, --provider keeps to one.",
            sources.join(", ")
        ));
    }
    notes
}

/// The name under which a server lists the model, if that is another. llama-server answers to any name.
fn served_instead(identity: &Identity) -> Option<String> {
    let listed: Value = serde_json::from_str(identity.details.get("serves")?).ok()?;
    let served = listed["id"].as_str()?;
    // A path may be shown by several of its parts.
    let names = [identity.name.as_str(), identity.name.rsplit('+').next()?];
    (!names.contains(&served) && !names.contains(&served.trim_end_matches(":latest"))).then(|| served.to_owned())
}
