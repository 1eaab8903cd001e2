use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::recall::{self, Key, Keys, Policy, Shelf};
use super::{Description, StoreError, json};
use crate::stack::source::Call;
use crate::{Error, FailureKind, Identity, ModelStack, Responder, Usage, lock};

const FORMAT: u32 = 1;

/// Every call of one run: the exact prompt, the raw answer or failure, and who answered.
///
/// Under a transcript a query is asked once in a run, even if it fails, so a replay takes the same course as the run.
///
/// The file is JSON Lines. The first line is `{"format", "models"}`, and each other is `{"model", "query", "call"}`,
/// where `model` is a position in `models`.
#[derive(Default)]
pub struct Transcript {
    /// Where it was loaded from.
    path: PathBuf,
    models: Mutex<Vec<Arc<Calls>>>,
}

/// One model's part of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelRecord {
    /// Which model was asked.
    pub identity: Identity,
    /// The distinct queries, whether the model or a store answered them.
    pub calls: u64,
    /// The calls that did not complete.
    pub failed: u64,
    /// The calls that the model or its provider declined.
    pub refused: u64,
    /// The calls that brought nothing to read.
    pub unreadable: u64,
    /// The calls for log-probabilities that brought none, or too few to settle the choices.
    pub without_logprobs: u64,
    /// What the calls took when they were first made.
    pub usage: Usage,
    /// Who a server says answered, and how often.
    pub responders: Vec<(Responder, u64)>,
}

/// One model's calls, in the order that they were first asked.
struct Calls {
    model: Description,
    is_dry_run: bool,
    rows: Mutex<Rows>,
}

#[derive(Default)]
struct Rows {
    positions: HashMap<Key, usize>,
    /// Each query's JSON, and its call once there is one.
    rows: Vec<(String, Option<Call>)>,
}

impl Rows {
    fn slot(&mut self, key: Key, query: &str) -> &mut Option<Call> {
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.rows.push((query.to_owned(), None));
            self.rows.len() - 1
        });
        &mut self.rows[position].1
    }
}

impl Shelf for Calls {
    fn find(&self, queries: &[(Key, String)]) -> Result<Vec<Option<Call>>, StoreError> {
        let mut rows = lock(&self.rows);
        Ok(queries.iter().map(|(key, query)| rows.slot(*key, query).clone()).collect())
    }

    fn keep(&self, calls: &mut [(Key, Call)]) -> Result<(), StoreError> {
        let mut rows = lock(&self.rows);
        for (key, call) in calls {
            // `find` has already made the row, with its query.
            match rows.slot(*key, "") {
                Some(first) => call.clone_from(first),
                empty => *empty = Some(call.clone()),
            }
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Header<M> {
    format: u32,
    models: M,
}

#[derive(Deserialize)]
struct Line {
    model: usize,
    query: serde_json::Value,
    call: Call,
}

impl Transcript {
    /// Reads a file that [`Self::write`] wrote.
    pub fn load(path: &Path) -> Result<Self, StoreError> {
        let io = |error: io::Error| StoreError::Io { path: path.to_owned(), reason: error.to_string() };
        let damaged = |line: usize, reason: &dyn std::fmt::Display| StoreError::Damaged {
            path: path.to_owned(),
            reason: format!("line {line}: {reason}"),
        };
        let mut lines = BufReader::new(File::open(path).map_err(io)?).lines();
        let first = lines.next().transpose().map_err(io)?.unwrap_or_default();
        let header: Header<serde_json::Value> =
            serde_json::from_str(first.trim_start_matches('\u{feff}')).map_err(|error| damaged(1, &error))?;
        if header.format > FORMAT {
            return Err(StoreError::Newer { path: path.to_owned(), format: header.format });
        }
        let models: Vec<Description> = serde_json::from_value(header.models).map_err(|error| damaged(1, &error))?;
        let keys: Vec<_> = models.iter().map(|model| Keys::of(&model.identity)).collect();
        let models: Vec<_> = models.into_iter().map(|model| Calls::new(model, false)).collect();
        for (number, text) in (2..).zip(lines) {
            let text = text.map_err(io)?;
            if text.trim().is_empty() {
                continue;
            }
            let line: Line = serde_json::from_str(&text).map_err(|error| damaged(number, &error))?;
            let calls = models.get(line.model).ok_or_else(|| damaged(number, &"no such model"))?;
            let query = json(&line.query);
            *lock(&calls.rows).slot(keys[line.model].key(&query), &query) = Some(line.call);
        }
        Ok(Self { path: path.to_owned(), models: Mutex::new(models) })
    }

    /// Writes every finished call. It refuses the placeholders of a dry run.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        let models = lock(&self.models);
        if models.iter().any(|calls| calls.is_dry_run) {
            return Err(io::Error::other("a dry run has no answers to save"));
        }
        let descriptions: Vec<_> = models.iter().map(|calls| &calls.model).collect();
        writeln!(out, "{}", json(&Header { format: FORMAT, models: descriptions }))?;
        for (model, calls) in models.iter().enumerate() {
            for (query, call) in &lock(&calls.rows).rows {
                if let Some(call) = call {
                    writeln!(out, r#"{{"model":{model},"query":{query},"call":{}}}"#, json(call))?;
                }
            }
        }
        out.flush()
    }

    /// A model that gives the outcomes recorded under `handle`, and stops at any it lacks.
    pub fn replay(&self, handle: &str) -> Result<ModelStack, Error> {
        let models = lock(&self.models);
        let found = Description::position(models.iter().map(|calls| &calls.model), handle, &self.path)?;
        Ok(recall::replay(&models[found].model, models[found].clone(), &self.path))
    }

    /// A summary for each model.
    pub fn records(&self) -> Vec<ModelRecord> {
        lock(&self.models).iter().map(|calls| calls.record()).collect()
    }
}

impl Calls {
    fn new(model: Description, is_dry_run: bool) -> Arc<Self> {
        Arc::new(Self { model, is_dry_run, rows: Mutex::default() })
    }

    fn record(&self) -> ModelRecord {
        let rows = lock(&self.rows);
        let calls = || rows.rows.iter().filter_map(|(_, call)| call.as_ref());
        let count = |kind| calls().filter(|call| call.outcome.as_ref().is_err_and(|why| why.kind == kind)).count();
        let (mut usage, mut responders) = (Usage::default(), BTreeMap::new());
        for call in calls() {
            usage.add(call.usage);
            if let Some(responder) = &call.responder {
                *responders.entry(responder).or_insert(0) += 1;
            }
        }
        ModelRecord {
            identity: self.model.identity.clone(),
            calls: calls().count() as u64,
            failed: count(FailureKind::Call) as u64,
            refused: count(FailureKind::Refused) as u64,
            unreadable: count(FailureKind::Unreadable) as u64,
            without_logprobs: count(FailureKind::NoLogprobs) as u64,
            usage,
            responders: responders.into_iter().map(|(responder, calls)| (responder.clone(), calls)).collect(),
        }
    }
}

impl ModelStack {
    /// Records in `transcript` every call that reaches this level. [`Transcript::replay`] finds the model again by
    /// `handle`.
    #[must_use]
    pub fn with_transcript(self, transcript: &Transcript, handle: &str) -> Self {
        let model = Description::of(&self, handle);
        let mut models = lock(&transcript.models);
        let same = models.iter().find(|calls| calls.model == model && calls.is_dry_run == self.is_dry_run).cloned();
        let calls = same.unwrap_or_else(|| {
            let calls = Calls::new(model.clone(), self.is_dry_run);
            models.push(calls.clone());
            calls
        });
        recall::over(self, &model, calls, Policy { keeps: true, repeats_failed: false })
    }
}
