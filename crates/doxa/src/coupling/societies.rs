//! Runs the societies of an interview.

use std::sync::Arc;

use coupling_gain::{Framing, Scene};
use opinion_dynamics::{
    Agent, AnchoringTest, Channel, Cohort, Dropped, Mixture, Replicates, Response, SocietyRun, Standing,
    anchoring_regression, anchoring_regression_among, simulate_with_memory,
};
use social_graph::Graph;
use study_stats::Estimate;
use validity_diag::{Design, Trial};

use super::census::{GroupResult, MemberResult, Occasion};
use super::interview::Interview;
use super::population::{Population, Seating};
use crate::Result;
use crate::caution::OpinionCaution;
use crate::roster::Class;

/// The network of the validity test, in which committed members hear nobody.
#[derive(Clone, Debug)]
pub(crate) struct Venue {
    pub name: String,
    pub network: Arc<Graph>,
    pub memory: usize,
}

impl<'a> Interview<'a> {
    /// Runs the cohorts, and the anchoring regression over them all. Each may have responses that forecast it.
    pub async fn societies(
        &mut self,
        all: &[Cohort],
        channel: Channel,
        responses: &[Option<&Mixture<Response>>],
    ) -> Result<(Vec<Replicates>, AnchoringTest)> {
        self.play(0);
        let (agent, seed) = (|network| self.members(network), self.seed("society"));
        let agents =
            (0..if self.seating(0).is_some() { all.len() } else { 1 }).map(agent).collect::<Result<Vec<_>>>()?;
        let agents: Vec<_> = agents.iter().map(|agent| agent as &dyn Agent).collect();
        let (runs, refusals) = Replicates::run_each(&agents, all, channel, seed).await?;
        self.note_society_refusals(refusals);
        let (each, persona) = (|| runs.iter().flat_map(|runs| &runs.each), self.condition().name.clone());
        let dropped: Vec<_> = each().filter_map(|run| run.as_ref().err()).collect();
        self.note_dropped(&dropped, each().count(), format!("of the {persona} persona"));
        let test = anchoring_regression(each().flatten());
        let prior = self
            .strong_prior(&test, all, responses.first().copied().flatten())
            .map(|weight| OpinionCaution::StrongPrior { persona, weight });
        self.caution(self.chance(&test).or(prior));
        for (at, of) in runs.iter().enumerate() {
            let responses = responses.get(at).copied().flatten();
            self.count(at, &of.network, &Vec::from_iter(of.complete()), responses, |_| None)?;
        }
        Ok((runs, test))
    }

    /// The randomised-start test.
    pub async fn trial(&mut self, design: &Design, at: &Venue, responses: Option<&Mixture<Response>>) -> Result<Trial> {
        let anchorings = Vec::from_iter((0..self.classes()).map(|class| self.play(class).known_anchoring()));
        let anchoring = anchorings[0].filter(|_| anchorings.iter().all(|other| *other == anchorings[0]));
        let (seed, topic) = (self.play(0).seed("randomised starts"), self.scene.topic.name.clone());
        let (agent, societies) = (self.members(0)?, design.societies(&at.network, seed)?);
        let mut runs = simulate_with_memory(&agent, &societies, design.channel, design.rounds, at.memory).await?;
        self.note_dropped(&Vec::from_iter(&runs.dropped), design.runs(), format!("on {topic}"));
        self.note_society_refusals(runs.refusals);
        // A probe sees refusals that exact draws hide, and those that have already driven societies away.
        runs.refusals.selective = self.selective.iter().find(|(on, _)| *on == topic).map(|(_, shares)| *shares);
        let trial = Trial::of(runs, anchoring)?;
        let is_unexplained = trial.refusal.is_some() && trial.runs.refusals.selective.is_none();
        self.caution(is_unexplained.then_some(OpinionCaution::NoVerdict { topic }));
        self.count(0, &at.name, &Vec::from_iter(&trial.runs.complete), responses, |them| trial.slope_among(them))?;
        Ok(trial)
    }

    /// The weight on a prior, if it is too large to leave out.
    ///
    /// Classes, fixed starts and a memory can each mislead the regression about it, so the probes then come first.
    fn strong_prior(&self, test: &AnchoringTest, all: &[Cohort], probed: Option<&Mixture<Response>>) -> Option<f64> {
        let is_varied = |it: &Population| !it.is_uniform() || it.roster().is_some_and(|roster| roster.has("start"));
        match probed {
            _ if !self.population.is_some_and(is_varied) && all[0].memory == 0 => test.strong_prior(),
            Some(responses) => responses.strong_prior(self.sizes()),
            None => test.strong_prior().filter(|_| self.classes() == 1 && test.is_precise()),
        }
    }

    fn seating(&self, network: usize) -> Option<&'a Seating> {
        self.population?.seatings.get(network)
    }

    /// The agent of each member of a network.
    fn members(&self, network: usize) -> Result<Mixture<Arc<dyn Agent>>> {
        let Some(Seating { roster, .. }) = self.seating(network) else {
            return Ok(Mixture::uniform(self.agent(Framing::Person)?));
        };
        let agent = |class: &Class| {
            let scene = Scene { persona: class.persona.clone(), ..self.scene.clone() };
            self.troupe.subject(class).agent(&scene, self.casting.sampling)
        };
        Ok(Mixture::new(roster.classes().iter().map(agent).collect::<Result<_>>()?, roster.class_of())?)
    }

    /// Adds each member and group of a network to the census, if there is a roster.
    fn count(
        &mut self,
        network: usize,
        name: &str,
        runs: &[&SocietyRun],
        responses: Option<&Mixture<Response>>,
        slope: impl Fn(&[usize]) -> Option<Estimate>,
    ) -> Result<()> {
        let (Some(Seating { roster, groups }), Some(first)) = (self.seating(network), runs.first()) else {
            return Ok(());
        };
        let (topic, condition) = (self.scene.topic.name.clone(), self.condition().name.clone());
        let occasion = Occasion { topic, condition, network: name.into() };
        let forecast = |run: &&SocietyRun| Some(responses?.after(&run.network, run.starts(), run.opinions.len() - 1));
        let forecasts = runs.iter().filter_map(forecast).collect::<Result<Vec<_>, _>>()?;
        for (node, &class) in roster.class_of().iter().enumerate() {
            let class = &roster.classes()[class as usize];
            self.census.members.push(MemberResult {
                occasion: occasion.clone(),
                node: first.network.label(node).into(),
                model: self.troupe.subject(class).label.clone(),
                persona: class.persona.name.clone(),
                committed: roster.committed()[node],
                group: groups.as_ref().and_then(|groups| groups.value(node)).map(Into::into),
                standing: Standing::of(&[node], runs, &forecasts),
            });
        }
        let is_sound = self.selective.iter().all(|(topic, _)| *topic != occasion.topic);
        for (group, members) in groups.iter().flat_map(|groups| groups.values.iter().zip(groups.members())) {
            let fit = anchoring_regression_among(runs.iter().copied(), &members).fit.filter(|_| is_sound);
            self.census.groups.push(GroupResult {
                occasion: occasion.clone(),
                group: group.to_string(),
                members: members.len(),
                standing: Standing::of(&members, runs, &forecasts),
                gamma: fit.map(|fit| fit.neighbours),
                slope: slope(&members),
            });
        }
        Ok(())
    }

    fn note_dropped(&mut self, dropped: &[&Dropped], total: usize, whose: String) {
        let first = dropped.first().map(|run| run.failure.reason.trim_end_matches('.').to_owned());
        self.caution(first.map(|first| OpinionCaution::DroppedRuns { dropped: dropped.len(), total, whose, first }));
    }
}
