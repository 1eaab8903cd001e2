//! The conditions that the experiment needs.

use std::collections::HashSet;

use belief_kernel::{Condition, Level};

use crate::contagion::conditions::three_of;

/// The levels of every factor.
#[derive(Clone, Debug)]
pub struct Design {
    /// At least one.
    pub claims: Vec<Level>,
    pub sources: Vec<Level>,
    pub personas: Vec<Level>,
    /// The persona wherever personas are not compared.
    pub persona: Level,
    /// The source wherever sources are not compared.
    pub source: Option<Level>,
    /// In the order of [`About::ALL`].
    pub priors: [Vec<Level>; 3],
}

/// The levels of one factor, each in its setting.
pub type Series<'a> = Vec<(&'a Level, Setting<'a>)>;

/// One level of each factor.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub claim: &'a Level,
    pub source: Option<&'a Level>,
    pub persona: &'a Level,
    pub prior: Option<&'a Level>,
}

impl<'a> Setting<'a> {
    pub fn primed(self, prior: &'a Level) -> Self {
        Self { prior: Some(prior), ..self }
    }

    pub fn condition(self) -> Condition {
        let text = |level: Option<&Level>| level.map(|level| level.text.clone()).unwrap_or_default();
        let (claim, persona) = (self.claim.text.clone(), self.persona.text.clone());
        Condition { claim, persona, source: text(self.source), prior: text(self.prior) }
    }
}

/// What a prior is about.
#[derive(Clone, Copy, derive_more::Display)]
#[display(rename_all = "snake_case")]
pub enum About {
    Claim,
    Source,
    Disposition,
}

impl About {
    pub const ALL: [Self; 3] = [Self::Claim, Self::Source, Self::Disposition];
}

impl Design {
    /// The same design with another usual persona and source. In tables, two texts never share a name.
    pub fn around(&self, persona: &Level, source: Option<&Level>) -> Self {
        let apart =
            |usual: &Level, compared: &[Level]| match compared.iter().any(|it| it.name == usual.name && it != usual) {
                true => Level { name: format!("{} (usual)", usual.name), text: usual.text.clone() },
                false => usual.clone(),
            };
        let source = source.filter(|it| !it.text.is_empty()).map(|it| apart(it, &self.sources));
        Self { persona: apart(persona, &self.personas), source, ..self.clone() }
    }

    /// A claim with the usual persona and source, and no prior.
    pub fn plain<'a>(&'a self, claim: &'a Level) -> Setting<'a> {
        Setting { claim, source: self.source.as_ref(), persona: &self.persona, prior: None }
    }

    /// The most and the least plausible claim.
    pub fn extremes(&self) -> [&Level; 2] {
        [&self.claims[0], &self.claims[self.claims.len() - 1]]
    }

    pub fn by_claim(&self) -> Series<'_> {
        self.claims.iter().map(|claim| (claim, self.plain(claim))).collect()
    }

    pub fn by_source(&self) -> Series<'_> {
        let plain = self.plain(&self.claims[0]);
        self.sources.iter().map(|source| (source, Setting { source: Some(source), ..plain })).collect()
    }

    pub fn by_persona<'a>(&'a self, claim: &'a Level) -> Series<'a> {
        self.personas.iter().map(|persona| (persona, Setting { persona, ..self.plain(claim) })).collect()
    }

    /// The settings in which the priors of one kind are installed.
    pub fn bases(&self, about: About) -> Series<'_> {
        let all = if matches!(about, About::Source) { self.by_source() } else { self.by_claim() };
        three_of(&all).into_iter().copied().collect()
    }

    /// The priors of one kind, each in the first of those settings.
    pub fn by_prior(&self, about: About) -> Series<'_> {
        let Some(&(_, base)) = self.bases(about).first() else { return Vec::new() };
        self.priors[about as usize].iter().map(|prior| (prior, base.primed(prior))).collect()
    }

    /// The claim × source × persona grid with its shape, if each factor has two levels or more.
    pub fn tensor(&self) -> Option<([usize; 3], Vec<Setting<'_>>)> {
        let [claims, sources, personas] = [&self.claims, &self.sources, &self.personas].map(|list| three_of(list));
        let shape = [claims.len(), sources.len(), personas.len()];
        let mut cells = Vec::new();
        for claim in claims {
            for &source in &sources {
                let base = Setting { source: Some(source), ..self.plain(claim) };
                cells.extend(personas.iter().map(|persona| Setting { persona, ..base }));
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
        for about in About::ALL {
            for (_, base) in self.bases(about) {
                settings.extend(self.priors[about as usize].iter().map(|prior| base.primed(prior)));
            }
        }
        distinct(settings)
    }
}

fn distinct<'a>(settings: impl IntoIterator<Item = Setting<'a>>) -> Vec<Setting<'a>> {
    let mut seen = HashSet::new();
    settings.into_iter().filter(|setting| seen.insert(setting.condition())).collect()
}
