//! How long a study will take, said before it starts.

use super::say;
use crate::models::{CallFlags, Models};
use crate::{Checked, Result, Subject};

/// Says how many calls the study needs on each model, and about how long they will take.
pub(super) async fn say_duration(study: &mut Checked, flags: &CallFlags) -> Result<()> {
    if flags.dry_run || flags.offline || flags.replay.is_some() || study.models().is_empty() {
        return Ok(());
    }
    // Each is counted apart, but a mixed society needs them all at once.
    let (specs, mut counters, mut subjects) = (study.models(), Vec::new(), Vec::new());
    for spec in &specs {
        let models = Models::new(CallFlags { dry_run: true, ..flags.clone() })?;
        subjects.push(Subject::from_model(models.open(spec).await?));
        counters.push(models);
    }
    study.rehearse(&subjects).await?;
    for (spec, models) in specs.iter().zip(&counters) {
        let needs = models.plan().unwrap_or_default();
        let calls = needs.calls;
        let duration = match spec.base_url {
            _ if calls == 0 => "every answer is already stored".into(),
            #[cfg(feature = "local")]
            None => {
                let (tokens, rate) = (needs.distinct_tokens, tokens_a_second(spec).await?);
                let time = in_words(tokens as f64 / rate);
                format!(
                    "{calls} new calls and up to {tokens} tokens, about {time} at the {rate:.0} a second measured here"
                )
            }
            _ => {
                format!("{calls} new calls, about {} of a server's time if each takes a second", in_words(calls as f64))
            }
        };
        say(format_args!("{}: {duration}.", spec.name));
    }
    Ok(())
}

#[cfg(feature = "local")]
async fn tokens_a_second(spec: &crate::models::ModelSpec) -> Result<f64> {
    use llm_backend::Message;
    use llm_backend::local::{LocalModel, LocalOptions};
    use llm_backend::rating::{Rater, RatingQuery, Sampling};

    let options = LocalOptions { precision: spec.precision.unwrap_or_default(), ..LocalOptions::default() };
    let model = std::sync::Arc::new(LocalModel::open(&spec.name, options)?);
    model.load()?;
    let query = |number: u64| {
        let prompt =
            format!("{number}. {}Reply with a number from 0 to 100.", "This only times the model. ".repeat(16));
        RatingQuery { messages: vec![Message::user(prompt)], seed: number }
    };
    let start = std::time::Instant::now();
    Rater::new(model.clone(), Sampling::default()).expected(&(0..6).map(query).collect::<Vec<_>>()).await?;
    Ok(model.computed_tokens() as f64 / start.elapsed().as_secs_f64())
}

fn in_words(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{:.0} seconds", seconds.max(2.0)),
        ..5400.0 => format!("{:.0} minutes", seconds / 60.0),
        _ => format!("{:.1} hours", seconds / 3600.0),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_take_a_unit_that_suits_them() {
        assert_eq!(
            [0.1, 45.0, 600.0, 9000.0].map(super::in_words),
            ["2 seconds", "45 seconds", "10 minutes", "2.5 hours"]
        );
    }
}
