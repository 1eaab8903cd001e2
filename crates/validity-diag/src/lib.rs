//! Tests whether a society's consensus is social averaging or the model's own prior.
