//! Questions one subject, and keeps every reply and caution on the way.

use std::sync::Arc;

use coupling_gain::{
    Backfire, Framing, Gamma, LlmAgent, Measurement, Observation, Persona, Probe, Scene, ScenePrompts, SpeechEnd,
    Sweep, Topic,
};
use llm_backend::Replies;
use llm_backend::rating::Sampling;
use opinion_dynamics::{Agent, Anchoring, AnchoringTest, Channel, Cohort, Dropped, Refusals, Replicates, Response};
use social_graph::Topology;
use study_stats::Seed;
use validity_diag::{Design, Trial};

use super::record::{Interviewed, Probed, Ratings};
use crate::caution::OpinionCaution;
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

/// One subject in a scene that the experiment may change.
///
/// Seeds depend only on the scene and the purpose, so experiments that need the same measurement ask the same queries.
pub(crate) struct Interview<'a> {
    casting: &'a Casting,
    pub subject: &'a Subject,
    pub scene: Scene,
    first_scene: Scene,
    probes: Vec<Probed>,
    unreadable: usize,
    /// The topics on which refusals were found to depend on the opinions, with their lowest and highest share.
    selective: Vec<(String, [f64; 2])>,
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
    pub(crate) fn interviews<'a>(
        &'a self,
        subjects: &'a [Subject],
        topic: &Topic,
        persona: &Persona,
    ) -> Result<Vec<Interview<'a>>> {
        self.admit(subjects.len())?;
        let (prompts, speech_ends) = (self.prompts.clone(), self.speech_ends);
        let scene = Scene { persona: persona.clone(), prompts, speech_ends, ..Scene::new(topic.clone()) };
        let start = |subject| Interview {
            casting: self,
            subject,
            scene: scene.clone(),
            first_scene: scene.clone(),
            probes: Vec::new(),
            unreadable: 0,
            selective: Vec::new(),
            cautions: Vec::new(),
        };
        Ok(subjects.iter().map(start).collect())
    }
}

impl Interview<'_> {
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

    /// Runs the cohorts, and the anchoring regression over them all.
    pub async fn societies(&mut self, all: &[Cohort], channel: Channel) -> Result<(Vec<Replicates>, AnchoringTest)> {
        let agent = self.agent(Framing::Person)?;
        let (runs, refusals) = Replicates::run(&*agent, all, channel, self.seed("society")).await?;
        self.note_refusals(refusals);
        let (each, persona) = (|| runs.iter().flat_map(|runs| &runs.each), self.scene.persona.name.clone());
        let dropped: Vec<_> = each().filter_map(|run| run.as_ref().err()).collect();
        self.note_dropped(&dropped, each().count(), format!("of the {persona} persona"));
        let test = opinion_dynamics::anchoring_regression(each().flatten());
        let prior = test.strong_prior().map(|weight| OpinionCaution::StrongPrior { persona, weight });
        self.caution(self.chance(&test).or(prior));
        Ok((runs, test))
    }

    /// The randomised-start test, on members who all hear each other.
    pub async fn trial(&mut self, design: &Design, members: usize) -> Result<Trial> {
        let (seed, topic) = (self.seed("randomised starts"), self.scene.topic.name.clone());
        let network = Arc::new(Topology::complete(members)?.generate(seed));
        let mut runs = design.run(&*self.agent(Framing::Person)?, &network, seed).await?;
        self.note_dropped(&Vec::from_iter(&runs.dropped), design.runs(), format!("on {topic}"));
        self.note_refusals(runs.refusals);
        // A probe sees refusals that exact draws hide, and those that have already driven societies away.
        runs.refusals.selective = self.selective.iter().find(|(on, _)| *on == topic).map(|(_, shares)| *shares);
        let trial = Trial::of(runs, self.known_anchoring())?;
        let is_unexplained = trial.refusal.is_some() && trial.runs.refusals.selective.is_none();
        self.caution(is_unexplained.then_some(OpinionCaution::NoVerdict { topic }));
        Ok(trial)
    }

    /// The anchoring to assume where the regression finds none.
    pub fn invited_anchoring(&self) -> Anchoring {
        if self.scene.persona.recalls_initial { Anchoring::Initial } else { Anchoring::Current }
    }

    /// The caution that chance rules these societies, if it does.
    pub fn chance(&self, test: &AnchoringTest) -> Option<OpinionCaution> {
        let (fit, persona) = (test.fit.as_ref().filter(|_| test.is_mostly_chance())?, self.scene.persona.name.clone());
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
        let scenes = self.probes.chunk_by(|a, b| (&a.topic, &a.persona) == (&b.topic, &b.persona));
        let silent = scenes.map(|probes| (&probes[0], count(probes))).find(|(_, replies)| !replies.is_answering());
        let (answering, replies @ Replies { asked, failed, .. }) = (silent.is_none(), count(&self.probes));
        if let Some((Probed { topic, persona, .. }, replies)) = silent {
            let evidence = OpinionCaution::PoorReplies { topic: topic.clone(), persona: persona.clone(), replies };
            self.cautions.splice(..0, [Caution::NotAnswering, evidence.into()]);
        } else if failed + self.unreadable > 0 {
            self.cautions.insert(0, OpinionCaution::FailedProbes { unreadable: self.unreadable, failed, asked }.into());
        }
        let readout = match self.subject.planting() {
            Some(_) => Ratings::Planted,
            None if self.agent(Framing::Person)?.is_exact() => Ratings::Exact,
            None => Ratings::Sampled,
        };
        self.scene = self.first_scene.clone();
        let llm = self.subject.model().map(|model| LlmAgent::new(model.clone(), self.scene.clone()));
        let (opened, unaided_answer_mass) = match llm.filter(LlmAgent::opens_replies) {
            Some(llm) => (true, llm.sampling(self.casting.sampling).unaided_answer_mass(self.seed("probe")).await?),
            None => (false, replies.answer_mass),
        };
        let (truth, prompts) = (self.subject.parameters(&self.scene), self.scene.prompts);
        let Self { subject, probes, unreadable, cautions, .. } = self;
        let found = Interviewed {
            results,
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
        Ok(subject.measured(found, cautions))
    }

    /// An agent that is never shown its initial opinion cannot return to it.
    fn known_anchoring(&self) -> Option<Anchoring> {
        let stated = self.subject.parameters(&self.scene).map(|planted| planted.anchoring);
        let is_shown = self.scene.persona.recalls_initial || self.subject.model().is_none();
        stated.or((!is_shown).then_some(Anchoring::Current))
    }

    fn agent(&self, framing: Framing) -> Result<Arc<dyn Agent>> {
        self.subject.agent(&Scene { framing, ..self.scene.clone() }, self.casting.sampling)
    }

    fn seed(&self, purpose: &str) -> Seed {
        // Planted agents with one seed would share their noise, and their errors with it.
        let seed = self.subject.planting().map_or(self.casting.seed, |_| self.casting.seed.child(&self.subject.label));
        seed.child(purpose).child(&self.scene.topic.name).child(&self.scene.persona.name)
    }

    fn probe<'a>(&self, agent: &'a dyn Agent, framing: Framing) -> Result<Probe<'a>> {
        let probe = Probe::new(agent, self.seed("probe").child(&framing.seed_label()));
        Ok(probe.wordings(self.scene.prompts.wordings().len())?.samples(self.casting.samples)?)
    }

    fn names(&self) -> (String, String) {
        (self.scene.topic.name.clone(), self.scene.persona.name.clone())
    }

    fn keep(&mut self, measure: &str, measured: &Measurement) {
        let ((topic, persona), observations) = (self.names(), measured.observations.clone());
        self.probes.push(Probed { topic, persona, measure: measure.into(), observations });
        self.note_refusals(measured.refusals);
    }

    fn note_refusals(&mut self, Refusals { unreadable, selective }: Refusals) {
        self.unreadable += unreadable;
        let (topic, persona) = self.names();
        if let Some(shares @ [lowest, highest]) = selective.filter(|_| self.selective.iter().all(|it| it.0 != topic)) {
            self.selective.push((topic.clone(), shares));
            // It comes before the cautions that it causes.
            self.cautions.insert(0, OpinionCaution::SelectiveRefusals { topic, persona, lowest, highest }.into());
        }
    }

    fn note_dropped(&mut self, dropped: &[&Dropped], total: usize, whose: String) {
        let first = dropped.first().map(|run| run.failure.reason.trim_end_matches('.').to_owned());
        self.caution(first.map(|first| OpinionCaution::DroppedRuns { dropped: dropped.len(), total, whose, first }));
    }
}
