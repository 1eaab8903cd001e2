//! Whether a belief spreads by contagion, or would have been adopted anyway.

use belief_kernel::Level;
use netsim::PeerInfluence;
use netsim::{DEFAULT_CUTOFF, MAX_RECORDED, Placement, Rule, Selection};
use serde_json::json;
use social_graph::{GraphSource, Topology};

use super::agents::{Population, kernels_table, populations};
use super::outcomes::{Outcomes, SHOWN_BLOCKS, groups, in_order, mention, percent};
use super::settings::{paper_network, population_settings};
use super::society::{Society, check_cutoff};
use crate::contagion::curves::share_axis;
use crate::{Context, Experiment, Figure, Result, Section, TidyTable, row};

/// The clustering from which a Watts-Strogatz network is called clustered.
const CLUSTERED: f64 = 0.3;

/// Peers make little difference if they change the control's final share by less than this part of it.
const LITTLE: f64 = 0.1;

const CONTROL: &str = "The control runs the same networks, seeds and random draws, but every agent decides as if none \
    of its peers believed. What peers add is the difference from it, paired by run.";

population_settings! {
    /// Measures a kernel and runs cascades from it: on a network, on random ones, and with no peer influence.
    pub struct Spread {
        /// The network: a file or a generator.
        graph: GraphSource = paper_network(0.0),
        /// The random networks to compare with. They have the same size and density unless this is given.
        random_graph: Option<Topology> = None,
        /// The number of steps.
        steps: usize = 10,
        /// The share of agents who believe at the start. It is 0.1 unless the seeds are named.
        seed_fraction: Option<f64> = None,
        /// Where the seeds are. They are random unless this is given.
        seed_placement: Option<Placement> = None,
        /// The seeds by name, in place of a fraction.
        #[serde(deserialize_with = "crate::cascade::one_or_more")]
        seed_nodes: Vec<String> = Vec::new(),
        /// Whether believers may abandon the belief.
        retention: bool = false,
        /// The final share from which a run counts as ignited.
        cutoff: f64 = DEFAULT_CUTOFF,
    }
}

/// One claim's cascades.
struct Cascades<'a> {
    claim: &'a Level,
    given: PeerInfluence,
    random: PeerInfluence,
}

impl Experiment for Spread {
    const KIND: &'static str = "spread";

    fn needs_model(&self) -> bool {
        self.kernel_files.is_empty()
    }

    async fn run(&self, context: &Context) -> Result<Section> {
        let mut section = Section::new("Does the belief spread by contagion?");
        let society = Society::new(self.into(), &self.graph, |claims| vec![&claims[0]], context, &mut section)?;
        let random = society.random_counterpart(self.random_graph.as_ref(), &mut section)?;
        let cutoff = check_cutoff(self.cutoff)?;
        let simulation = society.simulation(Self::KIND, self.steps)?.retention(self.retention);
        let simulation =
            society.seeded(simulation, self.seed_fraction, self.seed_placement, &self.seed_nodes, &mut section)?;
        section.method(format!("Each run lasts {} steps. {CONTROL}", self.steps));
        let summary = society.graph.summary();
        section.json(None, json!({"graph": summary, "random_graph": random, "steps": self.steps}))?;
        let name = if society.is_small_world() && summary.clustering >= CLUSTERED { "clustered" } else { "given" };

        let mut outcomes = Outcomes::new(Self::KIND, &["model", "claim", "network", "peer_influence"]);
        let mut steps = TidyTable::new(
            "spread-steps",
            "The mean share of believers at the start and after each step",
            ["model", "claim", "network", "peer_influence", "step", "share", "share_low", "share_high"],
        );
        let (mut nodes, mut kernels) = (nodes_table(), kernels_table(Self::KIND));
        let by_node = simulation.clone().record_adoption_times(self.follows_nodes(summary.nodes, &mut section));
        // A node's number means nothing on the default random networks, but in another it may be a hub's.
        let on_random = match (&self.random_graph, self.seed_nodes.len()) {
            (Some(_), count @ 1..) => simulation.seeds(Selection::Count(count, Placement::Random)),
            _ => simulation,
        };
        for mut population in populations(&society, self.retention, context, &mut section).await? {
            let on =
                |simulation, network| move |rule: &dyn Rule| PeerInfluence::measure(simulation, network, rule, cutoff);
            let given = population.run_each(on(&by_node, society.network())).await?;
            let both = given.into_iter().zip(population.run_each(on(&on_random, (&random).into())).await?);
            let found: Vec<_> = both.map(|((claim, given), (_, random))| Cascades { claim, given, random }).collect();
            for cascades in &found {
                self.report(&mut section, population.label, name, cascades);
                section.figure(figure(&population, name, cascades));
                let PeerInfluence { with_peers, without_peers, .. } = &cascades.given;
                for (node, (with, without)) in with_peers.reached.iter().zip(&without_peers.reached).enumerate() {
                    let (name, degree) = (society.graph.label(node), society.graph.degree(node));
                    nodes.push(row![population.label, cascades.claim.name, *name, degree, with, without]);
                }
                for (network, influence) in [(name, &cascades.given), ("random", &cascades.random)] {
                    for (peers, course) in [(true, &influence.with_peers), (false, &influence.without_peers)] {
                        let keys = row![population.label, cascades.claim.name, network, peers];
                        outcomes.push(&keys, &course.outcome);
                        for (step, share) in course.trajectory.iter().enumerate() {
                            steps.push([keys.clone(), row![step, share]].concat());
                        }
                    }
                }
            }
            let claims = found.iter().map(|it| json!({"claim": it.claim.name, "given": it.given, "random": it.random}));
            let finals = &found[0].given.with_peers.outcome.final_fractions;
            section.json(population.label, json!({"final_fraction": finals, "claims": claims.collect::<Vec<_>>()}))?;
            population.conclude(&mut section, self.headline(&found[0].given), &mut kernels);
        }
        outcomes.add_to(&mut section);
        section.table(steps);
        section.tables.extend(Some(nodes).filter(|nodes| !nodes.rows.is_empty()));
        section.table(kernels);
        Ok(section)
    }
}

fn nodes_table() -> TidyTable {
    let shares = ["reached", "reached_low", "reached_high", "control", "control_low", "control_high"];
    TidyTable::new(
        "spread-nodes",
        "The share of runs in which each agent ever believed, and the same with no peer influence",
        ["model", "claim", "node", "degree"].into_iter().chain(shares),
    )
}

impl Spread {
    /// Whether to give results for each agent. Those of a generator differ from run to run.
    fn follows_nodes(&self, nodes: usize, section: &mut Section) -> bool {
        let (is_file, fits) = (matches!(self.graph, GraphSource::File(_)), nodes * self.replicates <= MAX_RECORDED);
        if is_file && !fits {
            section.method(format!("There is no table of agents, as agents × replicates is over {MAX_RECORDED}."));
        }
        is_file && fits
    }

    /// Whether the control ends above the cutoff, having started below it.
    fn spreads_anyway(&self, influence: &PeerInfluence) -> bool {
        let control = &influence.without_peers;
        control.outcome.mean_final.low >= self.cutoff && control.trajectory[0].estimate < self.cutoff
    }

    fn headline(&self, influence: &PeerInfluence) -> String {
        let [with, without] =
            [&influence.with_peers, &influence.without_peers].map(|it| percent(it.outcome.mean_final));
        let little = LITTLE * influence.without_peers.outcome.mean_final.estimate;
        let verdict = match influence.final_gain {
            _ if self.spreads_anyway(influence) => "It needs no contagion",
            gain if gain.is_within(-little, little) => "Peers make little difference",
            gain if gain.low > 0.0 => "Peers spread it",
            gain if gain.high < 0.0 => "Peers hold it back",
            _ => "Peers make no clear difference",
        };
        format!(
            "{verdict}: {with} believe after {} steps, and {without} would if they ignored their peers.",
            self.steps
        )
    }

    fn report(&self, section: &mut Section, label: &str, name: &str, cascades: &Cascades<'_>) {
        let Cascades { claim, given, random } = cascades;
        let (outcome, control) = (&given.with_peers.outcome, &given.without_peers.outcome);
        section.finding(
            label,
            format!(
                "After {} steps, the share who believe “{}” is {} on the {name} network and {} on random ones. With \
                 no peer influence it is {}, so peers add {:.3} at the end, and {:.3} on average along the way.",
                self.steps,
                claim.text,
                outcome.mean_final,
                random.with_peers.outcome.mean_final,
                control.mean_final,
                given.final_gain,
                given.mean_gain,
            ),
        );
        if self.spreads_anyway(given) {
            let text = "so a large cascade is by itself no evidence of contagion";
            section.caution(label, format!("“{}” takes hold with no peer influence, {text}.", claim.text));
        }
        let of_claim = if self.claims.len() + self.kernel_files.len() > 1 {
            format!(" ({})", mention(claim))
        } else {
            String::new()
        };
        for (measure, share) in [
            (format!("on the {name} network"), outcome.mean_final),
            ("on random networks".into(), random.with_peers.outcome.mean_final),
            ("with no peer influence".into(), control.mean_final),
        ] {
            section.measure(label, format!("Final share {measure}{of_claim}"), share);
        }
        section.measure(label, format!("Runs that ignite{of_claim}"), outcome.probability);
        for (block, within) in groups(outcome, &outcome.blocks).skip(1).take(SHOWN_BLOCKS) {
            section.measure(label, format!("Final share in {block}{of_claim}"), within.mean_final);
        }
    }
}

fn figure(population: &Population<'_>, name: &str, cascades: &Cascades<'_>) -> Figure {
    let Cascades { claim, given, random } = cascades;
    let stem = if population.claims.len() > 1 { format!("spread-{}", claim.name) } else { "spread".into() };
    population
        .figure(None, &stem, "Believers, step by step", "Step".into(), share_axis("Share who believe"))
        .caption(format!("“{}” Only the gap above the dashed line is contagion.", claim.text))
        .line(format!("{name} network"), in_order(given.with_peers.trajectory.iter().copied()))
        .line("random networks", in_order(random.with_peers.trajectory.iter().copied()))
        .dashed("no peer influence", in_order(given.without_peers.trajectory.iter().copied()))
}
