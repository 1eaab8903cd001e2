//! "Coherence-Driven Belief Formation and Population Dynamics of Contagion in LLM Agents".

mod figure_1;
mod figure_2;
mod published;
mod review;

pub(super) use review::review;
