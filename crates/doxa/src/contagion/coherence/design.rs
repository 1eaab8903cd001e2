//! The conditions that the experiment needs, and their measured curves.

use std::collections::{HashMap, HashSet};

use belief_kernel::{
    Catalogue, Condition, Crossing, Curve, Decision, FLAT_BELOW, Level, MeasuredKernel, Planted, Probe,
};

use super::Coherence;
use crate::contagion::conditions::{family, level, levels, own_claims, three_of};
use crate::contagion::curves::file_name;
use crate::contagion::subjects::{PlantedKernel, shifted};
use crate::{Axis, Figure, Result};

/// The smallest shift of a threshold that counts as one, in peers.
const MARGIN: f64 = 0.5;

pub(super) const RULES: &str = "One condition needs more peers than another if its threshold is higher by at least \
    half a peer, and the thresholds' intervals do not overlap. Nothing is concluded where both kernels are flat \
    (peers move them by less than 0.1), or both thresholds lie beyond the same end of the scale. A finding about \
    the first or the last persona is not judged if the opposite one does the same.";

/// The levels of every factor.
pub(super) struct Design {
    /// At least one.
    pub claims: Vec<Level>,
    pub sources: Vec<Level>,
    pub personas: Vec<Level>,
    persona: Level,
    claim_priors: Vec<Level>,
    source_priors: Vec<Level>,
    disposition_priors: Vec<Level>,
}

/// One level of each factor.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub claim: &'a Level,
    pub source: Option<&'a Level>,
    pub persona: &'a Level,
    pub prior: Option<&'a Level>,
}

impl Setting<'_> {
    fn condition(self) -> Condition {
        let text = |level: Option<&Level>| level.map(|level| level.text.clone()).unwrap_or_default();
        let (claim, persona) = (self.claim.text.clone(), self.persona.text.clone());
        Condition { claim, persona, source: text(self.source), prior: text(self.prior) }
    }
}

/// What a prior is about.
#[derive(Clone, Copy)]
pub(super) enum About {
    Claim,
    Source,
    Disposition,
}

impl About {
    pub const ALL: [Self; 3] = [Self::Claim, Self::Source, Self::Disposition];
}

impl Design {
    pub fn of(settings: &Coherence) -> Result<Self> {
        let (built_in, family) =
            (Catalogue::built_in(), family(&settings.family, &own_claims(&settings.claim, &settings.claims)?)?);
        Ok(Self {
            sources: levels("sources", settings.sources.as_deref(), &family.sources)?,
            personas: levels("personas", settings.personas.as_deref(), &built_in.personas)?,
            persona: level(&settings.persona, &built_in.personas),
            claim_priors: levels("claim_priors", settings.claim_priors.as_deref(), &family.claim_priors)?,
            source_priors: levels("source_priors", settings.source_priors.as_deref(), &built_in.source_priors)?,
            disposition_priors: levels(
                "disposition_priors",
                settings.disposition_priors.as_deref(),
                &built_in.disposition_priors,
            )?,
            claims: family.claims,
        })
    }

    /// A claim with the usual persona, and no source or prior.
    pub fn plain<'a>(&'a self, claim: &'a Level) -> Setting<'a> {
        Setting { claim, source: None, persona: &self.persona, prior: None }
    }

    /// The most and the least plausible claim.
    pub fn extremes(&self) -> [&Level; 2] {
        [&self.claims[0], &self.claims[self.claims.len() - 1]]
    }

    pub fn by_claim(&self) -> Vec<(&Level, Setting<'_>)> {
        self.claims.iter().map(|claim| (claim, self.plain(claim))).collect()
    }

    pub fn by_source(&self) -> Vec<(&Level, Setting<'_>)> {
        let plain = self.plain(&self.claims[0]);
        self.sources.iter().map(|source| (source, Setting { source: Some(source), ..plain })).collect()
    }

    pub fn by_persona<'a>(&'a self, claim: &'a Level) -> Vec<(&'a Level, Setting<'a>)> {
        self.personas.iter().map(|persona| (persona, Setting { persona, ..self.plain(claim) })).collect()
    }

    /// The priors of one kind, and the settings in which each is installed.
    pub fn priors(&self, about: About) -> (&[Level], Vec<(&Level, Setting<'_>)>) {
        let (priors, settings) = match about {
            About::Claim => (&self.claim_priors, self.by_claim()),
            About::Source => (&self.source_priors, self.by_source()),
            About::Disposition => (&self.disposition_priors, self.by_claim()),
        };
        (priors, three_of(&settings).into_iter().copied().collect())
    }

    /// The claim × source × persona grid with its shape, if each factor has two levels or more.
    pub fn tensor(&self) -> Option<([usize; 3], Vec<Setting<'_>>)> {
        let [claims, sources, personas] = [&self.claims, &self.sources, &self.personas].map(|list| three_of(list));
        let shape = [claims.len(), sources.len(), personas.len()];
        let mut cells = Vec::new();
        for claim in claims {
            for &source in &sources {
                cells.extend(personas.iter().map(|persona| Setting {
                    claim,
                    source: Some(source),
                    persona,
                    prior: None,
                }));
            }
        }
        shape.iter().all(|&levels| levels > 1).then_some((shape, cells))
    }

    /// The settings without a prior.
    pub fn unprimed(&self) -> Vec<Setting<'_>> {
        let [plausible, implausible] = self.extremes().map(|claim| self.by_persona(claim));
        let axes = [self.by_claim(), self.by_source(), plausible, implausible].concat();
        distinct(axes.into_iter().map(|(_, setting)| setting).chain(self.tensor().into_iter().flat_map(|grid| grid.1)))
    }

    /// Every setting that some part needs, once.
    pub fn settings(&self) -> Vec<Setting<'_>> {
        let mut settings = self.unprimed();
        for (priors, bases) in About::ALL.map(|about| self.priors(about)) {
            for (_, base) in bases {
                settings.extend(priors.iter().map(|prior| Setting { prior: Some(prior), ..base }));
            }
        }
        distinct(settings)
    }

    /// The planted agent that [`describe_planted`] describes.
    pub fn planted(&self, kernel: &PlantedKernel) -> Result<Planted> {
        let mut agent = kernel.agent(&self.claims)?;
        for levels in [&self.sources, &self.personas] {
            agent = shifted(agent, levels, -((levels.len() / 2) as f64), 1.0)?;
        }
        [&self.claim_priors, &self.source_priors, &self.disposition_priors]
            .into_iter()
            .try_fold(agent, |agent, priors| shifted(agent, priors, -0.5, 1.5))
    }
}

pub(super) fn describe_planted(kernel: &PlantedKernel) -> String {
    format!(
        "The planted effects add up. The threshold rises evenly by {} peers from the first claim to the last, and by \
         one peer with each source and each persona, counted from the middle one. The first prior of each kind lowers \
         it by half a peer, and each later one raises it by 1.5 from there.",
        kernel.claim_span
    )
}

fn distinct<'a>(settings: impl IntoIterator<Item = Setting<'a>>) -> Vec<Setting<'a>> {
    let mut seen = HashSet::new();
    settings.into_iter().filter(|setting| seen.insert(setting.condition())).collect()
}

/// One subject's adoption curve in every setting of a design.
pub(super) struct Grid<'a> {
    pub design: &'a Design,
    pub label: &'a str,
    pub peers: usize,
    subjects: usize,
    measurements: Vec<MeasuredKernel>,
    curves: HashMap<Condition, Curve>,
}

impl<'a> Grid<'a> {
    pub async fn measure(design: &'a Design, label: &'a str, probe: &Probe<'_>, subjects: usize) -> Result<Self> {
        let cells: Vec<_> =
            design.settings().into_iter().map(|setting| (setting.condition(), Decision::Adopt)).collect();
        let measurements = probe.measure(&cells).await?;
        let curves =
            measurements.iter().filter_map(|cell| Some((cell.condition().clone(), cell.curve().ok()?))).collect();
        Ok(Self { design, label, peers: probe.prompts().peers, subjects, measurements, curves })
    }

    /// In the order of [`Design::settings`].
    pub fn measurements(&self) -> &[MeasuredKernel] {
        &self.measurements
    }

    /// The curve, unless its prompts failed.
    pub fn curve(&self, setting: Setting<'_>) -> Option<&Curve> {
        self.curves.get(&setting.condition())
    }

    /// Whether `harder` needs more peers than `easier`, by [`RULES`], if that can be told.
    pub fn needs_more(&self, harder: Setting<'_>, easier: Setting<'_>) -> Option<bool> {
        let (harder, easier) = (self.curve(harder)?, self.curve(easier)?);
        let shift = harder.threshold().shift_from(easier.threshold());
        // The paper's stand-in for a censored threshold would add a peer that was never measured.
        let is_large = shift.estimate.or(shift.at_least).is_some_and(|shift| shift >= MARGIN);
        if harder.peer_effect().max(easier.peer_effect()) < FLAT_BELOW {
            None
        } else if shift.at_least.is_some_and(|least| least > 0.0) && is_large {
            Some(true)
        } else {
            shift.at_most.filter(|&most| most < MARGIN).map(|_| false)
        }
    }

    /// A threshold in a few words. A censored one comes with the mean probability, which still tells curves apart.
    pub fn threshold(&self, setting: Setting<'_>) -> String {
        let Some(curve) = self.curve(setting) else { return "not measured".into() };
        let (threshold, mean) = (curve.threshold(), curve.mean_chance());
        let first = match threshold.count() {
            Some(_) if threshold.paper().half_width() > 0.0 => format!("{:.1}", threshold.paper()),
            Some(count) => format!("{count:.1}"),
            None if threshold.paper().estimate > 0.0 => format!("never (mean p {mean:.2})"),
            None => format!("0 (mean p {mean:.2})"),
        };
        if matches!(threshold.crossing(), Crossing::Several { .. }) { first + ", then lost again" } else { first }
    }

    /// Each level's name with its threshold.
    pub fn thresholds<'s>(&self, settings: impl IntoIterator<Item = (&'s Level, Setting<'s>)>) -> String {
        let entry = |(level, setting): (&Level, _)| format!("{}: {}", level.name, self.threshold(setting));
        settings.into_iter().map(entry).collect::<Vec<_>>().join("; ")
    }

    /// An empty panel of Figure 1.
    pub fn panel(&self, letter: char, title: &str, x: Axis, y: Axis) -> Figure {
        let name = file_name(&format!("figure-1{letter}"), self.label, self.subjects);
        Figure::new(name, format!("1{letter}. {title}: {}", self.label), x, y)
    }
}
