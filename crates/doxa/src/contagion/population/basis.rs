//! What a population's results rest on.

use std::collections::BTreeMap;

use belief_kernel::{Asked, Chance, Decision, Level, is_pinned};
use serde::Serialize;
use study_stats::Repeats;

use crate::contagion::asking::Elicitation;

/// One subject's results for each claim that could be measured, from the most plausible.
#[derive(Clone, Debug, Serialize)]
pub struct ByClaim<T> {
    /// The results.
    pub claims: Vec<T>,
    /// What they rest on.
    #[serde(flatten)]
    pub basis: Basis,
}

impl<T> ByClaim<T> {
    /// A result for each claim. It is named after its claim only where there are several, so that claims can be swept.
    pub(super) fn repeats(&self, measure: &str, of: impl Fn(&T) -> (&Level, Repeats)) -> Vec<(String, Repeats)> {
        let name = |claim: &Level| {
            if self.claims.len() > 1 { format!("{measure} for {}", claim.name) } else { measure.into() }
        };
        self.claims.iter().map(of).map(|(claim, repeats)| (name(claim), repeats)).collect()
    }
}

/// What a population's results rest on.
#[derive(Clone, Debug, Serialize)]
pub struct Basis {
    /// How the subject was asked. Saved kernels and a subject's own rule are not.
    pub elicitation: Option<Elicitation>,
    /// In its place in a society of several models, how each was asked, by its label.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub elicitations: BTreeMap<String, Elicitation>,
    /// The classes of a roster whose members differ. [`Asked::class`] is a position among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<MemberClass>,
    /// Every chance that the agents were given. A subject's own rule lists none.
    #[serde(skip)]
    pub chances: Vec<GivenChance>,
    #[serde(skip)]
    pub(super) is_empty: bool,
}

impl Basis {
    /// Whether adoption stays at the floor, or at the ceiling, for the claim of this name or else for all.
    pub fn is_pinned(&self, claim: Option<&str>) -> bool {
        let means = self.chances.iter().filter(|it| it.wording.is_none() && it.asked.decision == Decision::Adopt);
        is_pinned(means.filter(|it| claim.is_none_or(|claim| it.claim == claim)).map(|it| it.chance.estimate()))
    }
}

/// The chance of one decision in one situation.
#[derive(Clone, Debug)]
pub struct GivenChance {
    /// The claim's name.
    pub claim: String,
    /// The wording, or `None` for the mean over all.
    pub wording: Option<String>,
    /// The block, if blocks have their own personas.
    pub block: Option<usize>,
    /// The decision and the situation.
    pub asked: Asked,
    /// The chance.
    pub chance: Chance,
}

/// The members of a roster who share a kernel.
#[derive(Clone, Debug, Serialize)]
pub struct MemberClass {
    /// Their model's label.
    pub model: String,
    /// Their persona.
    pub persona: Level,
    /// How many they are, without the committed.
    pub members: usize,
}
