//! Whether a belief spreads by contagion, or would have been adopted anyway.

use std::sync::Arc;

use netsim::{Course, MAX_RECORDED, PeerEffect, PeerInfluence};
use social_graph::{Graph, Summary};

use super::prelude::*;
use super::society::MAX_ROWS;
use crate::Measured;

/// The clustering from which a Watts-Strogatz network is called clustered.
const CLUSTERED: f64 = 0.3;

/// The most groups that a figure sets side by side.
const DRAWN_GROUPS: usize = 24;

const SHUFFLED: &str = "The random networks are the same network with its edges shuffled afresh for each run. Every \
    agent keeps its degree, and the same agents are the seeds.";

const CONTROL: &str = "The control runs the same networks, seeds and random draws, but every agent decides as if none \
    of its peers believed. What peers add is the difference from it, paired by run.";

population_settings! {
    /// Measures a kernel and runs cascades from it: on a network, on random ones, and with no peer influence.
    pub struct Spread {
        /// The network: a file or a generator.
        graph: GraphSource = small_world(0.0),
        /// A generator of networks to compare with, in place of the same network with its edges shuffled.
        random_graph: Option<Topology> = None,
        /// Whether the shuffled networks keep every agent's degree. Otherwise they keep only the size and density.
        keep_degrees: bool = true,
        /// The number of steps.
        steps: usize = 10,
        /// The share of agents who believe at the start. It is 0.1 unless the seeds are named.
        seed_fraction: Option<f64> = None,
        /// Where the seeds are. They are random unless this is given.
        seed_placement: Option<Placement> = None,
        /// The seeds by name, in place of a fraction.
        #[serde(deserialize_with = "crate::cascade::cast::one_or_more")]
        seed_nodes: Vec<String> = Vec::new(),
        /// The group of the roster that seeds are drawn from: a value of `group_by`, or columns with their values.
        seed_group: Option<SeedGroup> = None,
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// What all subjects' cascades share.
#[derive(Clone, Debug, Serialize)]
pub struct SpreadDesign {
    /// The network, or one draw of it.
    pub graph: Summary,
    /// The generator of the random networks, or `same degrees`.
    pub random_graph: String,
    /// The number of steps.
    pub steps: usize,
    #[serde(skip)]
    nodes: Arc<Graph>,
    /// Whether each run has its own network, on which agents have other degrees.
    #[serde(skip)]
    is_drawn: bool,
    /// What tables call the network.
    #[serde(skip)]
    name: &'static str,
}

/// One subject's cascades.
#[derive(Clone, Debug, Serialize)]
pub struct Spreading {
    /// Each run's final share, for the first claim on the given network.
    pub final_fraction: Vec<f64>,
    /// Each claim's cascades.
    #[serde(flatten)]
    pub by_claim: ByClaim<Influences>,
}

/// One claim's cascades, each beside its control.
#[derive(Clone, Debug, Serialize)]
pub struct Influences {
    /// The claim.
    #[serde(serialize_with = "by_name")]
    pub claim: Level,
    /// What peers do on the given network.
    pub effect: PeerEffect,
    /// On the given network.
    pub given: PeerInfluence,
    /// On the random ones.
    pub random: PeerInfluence,
}

impl Experiment for Spread {
    const KIND: &'static str = "spread";
    type Plan = (Society, Simulation, Option<Topology>);
    type Found = Spreading;
    type Overall = SpreadDesign;

    population_subjects!();

    fn check(&self, context: &mut Context) -> Result<Self::Plan> {
        check_cutoff(self.cutoff)?;
        let mut society = Society::new(
            self.common(),
            &self.graph,
            self.seed_group.as_ref(),
            self.retention,
            |all| vec![&all[0]],
            context,
        )?;
        let is_generated = self.random_graph.is_some() || !self.keep_degrees;
        let random = is_generated.then(|| society.random_counterpart(self.random_graph.as_ref())).transpose()?;
        if is_generated && !self.seed_nodes.is_empty() {
            context.caution(BeliefCaution::SeedsDiffer);
        }
        let seeds = Group::new("seed", self.seed_fraction, self.seed_placement, &self.seed_nodes)?;
        let simulation = society.simulation(Self::KIND, self.steps)?.record_trajectories(true);
        let simulation = society.seeded(simulation, seeds, context)?;
        society.check_rows(4 * society.claims.len(), self.replicates + self.steps)?;
        Ok((society, simulation, random))
    }

    async fn measure(&self, plan: &Self::Plan, subjects: &[Subject]) -> Result<OutcomeOf<Self>> {
        let (society, simulation, random) = plan;
        let by_node = simulation.clone().record_adoption_times(self.follows_agents(society));
        // A node's number means nothing on other random networks, but in one of the user's choice it may be a hub's.
        let on_random = match (&self.random_graph, self.seed_nodes.len()) {
            (Some(_), count @ 1..) => simulation.clone().seeds(Selection::Count(count, Placement::Random)),
            _ => simulation.clone(),
        };
        let elsewhere = random.as_ref().map_or(society.network().rewired_after_seeding(), Into::into);
        let both = |rule: &dyn Rule| {
            let given = PeerInfluence::measure(&by_node, society.network(), rule, self.cutoff)?;
            Ok((given, PeerInfluence::measure(&on_random, elsewhere, rule, self.cutoff)?))
        };
        let keep = |claim, (given, random): (PeerInfluence, _)| Influences {
            claim,
            effect: given.effect(self.cutoff),
            given,
            random,
        };
        let cautions = |all: &[Influences]| {
            let spontaneous = all.iter().filter(|it| it.effect == PeerEffect::NotNeeded);
            spontaneous.map(|it| BeliefCaution::Spontaneous { claims: vec![it.claim.clone()] }).collect()
        };
        let each = by_claim(society, subjects, both, keep, cautions).await?.into_iter().map(|who| {
            let first = who.claims.first().map(|it| it.given.with_peers.outcome.final_fractions.clone());
            let found = Spreading { final_fraction: first.unwrap_or_default(), by_claim: who.found };
            Measured { label: who.label, found, cautions: who.cautions }
        });
        let (nodes, graph) = (society.network.graph.clone(), society.network.graph.summary());
        let random_graph = random.as_ref().map_or("same degrees".into(), Topology::to_string);
        let name = if society.is_small_world() && graph.clustering >= CLUSTERED { "clustered" } else { "given" };
        let is_drawn = matches!(&self.graph, GraphSource::Generated(topology) if topology.is_random());
        Ok(Outcome::new(SpreadDesign { graph, random_graph, steps: self.steps, nodes, is_drawn, name }, each.collect()))
    }

    fn tables(Outcome { overall, subjects, .. }: &OutcomeOf<Self>) -> Vec<TidyTable> {
        let claims = || subjects.iter().flat_map(|who| who.by_claim.claims.iter().map(|it| (&who.label, it)));
        let mut courses: Vec<(_, &Course)> = Vec::new();
        for (label, Influences { claim, given, random, .. }) in claims() {
            for (network, found) in [(overall.name, given), ("random", random)] {
                let both = [(true, &found.with_peers), (false, &found.without_peers)];
                courses.extend(both.map(|(peers, course)| (row![label, claim.name, network, peers], course)));
            }
        }
        let outcomes = courses.iter().map(|(keys, course)| (keys.clone(), &course.outcome)).collect();
        let mut tables = outcome_tables(Self::KIND, "model claim network peer_influence", outcomes);
        tables.push(table!("spread-steps", "The mean share of believers at the start and after each step",
            for (keys, course) in &courses, for (step, share) in course.trajectory.iter().enumerate() => {
                "model claim network peer_influence": keys, "step": step, "share±": share,
        }));
        let nodes = table!("spread-nodes",
            "The share of runs in which each agent ever believed, and the same with no peer influence",
            for (label, it) in claims(), for (node, reached) in it.given.with_peers.reached.iter().enumerate() => {
                "model": label, "claim": it.claim.name, "node": *overall.nodes.label(node),
                "degree": (!overall.is_drawn).then(|| overall.nodes.degree(node)),
                "reached±": reached, "control±": it.given.without_peers.reached[node],
        });
        tables.extend(Some(nodes).filter(|nodes| !nodes.rows.is_empty()));
        tables.extend(basis_tables(Self::KIND, subjects, |found| &found.by_claim.basis));
        tables
    }

    fn samples(outcome: &OutcomeOf<Self>) -> Vec<Sample> {
        outcome.sampled(|found| {
            let with = found.by_claim.repeats("final share", |it| (&it.claim, it.given.with_peers.outcome.repeats()));
            let control = "final share with no peer influence";
            [with, found.by_claim.repeats(control, |it| (&it.claim, it.given.without_peers.outcome.repeats()))].concat()
        })
    }

    fn present(&self, (society, _, random): &Self::Plan, outcome: &OutcomeOf<Self>) -> Section {
        let mut section = society.section("Does the belief spread by contagion?");
        section.method(format!("Each run lasts {} steps. {CONTROL}", self.steps));
        if random.is_none() {
            section.method(SHUFFLED);
        }
        if self.names_agents() && !self.follows_agents(society) {
            section.method("There is no table of agents, as there are too many agents, claims or replicates.");
        }
        for (canvas, found) in reported(&mut section, &outcome.subjects, |it| &it.by_claim.basis) {
            let claims = &found.by_claim.claims;
            section.headline(canvas.label, headline(&claims[0], self.steps));
            claims.iter().for_each(|it| report(&mut section, canvas, &outcome.overall, it, claims.len() > 1));
        }
        section
    }
}

impl Spread {
    /// A generator's agents differ from run to run, unless a roster says who they are.
    fn names_agents(&self) -> bool {
        matches!(self.graph, GraphSource::File(_)) || self.roster.is_some()
    }

    /// Whether there are results for each agent.
    fn follows_agents(&self, society: &Society) -> bool {
        let nodes = society.nodes();
        self.names_agents() && nodes * self.replicates <= MAX_RECORDED && nodes * society.claims.len() <= MAX_ROWS / 2
    }
}

fn headline(Influences { effect, given, .. }: &Influences, steps: usize) -> String {
    let [with, without] = [&given.with_peers, &given.without_peers].map(|it| percent(it.outcome.mean_final.estimate));
    let verdict = match effect {
        PeerEffect::NotNeeded => "It needs no contagion",
        PeerEffect::Little => "Peers make no practical difference",
        PeerEffect::Spread => "Peers spread it",
        PeerEffect::HoldBack => "Peers hold it back",
        PeerEffect::Unclear => "Peers make no clear difference",
    };
    format!("{verdict}: {with} believe after {steps} steps, and {without} would if they ignored their peers.")
}

fn report(section: &mut Section, canvas: Canvas<'_>, design: &SpreadDesign, found: &Influences, has_others: bool) {
    let (SpreadDesign { steps, name, .. }, Influences { claim, given, random, .. }) = (design, found);
    let (label, outcome) = (canvas.label, &given.with_peers.outcome);
    let [here, elsewhere, alone] =
        [&given.with_peers, &random.with_peers, &given.without_peers].map(|it| it.outcome.mean_final);
    section.finding(
        label,
        format!(
            "After {steps} steps, the share who believe “{}” is {here} on the {name} network and {elsewhere} on random \
             ones. With no peer influence it is {alone}, so peers add {:.3} at the end, and {:.3} along the way.",
            claim.text, given.final_gain, given.mean_gain,
        ),
    );
    let (stem, of_claim) = if has_others {
        (format!("spread-{}", claim.name), format!(" ({claim})"))
    } else {
        ("spread".into(), String::new())
    };
    section.figure(
        canvas
            .figure(&stem, "Believers, step by step", "Step", Axis::share("Share who believe"))
            .about(quoted([claim]))
            .caption("Only the gap above the dashed line is contagion.")
            .line(format!("{name} network"), in_order(given.with_peers.trajectory.iter().copied()))
            .line("random networks", in_order(random.with_peers.trajectory.iter().copied()))
            .dashed("no peer influence", in_order(given.without_peers.trajectory.iter().copied())),
    );
    section.measure(label, format!("Final share on the {name} network{of_claim}"), here);
    section.measure(label, format!("Final share on random networks{of_claim}"), elsewhere);
    section.measure(label, format!("Final share with no peer influence{of_claim}"), alone);
    section.measure(label, format!("Runs that ignite{of_claim}"), outcome.probability);
    for (block, within) in shown_blocks(&outcome.blocks) {
        section.measure(label, format!("Final share in {block}{of_claim}"), within.mean_final);
    }
    let names = Vec::from_iter(outcome.blocks.iter().filter_map(|it| it.group.as_ref()));
    if (1..=DRAWN_GROUPS).contains(&names.len()) {
        let ends = |course: &Course| Vec::from_iter(in_order(course.outcome.blocks.iter().map(|it| it.mean_final)));
        let (x, y) = (Axis::new("Group").categories(names), Axis::share("Final share who believe"));
        let figure = canvas.figure(&format!("{stem}-groups"), "Believers by group", x, y).about(quoted([claim]));
        let figure = figure.points(format!("{name} network"), ends(&given.with_peers));
        section.figure(figure.points("no peer influence", ends(&given.without_peers)));
    }
}
