//! The layer that answers from what is kept, and keeps what is new.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::{Description, StoreError, json};
use crate::stack::source::{Call, Deliver, Query, Source};
use crate::{Error, Failure, FailureKind, Identity, ModelStack, opening};

/// A digest of a model's identity and a query. How it is made is part of the store's format.
pub(super) type Key = [u8; 32];

pub(super) struct Keys(blake3::Hasher);

impl Keys {
    pub(super) fn of(identity: &Identity) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(json(identity).as_bytes());
        Self(hasher)
    }

    pub(super) fn key(&self, query_json: &str) -> Key {
        *self.0.clone().update(query_json.as_bytes()).finalize().as_bytes()
    }
}

/// A query's JSON. Unmarked, a final assistant message stands for a closed turn, as files from release 0.1.0 hold.
fn stored_form(query: &Query<'_>) -> String {
    if opening(query.messages()).is_some() { format!(r#"{{"continued":{}}}"#, json(query)) } else { json(query) }
}

/// Somewhere to keep one model's calls.
pub(super) trait Shelf: Send + Sync {
    /// Looks up each query, given with its JSON.
    fn find(&self, queries: &[(Key, String)]) -> Result<Vec<Option<Call>>, StoreError>;

    /// Keeps each call. Where another caller was first, it swaps in that caller's, so that all agree.
    fn keep(&self, calls: &mut [(Key, Call)]) -> Result<(), StoreError>;
}

/// What a [`Recall`] layer does with its shelf.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub(super) keeps: bool,
    /// Whether a call that did not complete is made again.
    pub(super) repeats_failed: bool,
}

pub(super) fn is_incomplete(call: &Call) -> bool {
    matches!(call.outcome, Err(Failure { kind: FailureKind::Call, .. }))
}

/// Adds a layer to `stack`.
pub(super) fn over(stack: ModelStack, model: &Description, shelf: Arc<dyn Shelf>, policy: Policy) -> ModelStack {
    stack.wrap(|below| Recall { below, shelf, keys: Keys::of(&model.identity), policy })
}

/// A stack that has only the shelf to answer from.
pub(super) fn replay(model: &Description, shelf: Arc<dyn Shelf>, path: &Path) -> ModelStack {
    let absent = ModelStack::from_source(model.identity.clone(), model.abilities, |_| Absent(path.to_owned()));
    over(absent, model, shelf, Policy { keeps: false, repeats_failed: false })
}

struct Absent(PathBuf);

#[async_trait]
impl Source for Absent {
    async fn ask(&self, queries: &[Query<'_>], _: &Deliver<'_>) -> Result<(), Error> {
        Err(StoreError::Missing { path: self.0.clone(), missing: queries.len() }.into())
    }
}

struct Recall {
    below: Box<dyn Source>,
    shelf: Arc<dyn Shelf>,
    keys: Keys,
    policy: Policy,
}

#[async_trait]
impl Source for Recall {
    async fn ask(&self, queries: &[Query<'_>], deliver: &Deliver<'_>) -> Result<(), Error> {
        let keyed: Vec<_> = queries.iter().map(stored_form).map(|query| (self.keys.key(&query), query)).collect();
        let found = self.shelf.find(&keyed)?;
        let keys: Vec<Key> = keyed.into_iter().map(|(key, _)| key).collect();

        let (mut known, mut to_ask) = (Vec::new(), Vec::new());
        let mut waiting = HashMap::<Key, Vec<usize>>::new();
        for (index, call) in found.into_iter().enumerate() {
            if let Some(call) = call.filter(|call| !(self.policy.repeats_failed && is_incomplete(call))) {
                known.push((index, call));
                continue;
            }
            let twins = waiting.entry(keys[index]).or_default();
            if twins.is_empty() {
                to_ask.push(index);
            }
            twins.push(index);
        }
        deliver(known)?;

        let kept = |block: Vec<(usize, Call)>| {
            let mut calls: Vec<_> = block.into_iter().map(|(index, call)| (keys[index], call)).collect();
            if self.policy.keeps {
                self.shelf.keep(&mut calls)?;
            }
            let for_twins = |(key, call): (Key, Call)| {
                let twins = &waiting[&key];
                twins.iter().copied().zip(std::iter::repeat_n(call, twins.len()))
            };
            deliver(calls.into_iter().flat_map(for_twins).collect())
        };
        self.below.ask_some(queries, &to_ask, &kept).await
    }
}
