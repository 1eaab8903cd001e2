//! Questions one subject, and keeps every reply and caution on the way.

use std::sync::Arc;

use coupling_gain::{
    Backfire, Framing, Gamma, LlmAgent, Measurement, Observation, Persona, Probe, Scene, ScenePrompts, SpeechEnd,
    Sweep, Topic,
};
use llm_backend::Replies;
use llm_backend::rating::Sampling;
use opinion_dynamics::{Agent, Anchoring, AnchoringTest, Refusals, Response};
use study_stats::Seed;

use super::census::Census;
use super::population::Population;
use super::record::{Interviewed, Probed, Ratings};
use crate::caution::OpinionCaution;
use crate::named::is_template;
use crate::roster::{Class, Troupe};
use crate::{Caution, Error, Measured, Result, Subject};

/// The most replies to probes and opinions in societies that one experiment keeps, over all its subjects.
const MAX_KEPT: usize = 2_000_000;

/// The checked [`Agents`](super::Agents) of an experiment, with its seed.
#[derive(Clone, Debug)]
pub struct Casting {
    pub(super) prompts: ScenePrompts,
    pub(super) samples: usize,
    pub(super) sampling: Sampling,
    pub(super) speech_ends: SpeechEnd,
    pub(super) seed: Seed,
    /// The most replies and opinions that one subject gives.
    pub(super) kept: usize,
}

/// One subject, or those of a mixed society one class at a time, in a scene that the experiment may change.
///
/// Seeds depend only on the scene and the purpose, so experiments that need the same measurement ask the same queries.
pub(crate) struct Interview<'a> {
    pub(super) casting: &'a Casting,
    pub(super) troupe: Troupe,
    pub(super) population: Option<&'a Population>,
    /// The roster's classes that are probed, and the one whose subject and persona are in use.
    pub(super) moving: Vec<&'a Class>,
    pub(super) class: usize,
    pub(super) census: Census,
    pub subject: Subject,
    pub scene: Scene,
    first_scene: Scene,
    probes: Vec<Probed>,
    unreadable: usize,
    /// The topics on which refusals were found to depend on the opinions, with their lowest and highest share.
    pub(super) selective: Vec<(String, [f64; 2])>,
    cautions: Vec<Caution>,
}

impl Casting {
    /// Refuses a run whose results would not fit in memory.
    pub(super) fn admit(&self, subjects: usize) -> Result<()> {
        match self.kept.saturating_mul(subjects) {
            ..=MAX_KEPT => Ok(()),
            kept => Err(Error::invalid(format!(
                "this experiment would keep {kept} replies and opinions from {subjects} model(s) or planted agents, \
                 which is over the limit of {MAX_KEPT}; use fewer of those, or fewer samples, replicates or rounds"
            ))),
        }
    }

    /// One interview for each subject, which starts in this scene.
    pub(crate) fn interviews(
        &self,
        subjects: &[Subject],
        topic: &Topic,
        persona: &Persona,
    ) -> Result<Vec<Interview<'_>>> {
        self.start(subjects.iter().map(Troupe::of).collect(), topic, persona)
    }

    /// One interview for each society that the subjects make of a population.
    pub(crate) fn interviews_of<'a>(
        &'a self,
        population: &'a Population,
        subjects: &[Subject],
        topic: &Topic,
    ) -> Result<Vec<Interview<'a>>> {
        let mut interviews = self.start(population.troupes(subjects)?, topic, &population.persona)?;
        for interview in &mut interviews {
            interview.enrol(population);
            interview.first_scene = interview.scene.clone();
        }
        Ok(interviews)
    }

    fn start(&self, troupes: Vec<Troupe>, topic: &Topic, persona: &Persona) -> Result<Vec<Interview<'_>>> {
        self.admit(troupes.len())?;
        let (prompts, speech_ends) = (self.prompts.clone(), self.speech_ends);
        let scene = Scene { persona: persona.clone(), prompts, speech_ends, ..Scene::new(topic.clone()) };
        let start = |troupe: Troupe| Interview {
            casting: self,
            subject: troupe.subjects[0].clone(),
            troupe,
            population: None,
            moving: Vec::new(),
            class: 0,
            scene: scene.clone(),
            first_scene: scene.clone(),
            probes: Vec::new(),
            census: Census::default(),
            unreadable: 0,
            selective: Vec::new(),
            cautions: Vec::new(),
        };
        Ok(troupes.into_iter().map(start).collect())
    }
}

impl<'a> Interview<'a> {
    pub async fn gamma(&mut self, name: &str, framing: Framing, sweep: &Sweep) -> Result<Gamma> {
        let gamma = self.probe(&*self.agent(framing)?, framing)?.gamma(sweep).await?;
        self.keep(name, &gamma.slope);
        let (topic, persona) = self.names();
        self.caution(gamma.is_saturated().then_some(OpinionCaution::Saturated { topic, persona }));
        Ok(gamma)
    }

    /// The mean reply over own and heard opinions, which extends the sweep that gave `gamma`.
    pub async fn response(&mut self, name: &str, sweep: &Sweep, gamma: &Gamma) -> Result<Option<Response>> {
        let (agent, knows_initial) = (self.agent(Framing::Person)?, self.known_anchoring() != Some(Anchoring::Current));
        let (response, replies) = self.probe(&*agent, Framing::Person)?.response(sweep, gamma, knows_initial).await?;
        self.keep(name, &replies);
        Ok(response)
    }

    pub async fn backfire(&mut self, framing: Framing) -> Result<Backfire> {
        let backfire = self.probe(&*self.agent(framing)?, framing)?.backfire().await?;
        self.keep("beta", &backfire.recoil);
        Ok(backfire)
    }

    /// p_ft, or `None` if the topic has no arguments.
    pub async fn free_text_pull(&mut self, group: usize) -> Result<Option<Measurement>> {
        if self.scene.topic.arguments.is_empty() {
            return Ok(None);
        }
        let agent = self.agent(Framing::Person)?;
        let pull = self.probe(&*agent, Framing::Person)?.free_text_pull(&self.scene.topic, group).await?;
        self.keep("p_ft", &pull);
        Ok(Some(pull))
    }

    pub async fn prior(&mut self, framing: Framing) -> Result<Measurement> {
        let prior = self.probe(&*self.agent(framing)?, framing)?.prior().await?;
        self.keep(if framing == Framing::Neutral { "neutral" } else { "alone" }, &prior);
        Ok(prior)
    }

    /// Turns to a population, and to the first of its classes.
    pub fn enrol(&mut self, population: &'a Population) {
        (self.population, self.moving) = (Some(population), population.moving().collect());
        self.scene.persona = population.persona.clone();
        self.play(0);
    }

    /// How many classes there are to probe.
    pub fn classes(&self) -> usize {
        self.moving.len().max(1)
    }

    /// Takes the subject and the persona of one of them.
    pub fn play(&mut self, class: usize) -> &mut Self {
        if let Some(&played) = self.moving.get(class) {
            (self.class, self.subject) = (class, self.troupe.subject(played).clone());
            self.scene.persona = played.persona.clone();
        }
        self
    }

    /// The persona that names the societies in results.
    pub(super) fn condition(&self) -> &Persona {
        self.population.map_or(&self.scene.persona, |population| &population.persona)
    }

    /// The anchoring to assume where the regression finds none.
    pub fn invited_anchoring(&self) -> Anchoring {
        if self.condition().recalls_initial { Anchoring::Initial } else { Anchoring::Current }
    }

    /// The caution that chance rules these societies, if it does.
    pub fn chance(&self, test: &AnchoringTest) -> Option<OpinionCaution> {
        let (fit, persona) = (test.fit.as_ref().filter(|_| test.is_mostly_chance())?, self.condition().name.clone());
        Some(OpinionCaution::MostlyChance { persona, explained: fit.r_squared?, noise: fit.noise })
    }

    pub fn caution(&mut self, caution: Option<OpinionCaution>) {
        self.cautions.extend(caution.map(Into::into).filter(|new| !self.cautions.contains(new)));
    }

    /// Judges the replies, for each topic and persona apart.
    pub async fn finish<T>(mut self, results: T) -> Result<Measured<Interviewed<T>>> {
        let count = |probes: &[Probed]| -> Replies {
            probes.iter().flat_map(|probed| &probed.observations).map(Observation::answer).collect()
        };
        let scenes = self.probes.chunk_by(|a, b| (&a.model, &a.topic, &a.persona) == (&b.model, &b.topic, &b.persona));
        let silent = scenes.map(|probes| (&probes[0], count(probes))).find(|(_, replies)| !replies.is_answering());
        let (answering, replies @ Replies { asked, failed, .. }) = (silent.is_none(), count(&self.probes));
        if let Some((Probed { model, topic, persona, .. }, replies)) = silent {
            let evidence =
                OpinionCaution::PoorReplies { topic: topic.clone(), persona: self.whose(model, persona), replies };
            self.cautions.splice(..0, [Caution::NotAnswering, evidence.into()]);
        } else if failed + self.unreadable > 0 {
            self.cautions.insert(0, OpinionCaution::FailedProbes { unreadable: self.unreadable, failed, asked }.into());
        }
        self.scene = self.first_scene.clone();
        let (mut readout, mut opened, mut masses) = (Ratings::Planted, false, Vec::new());
        for subject in self.troupe.subjects.clone() {
            self.subject = subject;
            if self.subject.planting().is_none() && readout != Ratings::Sampled {
                readout = if self.agent(Framing::Person)?.is_exact() { Ratings::Exact } else { Ratings::Sampled };
            }
            let llm = self.subject.model().map(|model| LlmAgent::new(model.clone(), self.scene.clone()));
            if let Some(llm) = llm.filter(LlmAgent::opens_replies) {
                opened = true;
                masses.extend(llm.sampling(self.casting.sampling).unaided_answer_mass(self.seed("probe")).await?);
            }
        }
        let unaided_answer_mass = if opened { masses.into_iter().reduce(f64::min) } else { replies.answer_mass };
        let is_one = self.classes() == 1 && self.troupe.subjects.len() == 1;
        let (truth, prompts) = (self.subject.parameters(&self.scene).filter(|_| is_one), self.scene.prompts);
        let Self { troupe, probes, census, unreadable, cautions, .. } = self;
        let found = Interviewed {
            results,
            census,
            readout,
            opened,
            unaided_answer_mass,
            answering,
            replies,
            unreadable,
            probes,
            prompts,
            truth,
        };
        Ok(troupe.measured(found, cautions))
    }

    /// An agent that is never shown its initial opinion cannot return to it.
    pub(super) fn known_anchoring(&self) -> Option<Anchoring> {
        let stated = self.subject.parameters(&self.scene).map(|planted| planted.anchoring);
        let is_shown = self.scene.persona.recalls_initial || self.subject.model().is_none();
        stated.or((!is_shown).then_some(Anchoring::Current))
    }

    pub(super) fn agent(&self, framing: Framing) -> Result<Arc<dyn Agent>> {
        self.subject.agent(&Scene { framing, ..self.scene.clone() }, self.casting.sampling)
    }

    pub(super) fn seed(&self, purpose: &str) -> Seed {
        // Planted agents with one seed would share their noise, and their errors with it.
        let seed = self.subject.planting().map_or(self.casting.seed, |_| self.casting.seed.child(&self.subject.label));
        seed.child(purpose).child(&self.scene.topic.name).child(&self.scene.persona.name)
    }

    fn probe<'p>(&self, agent: &'p dyn Agent, framing: Framing) -> Result<Probe<'p>> {
        let probe = Probe::new(agent, self.seed("probe").child(&framing.seed_label()));
        Ok(probe.wordings(self.scene.prompts.wordings().len())?.samples(self.casting.samples)?)
    }

    fn names(&self) -> (String, String) {
        (self.scene.topic.name.clone(), self.whose(&self.subject.label, &self.scene.persona.name))
    }

    /// A persona as a caution names it, with its model where there are several.
    fn whose(&self, model: &str, persona: &str) -> String {
        if self.troupe.subjects.len() > 1 { format!("{model} model and the {persona}") } else { persona.into() }
    }

    fn keep(&mut self, measure: &str, measured: &Measurement) {
        let (topic, persona) = (self.scene.topic.name.clone(), self.scene.persona.name.clone());
        let is_unfilled = self.moving.is_empty() && is_template(&self.scene.persona.description);
        self.caution(
            is_unfilled.then(|| OpinionCaution::UnfilledPersona { persona: self.scene.persona.description.clone() }),
        );
        let (model, observations) = (self.subject.label.clone(), measured.observations.clone());
        self.probes.push(Probed { model, topic, persona, measure: measure.into(), observations });
        self.note_refusals(self.names(), measured.refusals);
    }

    /// These are of all classes together.
    pub(super) fn note_society_refusals(&mut self, refusals: Refusals) {
        self.note_refusals((self.scene.topic.name.clone(), self.condition().name.clone()), refusals);
    }

    fn note_refusals(&mut self, (topic, persona): (String, String), Refusals { unreadable, selective }: Refusals) {
        self.unreadable += unreadable;
        if let Some(shares @ [lowest, highest]) = selective.filter(|_| self.selective.iter().all(|it| it.0 != topic)) {
            self.selective.push((topic.clone(), shares));
            // It comes before the cautions that it causes.
            self.cautions.insert(0, OpinionCaution::SelectiveRefusals { topic, persona, lowest, highest }.into());
        }
    }
}
