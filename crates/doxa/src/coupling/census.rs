//! Results by class, by name and by group, where there is a roster.

use opinion_dynamics::Standing;
use serde::Serialize;
use study_stats::Estimate;

/// What is found about the parts of a population. It is empty without a roster.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Census {
    /// What the probes found for each class.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<ClassResult>,
    /// Where each member ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<MemberResult>,
    /// Where the members ended who have each value of `group_by`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<GroupResult>,
}

/// One measure of the members who share a model and a persona.
#[derive(Clone, Debug, Serialize)]
pub struct ClassResult {
    /// The topic's name.
    pub topic: String,
    /// Their model's label.
    pub model: String,
    /// Their persona's name.
    pub persona: String,
    /// How many they are.
    pub members: usize,
    /// How many of them never change.
    pub committed: usize,
    /// What was measured.
    pub measure: String,
    /// Its value.
    pub value: Option<Estimate>,
}

/// The societies that a result is about.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Occasion {
    /// The topic's name.
    pub topic: String,
    /// The name of the experiment's persona.
    pub condition: String,
    /// The network's name.
    pub network: String,
}

/// One member, over the complete runs.
#[derive(Clone, Debug, Serialize)]
pub struct MemberResult {
    /// The societies.
    #[serde(flatten)]
    pub occasion: Occasion,
    /// Its name.
    pub node: String,
    /// Its model's label.
    pub model: String,
    /// Its persona's name.
    pub persona: String,
    /// Whether it never changes.
    pub committed: bool,
    /// Its value of `group_by`.
    pub group: Option<String>,
    /// Its opinion.
    #[serde(flatten)]
    pub standing: Standing,
}

/// The members who have one value of `group_by`, over the complete runs.
#[derive(Clone, Debug, Serialize)]
pub struct GroupResult {
    /// The societies.
    #[serde(flatten)]
    pub occasion: Occasion,
    /// That value.
    pub group: String,
    /// How many they are.
    pub members: usize,
    /// Their mean opinion.
    #[serde(flatten)]
    pub standing: Standing,
    /// Their weight on their neighbours in the societies, from the anchoring regression on their turns alone.
    pub gamma: Option<Estimate>,
    /// In the validity test, the slope of their final mean on the society's starting mean.
    pub slope: Option<Estimate>,
}
