use std::path::{Path, PathBuf};
use std::time::Instant;

use llm_backend::{ChoiceQuery, FailureKind, LogitModel, Message, Outcome, Probability};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use study_tables::Table;

use super::flags::{block_on, claim_out};
use super::progress::{exit_on_ctrl_c, observer};
use super::{ModelFlags, print, say};
use crate::inputs::bytes_of;
use crate::models::{CallFlags, Models};
use crate::{Destination, Error, Result, refuse_if};

const SCORES: &str = "scores.jsonl";

/// First-token log-probabilities for your own prompts, as JSON Lines
#[derive(clap::Args)]
pub(super) struct Args {
    /// One JSON object a line, with `id`, `messages` (each a `role` and `content`) and `choices`
    #[arg(value_name = "PROMPTS.jsonl")]
    prompts: PathBuf,

    /// Threads to compute with; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,

    /// Also keep the scores and raw answers in this folder; if it is in use, they go in a new folder inside it
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Print a dry run's count as JSON; scores always are
    #[arg(long)]
    json: bool,

    // Scripts pass it to every command. Nothing here is random.
    #[arg(long = "seed", hide = true)]
    _seed: Option<u64>,

    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    calls: CallFlags,
}

#[derive(Deserialize)]
struct Prompt {
    id: Value,
    messages: Vec<Message>,
    choices: Vec<String>,
}

#[derive(Serialize)]
struct Score<'a> {
    id: &'a Value,
    logprobs: Vec<Option<f64>>,
    /// The bound on each log-probability that a server did not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<Vec<Option<f64>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let [spec] = &self.models.specs()[..] else {
            return Err(Error::invalid("`doxa score` takes one model; give --model once"));
        };
        let (origins, queries) = read_prompts(&self.prompts)?;
        let blame = |index: usize, reason: &str| {
            let (line, id) = &origins[index];
            Error::invalid(format!("{}, line {line} (id {id}): {reason}", self.prompts.display()))
        };
        self.out.iter().try_for_each(|folder| Destination::At(folder.clone()).check())?;
        let models = Models::new(self.calls.clone())?.observed_by(observer());
        let (outcomes, elapsed) = block_on(self.threads, async {
            exit_on_ctrl_c(!self.calls.no_cache);
            let model = models.open_sampling(spec, None).await?;
            let start = Instant::now();
            match model.score(&queries).await {
                Err(llm_backend::Error::InvalidQuery { index, reason }) => Err(blame(index, &reason)),
                outcomes => Ok((outcomes?, start.elapsed())),
            }
        })?;
        if let Some(plan) = models.plan() {
            let plan = if self.json { serde_json::to_string(&plan)? } else { plan.to_string() };
            return print(|output| writeln!(output, "{plan}"));
        }

        let failures =
            || outcomes.iter().enumerate().filter_map(|(index, outcome)| Some((index, outcome.as_ref().err()?)));
        if let Some((_, failure)) = failures().find(|(_, failure)| failure.kind == FailureKind::NoLogprobs) {
            return Err(Error::invalid(format!("{failure}; score another model, or use `doxa kernel`, which samples")));
        }
        let mut scores = String::new();
        for (((_, id), query), outcome) in origins.iter().zip(&queries).zip(&outcomes) {
            scores += &(serde_json::to_string(&Score::of(id, query, outcome))? + "\n");
        }
        if let Some(out) = &self.out {
            let folder = claim_out(out, "score", SCORES)?;
            study_report::files::write(&folder, SCORES, &scores)?;
            models.write_answers(&folder)?;
        }
        print(|output| output.write_all(scores.as_bytes()))?;
        let loading = models.loading_time();
        let (scoring, loading) = (elapsed.saturating_sub(loading).as_secs_f64(), loading.as_secs_f64());
        say(format_args!("scored {} prompts in {scoring:.3} s, after {loading:.3} s of loading", queries.len()));

        let failed: Vec<_> = failures().filter(|(_, failure)| failure.kind == FailureKind::Call).collect();
        failed.first().map_or(Ok(()), |&(index, failure)| {
            Err(blame(index, &format!("{failure}. {} calls failed; the same command repeats only those", failed.len())))
        })
    }
}

impl<'a> Score<'a> {
    fn of(id: &'a Value, query: &ChoiceQuery, outcome: &'a Outcome<Vec<Probability>>) -> Self {
        let each = |value: fn(Probability) -> Option<f64>| match outcome {
            Ok(choices) => choices.iter().copied().map(value).collect(),
            Err(_) => vec![None; query.choices.len()],
        };
        let at_most = each(|choice| if let Probability::AtMost { logprob } = choice { Some(logprob) } else { None });
        let at_most = at_most.iter().any(Option::is_some).then_some(at_most);
        let error = outcome.as_ref().err().map(|failure| failure.detail.as_str());
        Self { id, logprobs: each(Probability::exact_logprob), at_most, error }
    }
}

/// A prompt's line and its `id`.
type Origin = (usize, Value);

fn read_prompts(path: &Path) -> Result<(Vec<Origin>, Vec<ChoiceQuery>)> {
    let text =
        Table::from_bytes(path.to_string_lossy(), bytes_of(path)?)?.text().replace("\r\n", "\n").replace('\r', "\n");
    let problem = format!("{} is a JSON array; put each prompt on a line, as `jq -c '.[]'` does", path.display());
    refuse_if(text.trim_start().starts_with('['), problem)?;
    let lines = (1..).zip(text.lines()).filter(|(_, text)| !text.trim().is_empty());
    let read = |(line, text): (usize, &str)| {
        let Prompt { id, messages, choices } =
            parse_prompt(text).map_err(|why| Error::invalid(format!("{}, line {line}{why}", path.display())))?;
        Ok(((line, id), ChoiceQuery { messages, choices, seed: 0 }))
    };
    let (origins, queries): (Vec<_>, _) = lines.map(read).collect::<Result<_>>()?;
    refuse_if(origins.is_empty(), format!("{} has no prompts; {FORM}", path.display()))?;
    Ok((origins, queries))
}

const FORM: &str = r#"each line must be one object, such as {"id": 1, "messages": [{"role": "user", "content": "Tea?"}], "choices": ["Yes", "No"]}"#;

/// An error is the rest of a sentence that starts with the line's number.
fn parse_prompt(text: &str) -> std::result::Result<Prompt, String> {
    let mut value: Value = serde_json::from_str(text)
        .map_err(|error| format!(", column {}: this is not whole JSON; {FORM}", error.column()))?;
    if !value.is_object() {
        return Err(format!(": {FORM}"));
    }
    for message in value.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(Value::String(role)) = message.get_mut("role") {
            *role = role.trim().to_lowercase();
        }
    }
    let id = value.get("id").map(|id| format!(" (id {id})")).unwrap_or_default();
    serde_json::from_value(value).map_err(|error| format!("{id}: {error}; {FORM}"))
}
