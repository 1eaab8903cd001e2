//! Tests belief-kernel on scripted models and planted agents.

mod asking;
mod coherence;
mod files;
mod live;
mod measuring;
mod scripted;
mod simulating;
mod thresholds;
mod wordings;
