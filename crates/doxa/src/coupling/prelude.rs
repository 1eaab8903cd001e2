//! What every experiment on agents is written with.

pub(crate) use std::path::PathBuf;

pub(crate) use coupling_gain::{Framing, Gamma, Persona, Sweep, Topic};
pub(crate) use serde::{Deserialize, Serialize};
pub(crate) use smart_default::SmartDefault;
pub(crate) use study_report::words::{shown, shown_to};
pub(crate) use study_report::{Axis, Figure, Section, TidyTable, by_position, table};
pub(crate) use study_stats::Estimate;

pub(crate) use super::agents::{Agents, check_names};
pub(crate) use super::interview::{Casting, Interview};
pub(crate) use super::population::{Enrolment, Population};
pub(crate) use super::record::Interviewed;
pub(crate) use super::societies::Venue;
pub(crate) use super::survey::Survey;
pub(crate) use super::words::{TOO_FEW, models, scale, section_on, word};
pub(crate) use super::{by_group, logs};
pub(crate) use crate::Sample;
pub(crate) use crate::caution::OpinionCaution;
pub(crate) use crate::named::{Named, builtin};
pub(crate) use crate::{Context, Error, Experiment, Measured, Outcome, OutcomeOf, Result, Subject, refuse_if};
pub(crate) use study_stats::Repeats;
