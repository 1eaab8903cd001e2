//! Tests belief-kernel on scripted models and planted agents.

mod coherence;
mod files;
mod measuring;
mod scripted;
mod thresholds;
