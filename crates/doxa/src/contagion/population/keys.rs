//! Which of a population's keys apply together, and the text that they stand for.

use belief_kernel::{Family, Level, Prompts};

use super::settings::Common;
use crate::contagion::conditions::{all_personas, family, whole};
use crate::{Error, Named, Result};

impl Common {
    pub(super) fn has_own_claims(&self) -> bool {
        !self.claim.is_empty() || !self.claims.is_empty()
    }

    pub(super) fn personas_of_blocks(&self) -> Result<Vec<Level>> {
        self.block_personas.iter().map(|persona| persona.resolve("persona", &all_personas())).collect()
    }

    /// Refuses a key that another leaves without effect.
    pub(super) fn refuse_unused(&self) -> Result<()> {
        let usual = Self::default();
        let persona = ("persona", self.persona != usual.persona && !self.persona.is(""));
        let needs_a_model = [
            ("claims", self.has_own_claims()),
            ("family", self.family.is_some()),
            ("live", self.live),
            ("true_counts", self.true_counts),
            ("block_personas", !self.block_personas.is_empty()),
            persona,
            ("source", self.source.as_ref().is_some_and(|source| !source.is(""))),
            ("prior", !self.prior.is_empty()),
            ("readout", self.readout != usual.readout),
            ("temperature", self.temperature != usual.temperature),
            ("all_wordings", !self.all_wordings),
            ("prompts", self.prompts != usual.prompts && !self.prompts.wordings.is_empty()),
        ];
        let rounded = [
            ("rounding", self.rounding != usual.rounding),
            ("prompts.peers", self.prompts.peers != usual.prompts.peers),
        ];
        let clashes: [(_, _, &[_]); 4] = [
            (!self.kernel_files.is_empty(), "`kernel_files` are already measured", &needs_a_model),
            (!self.block_personas.is_empty(), "`block_personas` give everyone a persona", &[persona]),
            (
                !self.block_personas.is_empty(),
                "`block_personas` say who everyone is",
                &[("roster", self.roster.is_some())],
            ),
            (self.true_counts, "`true_counts` are not out of a fixed number of peers", &rounded),
        ];
        for (_, reason, keys) in clashes.into_iter().filter(|(is_set, ..)| *is_set) {
            if let Some((key, _)) = keys.iter().find(|(_, is_given)| *is_given) {
                return Err(Error::invalid(format!("{reason}; leave out either them or `{key}`")));
            }
        }
        Ok(())
    }

    /// The keys with the whole text of what is asked, and of nothing else.
    pub(super) fn spelled_out(self) -> Option<Self> {
        self.refuse_unused().ok()?;
        if !self.kernel_files.is_empty() {
            return Some(Self {
                persona: "".into(),
                prompts: Prompts { wordings: Vec::new(), ..self.prompts },
                ..self
            });
        }
        let Family { name, claims, .. } = family(&self.claim, &self.claims, self.family.as_deref()).ok()?;
        let family =
            (!self.has_own_claims()).then_some(Named(Family { name, claims, sources: vec![], claim_priors: vec![] }));
        let (block_personas, mut asked) = (self.personas_of_blocks().ok()?, self.questioning().spelled_out()?);
        if !block_personas.is_empty() {
            asked.persona = "".into();
        }
        Some(
            Self { family, block_personas: block_personas.into_iter().map(whole).collect(), ..self }
                .with_questioning(asked),
        )
    }
}
