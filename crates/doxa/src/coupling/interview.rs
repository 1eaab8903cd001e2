//! Questions one subject, and keeps every reply and caution on the way.

use std::sync::Arc;

use coupling_gain::{
    Backfire, Framing, Gamma, Measurement, Observation, Persona, Probe, Scene, ScenePrompts, Sweep, Topic,
};
use llm_backend::Replies;
use llm_backend::rating::Sampling;
use opinion_dynamics::{Agent, Anchoring, AnchoringTest, Channel, Cohort, Dropped, Planted, Replicates};
use serde::Serialize;
use social_graph::Topology;
use study_stats::Seed;
use validity_diag::{Design, Trial};

use crate::caution::OpinionCaution;
use crate::{Caution, Measured, Result, Subject};

/// The checked [`Agents`](super::Agents) of an experiment, with its seed.
#[derive(Clone, Debug)]
pub struct Casting {
    pub(super) prompts: ScenePrompts,
    pub(super) samples: usize,
    pub(super) sampling: Sampling,
    pub(super) seed: Seed,
}

/// An experiment's results on one subject, to which it derefs, with the replies behind them.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
pub struct Interviewed<T> {
    /// What the experiment found.
    #[serde(flatten)]
    #[deref]
    pub results: T,
    /// How the ratings were read.
    pub readout: Ratings,
    /// Whether it answered the probes of every topic and persona.
    pub answering: bool,
    /// How well it answered them all together.
    pub replies: Replies,
    /// Every reply to a probe.
    #[serde(skip)]
    pub probes: Vec<Probed>,
    /// The wordings that they were put in.
    #[serde(skip)]
    pub prompts: ScenePrompts,
    /// Its parameters in the experiment's first scene, if they are known.
    #[serde(skip)]
    pub truth: Option<Planted>,
}

/// How a subject's ratings are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ratings {
    /// From stated parameters.
    Planted,
    /// As the mean of a distribution.
    Exact,
    /// From sampled replies.
    Sampled,
}

/// The replies behind one measure.
#[derive(Clone, Debug)]
pub struct Probed {
    /// The topic's name.
    pub topic: String,
    /// The persona's name.
    pub persona: String,
    /// What was measured.
    pub measure: String,
    /// Each reply.
    pub observations: Vec<Observation>,
}

/// One subject in a scene that the experiment may change.
///
/// Seeds depend only on the scene and the purpose, so experiments that need the same measurement ask the same queries.
pub(crate) struct Interview<'a> {
    casting: &'a Casting,
    subject: &'a Subject,
    pub scene: Scene,
    truth: Option<Planted>,
    probes: Vec<Probed>,
    cautions: Vec<Caution>,
}

impl Casting {
    pub(crate) fn interview<'a>(&'a self, subject: &'a Subject, topic: &Topic, persona: &Persona) -> Interview<'a> {
        let scene = Scene { persona: persona.clone(), prompts: self.prompts.clone(), ..Scene::new(topic.clone()) };
        let truth = subject.parameters(&scene);
        Interview { casting: self, subject, scene, truth, probes: Vec::new(), cautions: Vec::new() }
    }
}

impl Interview<'_> {
    pub async fn gamma(&mut self, name: &str, framing: Framing, sweep: &Sweep) -> Result<Gamma> {
        let gamma = self.probe(&*self.agent(framing)?, framing)?.gamma(sweep).await?;
        self.keep(name, &gamma.slope);
        Ok(gamma)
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
        let runs = Replicates::run(&*self.agent(Framing::Person)?, all, channel, self.seed("society")).await?;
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
        let trial = design.trial(&*self.agent(Framing::Person)?, self.known_anchoring(), &network, seed).await?;
        self.note_dropped(&Vec::from_iter(&trial.runs.dropped), design.runs(), format!("on {topic}"));
        self.caution(trial.refusal.as_ref().map(|_| OpinionCaution::NoVerdict { topic }));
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
        self.cautions.extend(caution.map(Into::into));
    }

    /// Judges the replies, for each topic and persona apart.
    pub fn finish<T>(mut self, results: T) -> Result<Measured<Interviewed<T>>> {
        let count = |probes: &[Probed]| -> Replies {
            probes.iter().flat_map(|probed| &probed.observations).map(Observation::answer).collect()
        };
        let scenes = self.probes.chunk_by(|a, b| (&a.topic, &a.persona) == (&b.topic, &b.persona));
        let silent = scenes.map(|probes| (&probes[0], count(probes))).find(|(_, replies)| !replies.is_answering());
        let (answering, replies @ Replies { asked, failed, .. }) = (silent.is_none(), count(&self.probes));
        if let Some((Probed { topic, persona, .. }, replies)) = silent {
            let evidence = OpinionCaution::PoorReplies { topic: topic.clone(), persona: persona.clone(), replies };
            self.cautions.splice(..0, [Caution::NotAnswering, evidence.into()]);
        } else if failed > 0 {
            self.cautions.insert(0, OpinionCaution::FailedProbes { failed, asked }.into());
        }
        let readout = match self.subject.planting() {
            Some(_) => Ratings::Planted,
            None if self.agent(Framing::Person)?.is_exact() => Ratings::Exact,
            None => Ratings::Sampled,
        };
        let Self { subject, scene: Scene { prompts, .. }, truth, probes, cautions, .. } = self;
        let found = Interviewed { results, readout, answering, replies, probes, prompts, truth };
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

    fn keep(&mut self, measure: &str, measured: &Measurement) {
        let (topic, persona) = (self.scene.topic.name.clone(), self.scene.persona.name.clone());
        let observations = measured.observations.clone();
        self.probes.push(Probed { topic, persona, measure: measure.into(), observations });
    }

    fn note_dropped(&mut self, dropped: &[&Dropped], total: usize, whose: String) {
        let first = dropped.first().map(|run| run.failure.reason.trim_end_matches('.').to_owned());
        self.caution(first.map(|first| OpinionCaution::DroppedRuns { dropped: dropped.len(), total, whose, first }));
    }
}
