//! The settings, and the tables of what they find.

use belief_kernel::{Catalogue, Family, Level, Probe};
use study_stats::Seed;

use super::design::{About, Design, Setting};
use super::grid::Grid;
use super::present::{RULES, report};
use crate::caution::BeliefCaution;
use crate::contagion::asking::{Asking, cells, grid_cautions};
use crate::contagion::conditions::{Phrase, all_personas, family, levels, whole};
use crate::contagion::drawing::{canvases, quoted};
use crate::contagion::elicitation::calibration_table;
use crate::contagion::settings::belief_settings;
use crate::{Cell, Context, Experiment, Named, Outcome, Result, Section, Subject, TidyTable, row, table};

belief_settings! {
    /// Measures adoption kernels across claims, sources, personas and priors, in one batch.
    ///
    /// Every list runs from the level that should most favour belief in the first claim to the one that should least.
    /// A list that is not set takes the built-in levels, and an empty one skips the parts that need it. `persona` and
    /// `source` apply wherever those are not compared.
    pub struct Coherence {
        /// The claims to use if you give none, with their sources and priors: `boston` (unless given) or `commute`.
        family: Option<Named<Family>> = None,
        /// Your own claim.
        claim: String = String::new(),
        /// Several claims in place of one.
        claims: Vec<Named<Phrase>> = Vec::new(),
        /// The personas to compare.
        personas: Option<Vec<Named<Phrase>>> = None,
        /// The sources to compare.
        sources: Option<Vec<Named<Phrase>>> = None,
        /// Beliefs about the subject of the claims. Your own claims have none unless you list them.
        claim_priors: Option<Vec<Named<Phrase>>> = None,
        /// Beliefs about the peers' record.
        source_priors: Option<Vec<Named<Phrase>>> = None,
        /// Beliefs about whose judgement to trust.
        disposition_priors: Option<Vec<Named<Phrase>>> = None,
        /// Whether to ask in every wording, and not in the first alone.
        all_wordings: bool = false,
    }
}

impl Coherence {
    fn design(&self, asking: &Asking) -> Result<Design> {
        let (built_in, family) = (Catalogue::built_in(), family(&self.claim, &self.claims, self.family.as_deref())?);
        let list = |key, kind, given: &Option<Vec<_>>, usual: &[Level]| {
            let known = if kind == "persona" { all_personas() } else { usual.to_vec() };
            given.as_ref().map_or(Ok(usual.to_vec()), |given| levels(key, kind, given, &known))
        };
        let design = Design {
            sources: list("sources", "source", &self.sources, &family.sources)?,
            personas: list("personas", "persona", &self.personas, &built_in.personas)?,
            priors: [
                list("claim_priors", "prior", &self.claim_priors, &family.claim_priors)?,
                list("source_priors", "prior", &self.source_priors, &built_in.source_priors)?,
                list("disposition_priors", "prior", &self.disposition_priors, &built_in.disposition_priors)?,
            ],
            claims: family.claims,
            persona: asking.persona.clone(),
            source: None,
        };
        Ok(design.around(&asking.persona, asking.source.as_ref()))
    }
}

impl Experiment for Coherence {
    const KIND: &'static str = "coherence";
    type Plan = (Design, Asking, Seed);
    type Found = Grid;
    type Overall = ();

    fn spelled_out(&self) -> Option<Self> {
        let Design { claims, sources, personas, priors, .. } =
            self.design(&self.questioning().check(Seed::default()).ok()?).ok()?;
        let list = |levels: Vec<Level>| Some(levels.into_iter().map(whole).collect());
        let [claim_priors, source_priors, disposition_priors] = priors.map(list);
        let (claims, sources, personas) = (list(claims)?, list(sources), list(personas));
        let lists =
            Self { claims, sources, personas, claim_priors, source_priors, disposition_priors, ..Self::default() };
        Some(Self { all_wordings: self.all_wordings, ..lists }.with_questioning(self.questioning().spelled_out()?))
    }

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        let asking = self.questioning().check(context.seed())?;
        let design = self.design(&asking)?;
        let grid = cells(design.settings().into_iter().map(Setting::condition), false);
        Probe::check(&asking.prompts, &[])?;
        Probe::check(&asking.grid_prompts(self.all_wordings), &grid)?;
        Ok((design, asking, context.seed()))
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

    async fn measure(&self, (design, asking, seed): &Self::Plan, subjects: &[Subject]) -> Result<Outcome<Grid>> {
        let mut each = Vec::new();
        for subject in subjects {
            let (probe, asked) = asking.prepare(subject, &design.claims[0].text, self.all_wordings).await?;
            let grid = Grid::measure(design, &probe, asked, *seed).await?;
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
        let ladders = calibration_table(Self::KIND, &outcome.subjects, |it| Some(&it.elicitation));
        [thresholds, kernels, shifts].into_iter().chain(ladders).collect()
    }

    fn present(&self, (design, asking, _): &Self::Plan, outcome: &Outcome<Grid>) -> Section {
        let mut section = Section::new("What moves an agent's threshold?");
        section.method(format!("The claims, from the most plausible: {}", quoted(&design.claims)));
        asking.describe(&mut section, self.all_wordings);
        if asking.grid_prompts(self.all_wordings).wordings.len() == 1 {
            section.method("The results are those of one wording, and no interval here covers others.");
        }
        RULES.into_iter().for_each(|rule| section.method(rule));
        canvases(&outcome.subjects).for_each(|(canvas, grid)| report(&mut section, canvas, grid));
        section
    }
}

fn names(setting: Setting<'_>) -> Vec<Cell> {
    let [source, prior] = [setting.source, setting.prior].map(|level| level.map(|level| &level.name));
    row![setting.claim.name, source, setting.persona.name, prior]
}
