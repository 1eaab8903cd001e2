//! Cautions about ratings and societies.

use serde::Serialize;

/// A caution about ratings and societies.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum OpinionCaution {}
