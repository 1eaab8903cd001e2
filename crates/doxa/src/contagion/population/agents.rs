//! Each subject's agents: its own rule, or kernels that are measured in advance, read from files or asked live.

use std::sync::Arc;

use belief_kernel::{Asked, Chance, Counting, Decision, Kernel, Level, Live, MeasuredKernel, Readout, Widen};
use belief_kernel::{Curve, is_pinned, simulate};
use netsim::{PerClass, Rule, SimulationError};
use serde::Serialize;
use study_stats::Repeats;

use super::society::Society;
use crate::cascade::cast::is_not_answering;
use crate::caution::BeliefCaution;
use crate::contagion::asking::{Elicitation, cells, grid_cautions, not_answering};
use crate::{Caution, Measured, Result, Subject};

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

/// The agents of one subject, for each claim that could be measured.
pub(super) struct Population<'a> {
    label: &'a str,
    society: &'a Society,
    pub claims: Vec<(&'a Level, Agents<'a>)>,
    pub cautions: Vec<Caution>,
    elicitation: Option<Elicitation>,
}

/// Kernels and rules are one for everyone, or one for each block.
pub(super) enum Agents<'a> {
    Own(Vec<Arc<dyn Rule + Send>>),
    Measured(Vec<Kernel>),
    Live(Box<Live<'a>>),
}

/// Runs an experiment on every claim for each subject. `keep` makes a result of it, and may add cautions.
pub(super) async fn by_claim<T: Widen, Kept>(
    society: &Society,
    subjects: &[Subject],
    experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
    keep: impl Fn(Level, T) -> Kept,
    cautions: impl Fn(&[Kept]) -> Vec<BeliefCaution>,
) -> Result<Vec<Measured<ByClaim<Kept>>>> {
    let mut each = Vec::new();
    for mut population in populations(society, subjects).await? {
        let mut claims = Vec::new();
        for at in 0..population.claims.len() {
            let found = population.run(at, &experiment).await?;
            claims.push(keep(population.claims[at].0.clone(), found));
        }
        population.cautions.extend(cautions(&claims).into_iter().map(Caution::from));
        each.push(population.finish(|basis| ByClaim { claims, basis }));
    }
    Ok(each)
}

/// The population of each subject, or of the saved kernels.
pub(super) async fn populations<'a>(society: &'a Society, subjects: &'a [Subject]) -> Result<Vec<Population<'a>>> {
    let empty = |label| Population { label, society, claims: Vec::new(), cautions: Vec::new(), elicitation: None };
    if !society.saved.is_empty() {
        let agents = society.saved.iter().map(|kernel| Agents::Measured(vec![society.mixed(kernel.clone())]));
        let cautions = Vec::from_iter(society.saved.iter().any(is_not_answering).then_some(Caution::NotAnswering));
        let claims = society.claims.iter().zip(agents).collect();
        return Ok(vec![Population { claims, cautions, ..empty("saved kernels") }]);
    }
    let mut populations = Vec::new();
    for subject in subjects {
        let mut population = empty(&subject.label);
        population.recruit(subject).await?;
        populations.push(population);
    }
    Ok(populations)
}

impl<'a> Population<'a> {
    async fn recruit(&mut self, subject: &'a Subject) -> Result<()> {
        let (society, settings) = (self.society, &self.society.settings);
        let own = |claim| society.conditions(claim, None).iter().map(|it| subject.rule(it)).collect::<Option<_>>();
        if let Some(rules) = society.claims.iter().map(|claim| Some((claim, Agents::Own(own(claim)?)))).collect() {
            self.claims = rules;
            return Ok(());
        }
        let (probe, asked) = society.asking.prepare(subject, &society.claims[0].text, settings.all_wordings).await?;
        self.elicitation = Some(asked.clone());
        let conditions = |claim| society.conditions(claim, Some(&asked));
        if settings.live || settings.true_counts {
            let counting = if settings.true_counts { Counting::True } else { Counting::Rounded(settings.rounding) };
            let live = |claim| Live::new(probe.clone(), conditions(claim), counting).averaged(settings.mix_wordings);
            self.claims = society.claims.iter().map(|claim| (claim, Agents::Live(Box::new(live(claim))))).collect();
            return Ok(());
        }
        let grid = cells(society.claims.iter().flat_map(conditions), society.retention);
        let measured = probe.measure(&grid).await?;
        self.cautions = grid_cautions(&measured);
        for (claim, of_claim) in society.claims.iter().zip(measured.chunks(grid.len() / society.claims.len())) {
            let kernel = |both: &[MeasuredKernel]| Kernel::measured(&both[0], both.get(1)).map(|it| society.mixed(it));
            match of_claim.chunks(1 + usize::from(society.retention)).map(kernel).collect() {
                Ok(kernels) => self.claims.push((claim, Agents::Measured(kernels))),
                Err(error) => self.cautions.push(BeliefCaution::ClaimLeftOut { cause: error.to_string() }.into()),
            }
        }
        Ok(())
    }

    /// Runs an experiment on the claim at this place in [`Self::claims`].
    pub async fn run<T: Widen>(
        &mut self,
        claim: usize,
        experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>,
    ) -> Result<T> {
        Ok(match &mut self.claims[claim].1 {
            Agents::Own(rules) if rules.len() == 1 => experiment(&*rules[0])?,
            Agents::Own(rules) => experiment(&PerClass(rules.iter().map(|rule| &**rule).collect()))?,
            Agents::Measured(kernels) => simulate(kernels, self.society.settings.rounding, experiment)?,
            Agents::Live(live) => live.run(experiment).await?,
        })
    }

    /// The subject's results, with the chances and the cautions behind them.
    pub fn finish<Found>(mut self, found: impl FnOnce(Basis) -> Found) -> Measured<Found> {
        let (mut chances, mut masses) = (Vec::new(), Vec::new());
        let (settings, has_blocks) = (&self.society.settings, !self.society.block_personas.is_empty());
        for (claim, agents) in &self.claims {
            let mut add = |wording: Option<&String>, asked: Asked, chance| {
                let (wording, block) = (wording.cloned(), has_blocks.then_some(asked.class));
                chances.push(GivenChance { claim: claim.name.clone(), wording, block, asked, chance });
            };
            match agents {
                Agents::Own(_) => {}
                Agents::Measured(kernels) => {
                    for (class, kernel) in kernels.iter().enumerate() {
                        let each = kernel.wordings().iter().map(|it| (Some(&it.name), &it.adopt, it.retain.as_ref()));
                        for (wording, adopt, retain) in
                            [(None, kernel.adopt(), kernel.retain())].into_iter().chain(each)
                        {
                            listed(class, adopt, retain).for_each(|(asked, chance)| add(wording, asked, chance));
                        }
                    }
                }
                Agents::Live(live) => {
                    live.readings().iter().for_each(|(&asked, reading)| add(None, asked, reading.chance));
                    for (&asked, each) in live.by_wording().into_iter().flatten() {
                        settings
                            .prompts
                            .wordings
                            .iter()
                            .zip(each)
                            .for_each(|(it, &chance)| add(Some(&it.name), asked, chance));
                    }
                    masses.extend(live.readings().values().map(|reading| Ok::<_, ()>(Some(reading.answer_mass))));
                }
            }
        }
        self.cautions.extend(not_answering(masses.into_iter().collect()));
        if chances.iter().any(|given| given.chance.readout() != Readout::Exact) {
            self.cautions.push(BeliefCaution::Widened.into());
        }
        Measured {
            label: self.label.into(),
            found: found(Basis { elicitation: self.elicitation, chances, is_empty: self.claims.is_empty() }),
            cautions: self.cautions,
        }
    }
}

/// Every chance of two curves, with its situation.
fn listed<'a>(class: usize, adopt: &'a Curve, retain: Option<&'a Curve>) -> impl Iterator<Item = (Asked, Chance)> + 'a {
    let curves = [(Decision::Adopt, adopt)].into_iter().chain(retain.map(|curve| (Decision::Retain, curve)));
    curves.flat_map(move |(decision, curve)| {
        let asked = move |believers| Asked { class, decision, peers: curve.peers(), believers };
        (0..).map(asked).zip(curve.chances().iter().copied())
    })
}
