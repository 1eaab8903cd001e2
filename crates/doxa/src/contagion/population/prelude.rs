//! What every population experiment is written with.

pub(super) use belief_kernel::Level;
pub(super) use netsim::{DEFAULT_CUTOFF, Placement, Rule, Selection, Simulation};
pub(super) use serde::Serialize;
pub(super) use social_graph::{GraphSource, Topology};
pub(super) use study_report::{Axis, Section, TidyTable, in_order, row, table, words::percent};
pub(super) use study_stats::Estimate;

pub(super) use super::agents::by_claim;
pub(super) use super::basis::ByClaim;
pub(super) use super::outcomes::{basis_tables, by_name, claims_axis, outcome_tables, reported, shown_blocks};
pub(super) use super::settings::{population_settings, population_subjects, small_world};
pub(super) use super::society::Society;
pub(super) use crate::Sample;
pub(super) use crate::cascade::SeedGroup;
pub(super) use crate::cascade::cast::{Group, check_cutoff};
pub(super) use crate::caution::BeliefCaution;
pub(super) use crate::contagion::drawing::{Canvas, from_to, quoted};
pub(super) use crate::{Context, Error, Experiment, Outcome, OutcomeOf, Result, Subject};
pub(super) use study_stats::Repeats;
