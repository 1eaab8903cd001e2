//! How long a study will take, said before it starts.

use std::sync::Arc;
use std::time::Instant;

use llm_backend::Message;
use llm_backend::local::{LocalModel, LocalOptions};
use llm_backend::rating::{Rater, RatingQuery, Sampling};

use super::flags::block_on;
use super::{RunFlags, say};
use crate::models::{CallFlags, ModelSpec, Models, Needs};
use crate::{Context, Result, Study};

impl RunFlags {
    /// Says how many calls the study needs on each model and about how long they will take, and then [runs](Self::run) it.
    ///
    /// The calls are counted by a dry run. A local model is timed on a few prompts; a server is sent none.
    pub fn run_with_estimate(&self, study: Study) -> Result<()> {
        let calls = &self.calls;
        if !study.needs_model() || calls.dry_run || calls.offline || calls.replay.is_some() {
            return self.run(study);
        }
        let specs = self.models.applied_to(&study.header.models)?;
        block_on(self.output.threads, async {
            for spec in specs.into_iter().map(ModelSpec::resolved) {
                let needs = self.rehearse(&study, &spec).await?;
                say(format_args!("{}: {}", spec.name, self.duration(&spec, &needs).await?));
            }
            Ok(())
        })?;
        // The threads have been started, which can be done only once.
        let mut flags = self.clone();
        flags.output.threads = None;
        flags.run(study)
    }

    async fn rehearse(&self, study: &Study, spec: &ModelSpec) -> Result<Needs> {
        let models = Models::new(CallFlags { dry_run: true, ..self.calls.clone() })?;
        let context = Context::new(self.output.seed.unwrap_or(study.header.seed), &[models.open(spec).await?]);
        let context = context.reading_from(&study.base, &study.header.inputs);
        for step in study.steps.iter().filter(|step| step.experiment.needs_model()) {
            step.experiment.run(&context).await?;
        }
        Ok(models.plan().unwrap_or_default())
    }

    async fn duration(&self, spec: &ModelSpec, needs: &Needs) -> Result<String> {
        let Needs { calls, distinct_tokens, .. } = *needs;
        Ok(if calls == 0 {
            "every answer is already stored.".into()
        } else if spec.base_url.is_some() {
            let at_once = self.calls.limits().concurrency.get();
            let time = in_words(calls as f64 / f64::from(at_once));
            format!("{calls} new calls, about {time} if each takes a second and {at_once} run at once.")
        } else {
            let rate = tokens_a_second(spec).await?;
            let time = in_words(distinct_tokens as f64 / rate);
            format!(
                "{calls} new calls and up to {distinct_tokens} tokens, about {time} at the {rate:.0} a second measured here."
            )
        })
    }
}

async fn tokens_a_second(spec: &ModelSpec) -> Result<f64> {
    let options = LocalOptions { precision: spec.precision.unwrap_or_default(), ..LocalOptions::default() };
    let model = Arc::new(LocalModel::open(&spec.name, options)?);
    model.load()?;
    let query = |number: u64| {
        let prompt =
            format!("{number}. {}Reply with a number from 0 to 100.", "This only times the model. ".repeat(16));
        RatingQuery { messages: vec![Message::user(prompt)], seed: number }
    };
    let start = Instant::now();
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
