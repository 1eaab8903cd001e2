//! Cautions about kernels and cascades.

use serde::Serialize;

/// A caution about kernels and cascades.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum BeliefCaution {}
