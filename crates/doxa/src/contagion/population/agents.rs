//! Each society's agents: its subjects' own rules, or kernels that are measured in advance, read or asked live.

use std::sync::Arc;

use belief_kernel::{Asked, Chance, Counting, Curve, Decision, Kernel, Level, Live, MeasuredKernel, Probe};
use belief_kernel::{Readout, Widen, simulate};
use netsim::{PerClass, Rule, SimulationError};

use super::basis::{Basis, ByClaim, GivenChance, MemberClass};
use super::classes::Class;
use super::society::Society;
use crate::cascade::cast::{is_not_answering, share_wordings};
use crate::caution::BeliefCaution;
use crate::contagion::asking::{Elicitation, cells, grid_cautions, not_answering};
use crate::{Caution, Measured, Result, Subject};

/// The agents of one society, for each claim that could be measured.
pub(super) struct Population<'a> {
    label: String,
    society: &'a Society,
    pub claims: Vec<(&'a Level, Agents<'a>)>,
    pub cautions: Vec<Caution>,
    parts: Vec<Part<'a>>,
}

/// The classes that one subject plays, and how it was asked.
struct Part<'a> {
    subject: &'a Subject,
    classes: &'a [Class],
    asked: Option<Elicitation>,
}

/// Kernels and rules are one for each class.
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

/// The population of each subject, of all together if a roster mixes them, or of the saved kernels.
pub(super) async fn populations<'a>(society: &'a Society, subjects: &'a [Subject]) -> Result<Vec<Population<'a>>> {
    let empty = |label| Population { label, society, claims: Vec::new(), cautions: Vec::new(), parts: Vec::new() };
    if !society.saved.is_empty() {
        let agents = society.saved.iter().map(|kernel| Agents::Measured(vec![society.mixed(kernel.clone())]));
        let cautions = Vec::from_iter(society.saved.iter().any(is_not_answering).then_some(Caution::NotAnswering));
        let claims = society.claims.iter().zip(agents).collect();
        return Ok(vec![Population { claims, cautions, ..empty("saved kernels".into()) }]);
    }
    let mut populations = Vec::new();
    for troupe in society.troupes(subjects)? {
        // Probes borrow from their subjects, which must outlive the troupe's copies.
        let part = |classes: &'a [Class]| {
            let subject = subjects.iter().find(|it| it.label == troupe.subjects[classes[0].model].label)?;
            Some(Part { subject, classes, asked: None })
        };
        let parts = society.classes.by_model().filter_map(part).collect();
        let mut population = Population { parts, ..empty(troupe.label) };
        population.recruit().await?;
        populations.push(population);
    }
    Ok(populations)
}

impl<'a> Population<'a> {
    async fn recruit(&mut self) -> Result<()> {
        let (society, settings) = (self.society, &self.society.settings);
        let own = |claim| {
            let rules = self.parts.iter().flat_map(|Part { subject, classes, .. }| {
                society.conditions(claim, classes, None).into_iter().map(|it| subject.rule(&it))
            });
            rules.collect::<Option<_>>()
        };
        if let Some(rules) = society.claims.iter().map(|claim| Some((claim, Agents::Own(own(claim)?)))).collect() {
            self.claims = rules;
            return Ok(());
        }
        let mut probes = Vec::new();
        for part in &mut self.parts {
            let (probe, mut asked) =
                society.asking.prepare(part.subject, &society.claims[0].text, settings.all_wordings).await?;
            // Only another model's members may have the study's persona.
            if society.classes.all.len() > 1 && part.classes.iter().all(|class| class.persona.is_some()) {
                asked.persona = Level::of("");
            }
            part.asked = Some(asked);
            probes.push(probe);
        }
        if !(settings.live || settings.true_counts) {
            return self.measure(&probes).await;
        }
        let counting = if settings.true_counts { Counting::True } else { Counting::Rounded(settings.rounding) };
        for claim in &society.claims {
            let conditions = |part: &Part| society.conditions(claim, part.classes, part.asked.as_ref());
            let mut live = Live::new(probes[0].clone(), conditions(&self.parts[0]), counting);
            for (probe, part) in probes.iter().zip(&self.parts).skip(1) {
                live = live.and(probe.clone(), conditions(part))?;
            }
            self.claims.push((claim, Agents::Live(Box::new(live.averaged(settings.mix_wordings)))));
        }
        Ok(())
    }

    /// Measures every claim and class, in one batch for each model.
    async fn measure(&mut self, probes: &[Probe<'a>]) -> Result<()> {
        let society = self.society;
        let mut by_claim = Vec::from_iter(society.claims.iter().map(|_| Vec::new()));
        for (at, probe) in probes.iter().enumerate() {
            let Part { classes, asked, .. } = &self.parts[at];
            let conditions = society.claims.iter().flat_map(|it| society.conditions(it, classes, asked.as_ref()));
            let measured = probe.measure(&cells(conditions, society.retention)).await?;
            self.caution(at, grid_cautions(&measured));
            let kernel = |both: &[MeasuredKernel]| Kernel::measured(&both[0], both.get(1)).map(|it| society.mixed(it));
            for (kernels, of_claim) in by_claim.iter_mut().zip(measured.chunks(measured.len() / society.claims.len())) {
                kernels.extend(of_claim.chunks(1 + usize::from(society.retention)).map(kernel));
            }
        }
        for (claim, kernels) in society.claims.iter().zip(by_claim) {
            let kernels = kernels.into_iter().collect::<Result<Vec<_>, _>>();
            match kernels.and_then(|mut kernels| Ok((share_wordings(&mut kernels)?, kernels))) {
                Ok((caution, kernels)) => {
                    self.cautions.extend(caution.map(Caution::from).filter(|it| !self.cautions.contains(it)));
                    self.claims.push((claim, Agents::Measured(kernels)));
                }
                Err(error) => self.cautions.push(BeliefCaution::ClaimLeftOut { cause: error.to_string() }.into()),
            }
        }
        Ok(())
    }

    /// Adds the cautions about one part's model. They name it where there are others.
    fn caution(&mut self, part: usize, cautions: impl IntoIterator<Item = Caution>) {
        for caution in cautions {
            let model = self.parts[part].subject.label.clone();
            match caution {
                Caution::NotAnswering if self.parts.len() > 1 => {
                    self.cautions.extend(Some(caution).filter(|it| !self.cautions.contains(it)));
                    self.cautions.push(BeliefCaution::MembersNotAnswering { model }.into());
                }
                Caution::Belief(caution) if self.parts.len() > 1 => {
                    self.cautions.push(BeliefCaution::OfModel { model, caution: Box::new(caution) }.into());
                }
                _ => self.cautions.push(caution),
            }
        }
    }

    /// A roster's classes as they were asked, if there are several.
    fn member_classes(&self) -> Vec<MemberClass> {
        let society = self.society;
        let all = self.parts.iter().flat_map(|part| part.classes.iter().map(move |class| (part, class)));
        let described = all.map(|(part, class)| MemberClass {
            model: part.subject.label.clone(),
            persona: society.persona(class, part.asked.as_ref()).clone(),
            members: class.members,
        });
        described.filter(|_| society.classes.members.is_some() && society.classes.all.len() > 1).collect()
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
        let (mut chances, mut masses) = (Vec::new(), vec![Vec::new(); self.society.classes.all.len()]);
        let (settings, has_blocks) = (&self.society.settings, !self.society.settings.block_personas.is_empty());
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
                    live.readings().iter().for_each(|(asked, reading)| masses[asked.class].push(reading.answer_mass));
                }
            }
        }
        let mut masses = masses.into_iter();
        for at in 0..self.parts.len() {
            let of_model = masses.by_ref().take(self.parts[at].classes.len()).flatten();
            self.caution(at, not_answering(of_model.map(|mass| Ok::<_, ()>(Some(mass))).collect()));
        }
        if chances.iter().any(|given| given.chance.readout() != Readout::Exact) {
            self.cautions.push(BeliefCaution::Widened.into());
        }
        let (classes, is_empty, is_mixed) = (self.member_classes(), self.claims.is_empty(), self.parts.len() > 1);
        let mut asked = self.parts.into_iter().filter_map(|part| Some((part.subject.label.clone(), part.asked?)));
        let elicitation = if is_mixed { None } else { asked.next().map(|(_, asked)| asked) };
        let basis = Basis { elicitation, elicitations: asked.collect(), classes, chances, is_empty };
        Measured { label: self.label, found: found(basis), cautions: self.cautions }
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
