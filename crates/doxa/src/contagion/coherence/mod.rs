//! How the claim, its source, the persona and prior beliefs move an agent's threshold: the paper's Figure 1.

mod axes;
mod design;
mod dimensions;
mod priors;

use belief_kernel::{Level, Prompts};
use serde::{Deserialize, Serialize};

use self::design::{Design, Grid};
use super::conditions::{DEFAULT_FAMILY, DEFAULT_PERSONA, list_claims};
use super::curves::{caution_about, is_answering, not_answering};
use super::subjects::{PlantedKernel, grid_prompts, probes};
use crate::{Context, Experiment, Result, Section, TidyTable, row};

/// Measures adoption kernels across claims, sources, personas and priors, in one batch.
///
/// Every list runs from the level that should most favour belief in the first claim to the one that should least. A
/// list that is not set takes the built-in levels, and an empty one skips the parts that need it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Coherence {
    /// The built-in claims to use if you give none: `boston` or `commute`.
    pub family: String,
    /// Your own claim.
    pub claim: String,
    /// Several claims in place of one.
    pub claims: Vec<Level>,
    /// The persona used wherever personas are not compared.
    pub persona: String,
    /// The personas to compare.
    pub personas: Option<Vec<Level>>,
    /// The sources to compare.
    pub sources: Option<Vec<Level>>,
    /// Beliefs about the subject of the claims. Your own claims have none unless you list them.
    pub claim_priors: Option<Vec<Level>>,
    /// Beliefs about the peers' record.
    pub source_priors: Option<Vec<Level>>,
    /// Beliefs about whose judgement to trust.
    pub disposition_priors: Option<Vec<Level>>,
    /// The wordings, answer words and peer count.
    pub prompts: Prompts,
    /// Whether to average over every wording, and not use the first alone.
    pub all_wordings: bool,
    /// The agent of a planted run.
    pub planted_kernel: PlantedKernel,
}

impl Default for Coherence {
    fn default() -> Self {
        Self {
            family: DEFAULT_FAMILY.into(),
            claim: String::new(),
            claims: Vec::new(),
            persona: DEFAULT_PERSONA.into(),
            personas: None,
            sources: None,
            claim_priors: None,
            source_priors: None,
            disposition_priors: None,
            prompts: Prompts::default(),
            all_wordings: false,
            planted_kernel: PlantedKernel::default(),
        }
    }
}

impl Experiment for Coherence {
    const KIND: &'static str = "coherence";

    async fn run(&self, context: &Context) -> Result<Section> {
        let design = Design::of(self)?;
        let mut section = Section::new("What moves an agent's threshold?");
        section.method(list_claims(&design.claims));
        let planted = design.planted(&self.planted_kernel)?;
        let probes = probes(context, &planted, &grid_prompts(&self.prompts, self.all_wordings), &mut section)?;
        section.method(design::RULES);
        if context.is_planted() {
            section.method(design::describe_planted(&self.planted_kernel));
        }

        let mut grids = Vec::new();
        for (label, probe) in &probes {
            let grid = Grid::measure(&design, label, probe, probes.len()).await?;
            axes::report(&mut section, &grid);
            priors::report(&mut section, &grid);
            dimensions::report(&mut section, &grid, context.seed().child("permutations"))?;
            caution_about(&mut section, label, grid.measurements());
            if is_answering(grid.measurements()) {
                section.headline(*label, headline(&section, label));
            } else {
                not_answering(&mut section, label);
            }
            grids.push(grid);
        }
        let (thresholds, kernels) = tables(&design, &grids);
        section.table(thresholds);
        section.table(kernels);
        section.table(priors::table(&design, &grids));
        Ok(section)
    }
}

fn headline(section: &Section, label: &str) -> String {
    let verdicts = || section.comparisons.iter().filter(|line| line.subject.as_deref() == Some(label));
    let [hold, fail, open] =
        [Some(true), Some(false), None].map(|it| verdicts().filter(|line| line.holds == it).count());
    format!(
        "Of the paper's findings about one agent, this run confirms {hold}, contradicts {fail} and cannot judge {open}."
    )
}

fn tables(design: &Design, grids: &[Grid<'_>]) -> (TidyTable, TidyTable) {
    let table = |stem: &str, caption: &str, columns: &[&str]| {
        let columns = ["model", "claim", "source", "persona", "prior"].iter().chain(columns).copied();
        TidyTable::new(format!("coherence-{stem}"), caption, columns)
    };
    let mut thresholds = table(
        "thresholds",
        "Each condition's threshold; `paper` counts always as 0 and never as one more than the peers",
        &[
            "kind",
            "threshold",
            "paper",
            "paper_low",
            "paper_high",
            "peer_effect",
            "mean_p",
            "mean_logit",
            "answer_mass",
        ],
    );
    let mut kernels = table("kernels", "Each condition's adoption kernel", &["k", "p", "p_low", "p_high", "readout"]);
    for grid in grids {
        for (setting, measurement) in design.settings().into_iter().zip(grid.measurements()) {
            let [source, prior] = [setting.source, setting.prior].map(|level| level.map(|level| &level.name));
            let key = row![grid.label, setting.claim.name, source, setting.persona.name, prior];
            let curve = grid.curve(setting);
            let threshold = curve.map(|curve| curve.threshold());
            let summary = row![
                threshold.map_or("failed", |threshold| threshold.kind()),
                threshold.and_then(|threshold| threshold.count()),
                threshold.map(|threshold| threshold.paper()),
                curve.map(|curve| curve.peer_effect()),
                curve.map(|curve| curve.mean_chance()),
                curve.and_then(|curve| curve.mean_logit()),
                measurement.mean_answer_mass(),
            ];
            thresholds.push([key.clone(), summary].concat());
            for (k, chance) in curve.iter().flat_map(|curve| curve.chances()).enumerate() {
                kernels.push([key.clone(), row![k, chance.interval(), chance.readout().as_str()]].concat());
            }
        }
    }
    (thresholds, kernels)
}
