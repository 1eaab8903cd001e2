//! Measure, forecast and validate societies of language-model agents.
