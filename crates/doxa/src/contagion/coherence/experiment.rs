//! The settings, and the tables of what they find.

use belief_kernel::{Catalogue, Level, Probe, Prompts};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use study_stats::Seed;

use super::design::{About, Design, Setting};
use super::grid::Grid;
use super::present::{RULES, report};
use crate::caution::BeliefCaution;
use crate::contagion::asking::{cells, grid_cautions, grid_prompts, probe};
use crate::contagion::conditions::{DEFAULT_FAMILY, DEFAULT_PERSONA, family, level, levels, own_claims};
use crate::contagion::drawing::{canvases, describe_asking, quoted};
use crate::contagion::planted::PlantedKernel;
use crate::named::Named;
use crate::{Cell, Context, Experiment, Outcome, Result, Section, Subject, TidyTable, row, table};

/// Measures adoption kernels across claims, sources, personas and priors, in one batch.
///
/// Every list runs from the level that should most favour belief in the first claim to the one that should least. A
/// list that is not set takes the built-in levels, and an empty one skips the parts that need it.
#[derive(Clone, Debug, Serialize, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Coherence {
    /// The built-in claims to use if you give none: `boston` or `commute`.
    #[default(DEFAULT_FAMILY.into())]
    pub family: String,
    /// Your own claim.
    pub claim: String,
    /// Several claims in place of one.
    pub claims: Vec<Named<Level>>,
    /// The persona used wherever personas are not compared.
    #[default(DEFAULT_PERSONA.into())]
    pub persona: String,
    /// The personas to compare.
    pub personas: Option<Vec<Named<Level>>>,
    /// The sources to compare.
    pub sources: Option<Vec<Named<Level>>>,
    /// Beliefs about the subject of the claims. Your own claims have none unless you list them.
    pub claim_priors: Option<Vec<Named<Level>>>,
    /// Beliefs about the peers' record.
    pub source_priors: Option<Vec<Named<Level>>>,
    /// Beliefs about whose judgement to trust.
    pub disposition_priors: Option<Vec<Named<Level>>>,
    /// The wordings, answer words and peer count.
    pub prompts: Prompts,
    /// Whether to average over every wording, and not use the first alone.
    pub all_wordings: bool,
    /// The agent of a planted run.
    pub planted_kernel: PlantedKernel,
}

impl Experiment for Coherence {
    const KIND: &'static str = "coherence";
    type Plan = (Design, Prompts, Seed);
    type Found = Grid;
    type Overall = ();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        let (built_in, family) = (Catalogue::built_in(), family(&self.family, own_claims(&self.claim, &self.claims)?)?);
        let design = Design {
            sources: levels("sources", self.sources.as_deref(), &family.sources)?,
            personas: levels("personas", self.personas.as_deref(), &built_in.personas)?,
            persona: level(&self.persona, &built_in.personas),
            priors: [
                levels("claim_priors", self.claim_priors.as_deref(), &family.claim_priors)?,
                levels("source_priors", self.source_priors.as_deref(), &built_in.source_priors)?,
                levels("disposition_priors", self.disposition_priors.as_deref(), &built_in.disposition_priors)?,
            ],
            claims: family.claims,
        };
        let prompts = grid_prompts(&self.prompts, self.all_wordings);
        Probe::check(&prompts, &cells(design.settings().into_iter().map(Setting::condition), false))?;
        Ok((design, prompts, context.seed()))
    }

    fn planted(&self, (design, ..): &Self::Plan) -> Result<Vec<Subject>> {
        let mut agent = self.planted_kernel.agent(&design.claims)?;
        for (factor, levels) in [("source", &design.sources), ("persona", &design.personas)] {
            agent = agent.shifted(factor, levels, -((levels.len() / 2) as f64), 1.0)?;
        }
        for (about, priors) in About::ALL.into_iter().zip(&design.priors) {
            agent = agent.shifted(&format!("prior about the {about}"), priors, -0.5, 1.5)?;
        }
        Ok(vec![Subject::new(agent)])
    }

    async fn measure(&self, (design, prompts, seed): &Self::Plan, subjects: &[Subject]) -> Result<Outcome<Grid>> {
        let mut each = Vec::new();
        for subject in subjects {
            let grid = Grid::measure(design.clone(), &probe(subject, prompts, *seed)?, *seed).await?;
            let mut cautions = grid_cautions(&grid.measured);
            let is_incomplete = design.tensor().is_some() && grid.thresholds.is_none();
            cautions.extend(is_incomplete.then_some(BeliefCaution::TensorIncomplete.into()));
            each.push(subject.measured(grid, cautions));
        }
        Ok(Outcome::each(each))
    }

    fn tables(outcome: &Outcome<Grid>) -> Vec<TidyTable> {
        let thresholds = table!("coherence-thresholds",
            "Each condition's threshold; `paper` counts always as 0 and never as one more than the peers",
            for who in &outcome.subjects,
            for (setting, measured) in who.design.settings().into_iter().zip(&who.measured),
            for curve in [who.curve(setting)], for threshold in [curve.map(|curve| curve.threshold())] => {
                "model": who.label, "claim source persona prior": names(setting),
                "kind": threshold.map_or("failed", |it| it.kind()), "threshold": threshold.and_then(|it| it.count()),
                "paper±": threshold.map(|it| it.paper()), "peer_effect": curve.map(|it| it.peer_effect()),
                "mean_p": curve.map(|it| it.mean_chance()), "mean_logit": curve.and_then(|it| it.mean_logit()),
                "answer_mass": measured.mean_answer_mass(),
        });
        let kernels = table!("coherence-kernels", "Each condition's adoption kernel",
            for who in &outcome.subjects, for setting in who.design.settings(),
            for (k, chance) in who.curve(setting).into_iter().flat_map(|curve| curve.chances()).enumerate() => {
                "model": who.label, "claim source persona prior": names(setting),
                "k": k, "p±": chance.interval(), "readout": chance.readout().to_string(),
        });
        let shifts = table!("prior-shifts",
            "How far each prior moves the threshold from where it is with no prior; a censored shift has only a limit",
            for who in &outcome.subjects, for about in About::ALL, for prior in &who.design.priors[about as usize],
            for (_, base) in who.design.bases(about),
            for curves in [who.curve(base.primed(prior)).zip(who.curve(base))],
            for shift in [curves.map(|(with, without)| with.threshold().shift_from(without.threshold()))] => {
                "model": who.label, "about": about.to_string(), "prior": prior.name, "claim": base.claim.name,
                "source": base.source.map(|source| &source.name), "shift": shift.and_then(|it| it.estimate),
                "at_least": shift.and_then(|it| it.at_least), "at_most": shift.and_then(|it| it.at_most),
                "paper_shift": shift.map(|it| it.paper),
                "mean_p_change": curves.map(|(with, without)| with.mean_chance() - without.mean_chance()),
        });
        vec![thresholds, kernels, shifts]
    }

    fn present(&self, (design, prompts, _): &Self::Plan, outcome: &Outcome<Grid>) -> Section {
        let mut section = Section::new("What moves an agent's threshold?");
        section.method(format!("The claims, from the most plausible: {}", quoted(&design.claims)));
        section.method(describe_asking(prompts));
        RULES.into_iter().for_each(|rule| section.method(rule));
        canvases(&outcome.subjects).for_each(|(canvas, grid)| report(&mut section, canvas, grid));
        section
    }
}

fn names(setting: Setting<'_>) -> Vec<Cell> {
    let [source, prior] = [setting.source, setting.prior].map(|level| level.map(|level| &level.name));
    row![setting.claim.name, source, setting.persona.name, prior]
}
