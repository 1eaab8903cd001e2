//! Where the randomised-start test runs, and on whom.

use std::sync::Arc;

use coupling_gain::MAX_NEIGHBOURS;
use opinion_dynamics::{Channel, hearers, statements_heard};
use social_graph::{GraphSource, Topology};
use validity_diag::Design;

use crate::caution::InputCaution;
use crate::coupling::prelude::*;

/// The members of a society, unless the settings say otherwise.
pub(crate) const MEMBERS: usize = 6;
/// The most members who all hear each other.
const MAX_MEMBERS: usize = MAX_NEIGHBOURS + 1;

/// The keys that the test's experiments share.
pub(crate) struct TrialKeys<'a> {
    pub persona: &'a Persona,
    pub members: usize,
    pub graph: Option<&'a GraphSource>,
    pub directed: bool,
    pub enrolment: Enrolment<'a>,
    pub design: &'a Design,
    pub agents: &'a Agents,
}

/// Gives settings that have those keys a method `keys`. A flattened struct would let misspelt keys through.
macro_rules! trial_keys {
    ($settings:ty) => {
        impl $settings {
            pub(crate) fn keys(&self) -> super::plan::TrialKeys<'_> {
                let Self { persona, members, graph, directed, roster, group_by, memory, design, agents, .. } = self;
                let (enrolment, graph) = (Enrolment::new(roster, group_by, *memory), graph.as_ref());
                super::plan::TrialKeys {
                    persona,
                    members: *members,
                    graph,
                    directed: *directed,
                    enrolment,
                    design,
                    agents,
                }
            }
        }
    };
}
pub(super) use trial_keys;

/// The checked settings of an experiment that runs the test.
#[derive(Clone, Debug)]
pub struct TrialPlan {
    /// How its agents are made.
    pub casting: Casting,
    /// Who the members are.
    pub population: Population,
    /// How many neighbours a member hears on average, and so faces in a probe.
    pub neighbours: usize,
    pub(super) venue: Venue,
    is_complete: bool,
}

impl TrialKeys<'_> {
    /// Takes the situations in which one class is probed on a topic, beyond those of a mixed population's survey.
    pub(super) fn check(&self, topics: usize, points: usize, context: &mut Context) -> Result<TrialPlan> {
        let Self { design, enrolment, .. } = self;
        let (name, mut network) = self.network(context)?;
        let members = network.node_count();
        if ![MEMBERS, members].contains(&self.members) {
            return Err(Error::invalid(format!("{name} has {members} members; leave out `members`")));
        }
        if let Some(roster) = enrolment.roster_on(&network, context)? {
            if roster.has("start") {
                let because = "the validity test deals every member a random start";
                context.caution(InputCaution::UnusedColumn { file: roster.file().into(), column: "start", because });
            }
            if roster.committed().contains(&true) {
                network = Arc::new(network.without_ties_into(roster.committed()));
            }
        }
        let (heard, moving) = (statements_heard(&network), hearers(&network).iter().filter(|&&hears| hears).count());
        if moving == 0 {
            return Err(Error::invalid(format!("nobody in {name} who can change hears anybody")));
        }
        design.check(members, heard)?;
        enrolment.check_memory(design.rounds, design.runs() * members, design.runs() * heard)?;
        let key = (*self.persona != Persona::default()).then_some("persona");
        let population = enrolment.population([&*network], self.persona, key, context)?;
        let points = if population.probed() > 1 { points.max(19) } else { points } * population.probed() * topics;
        let casting = self.agents.check(points, design.runs() * members * (design.rounds + 1) * topics, context)?;
        let neighbours = ((heard as f64 / moving as f64).round() as usize).clamp(1, MAX_NEIGHBOURS);
        let venue = Venue { name, network, memory: enrolment.memory };
        Ok(TrialPlan { casting, population, neighbours, venue, is_complete: self.graph.is_none() })
    }

    fn network(&self, context: &mut Context) -> Result<(String, Arc<social_graph::Graph>)> {
        if let Some(source) = self.graph {
            if let GraphSource::Generated(topology) = source {
                self.design.check(topology.node_count(), topology.expected_edge_count())?;
            }
            let network = context.network(source, self.directed)?.graph;
            network.check_weights()?;
            return Ok((source.to_string(), Arc::new(Arc::unwrap_or_clone(network).without_self_loops())));
        }
        let network = match (self.enrolment.roster, self.members) {
            _ if self.directed => return Err(Error::invalid("`directed` is about a file in `graph`; leave it out")),
            (Some(roster), _) => context.complete_network(roster, MAX_MEMBERS)?.graph,
            (None, members @ 2..=MAX_MEMBERS) => Arc::new(Topology::complete(members)?.generate(context.seed())),
            (None, members) => {
                return Err(Error::invalid(format!("`members` must be from 2 to {MAX_MEMBERS}, but it is {members}")));
            }
        };
        Ok(("the complete network".into(), network))
    }
}

impl TrialPlan {
    pub(super) fn interviews<'a>(&'a self, subjects: &[Subject], topic: &Topic) -> Result<Vec<Interview<'a>>> {
        self.casting.interviews_of(&self.population, subjects, topic)
    }

    /// Each class's coupling and mean reply, if there are several classes.
    pub(super) async fn survey_if_mixed(&self, interview: &mut Interview<'_>) -> Result<Option<Survey>> {
        if self.population.probed() == 1 {
            return Ok(None);
        }
        Ok(Some(interview.survey(0, ("group gamma", Some("response")), &Sweep::numbers(self.neighbours)?).await?))
    }

    /// How the societies were started and run, for a report's methods.
    pub(super) fn method(&self, design: &Design) -> String {
        let Design { means, replicates, rounds, reach, shift, channel } = design;
        let means: Vec<String> = means.iter().map(f64::to_string).collect();
        let (Venue { name, network, .. }, what) =
            (&self.venue, if *channel == Channel::Text { "words" } else { "numbers" });
        let hear = match self.is_complete {
            true => format!("all hear each other's {what}"),
            false => format!("hear their neighbours' {what} on {name}"),
        };
        let still = if hearers(network).contains(&false) {
            " Members who are committed or hear nobody are dealt starts in the same way, keep them, and are left out \
             of the means, which are plain if anybody hears them."
        } else {
            ""
        };
        format!(
            "Societies have {} members who {hear}, for {rounds} rounds. There are {replicates} from each starting mean \
             of {}. Members start evenly spaced over ±{reach}, in shuffled order, and each run is shifted by up to \
             {shift} at random.{still} Every opinion is one seeded draw. η is the prior's pull in one round, from \
             inverting the slope after {rounds} rounds, and is given only where the anchoring is known.",
            network.node_count(),
            means.join(", ")
        )
    }
}
