use std::{cmp::Reverse, collections::VecDeque};

use rand::RngExt;
use serde::{Deserialize, Serialize};
use social_graph::Graph;
use study_stats::{Generator, Seed};

use crate::error::{check_fraction, require};
use crate::{Result, Role, Simulation};

/// Where in the network agents are chosen. With the same seed, choosing more agents only adds to those chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Placement {
    /// Anywhere, uniformly.
    #[default]
    Random,
    /// Outward from a random agent, closest ties first. On a ring lattice that is an unbroken arc.
    Clustered,
    /// Those who influence the most others, with ties broken at random.
    HighestDegree,
    /// Uniformly within block 0, and among the rest once it is full.
    FirstBlock,
}

serde_plain::derive_display_from_serialize!(Placement);
serde_plain::derive_fromstr_from_deserialize!(Placement);

/// Which agents are seeds, or zealots. The two never overlap, and their numbers are exact.
#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    /// This share of all agents, rounded half to even.
    Fraction(f64, Placement),
    /// This many agents.
    Count(usize, Placement),
    /// These nodes.
    Listed(Vec<usize>),
}

impl Selection {
    /// No one.
    pub const NOBODY: Self = Self::Count(0, Placement::Random);

    /// How many agents this is in a population of `nodes`.
    pub fn count(&self, nodes: usize) -> usize {
        match self {
            Self::Fraction(fraction, _) => (fraction * nodes as f64).round_ties_even() as usize,
            Self::Count(count, _) => *count,
            Self::Listed(listed) => listed.len(),
        }
    }

    pub(crate) fn listed(&self) -> &[usize] {
        if let Self::Listed(listed) = self { listed } else { &[] }
    }
}

/// Checks that `nodes` agents have room for both selections.
pub(crate) fn check(simulation: &Simulation, nodes: usize) -> Result<()> {
    let Simulation { seeds, zealots, roles, .. } = simulation;
    for (name, selection) in [("the seed fraction", seeds), ("the zealot fraction", zealots)] {
        if let Selection::Fraction(fraction, _) = selection {
            check_fraction(name, *fraction)?;
        }
    }
    let (seed_count, zealot_count) = (seeds.count(nodes), zealots.count(nodes));
    let (open, free) = (nodes - roles.settled, if roles.settled > 0 { " whose start is open" } else { "" });
    require(seed_count.saturating_add(zealot_count) <= open, || {
        format!("{seed_count} seeds and {zealot_count} zealots do not fit among {open} agents{free}")
    })?;
    let mut listed = rustc_hash::FxHashSet::default();
    seeds.listed().iter().chain(zealots.listed()).try_for_each(|&node| {
        require(node < nodes, || format!("there is no node {node} among {nodes}, which are numbered from 0"))?;
        require(simulation.role(node) == Role::Open, || format!("node {node} has a role, so it cannot be chosen"))?;
        require(listed.insert(node), || format!("node {node} is listed twice as a seed or zealot"))
    })?;
    let most = simulation.most_seeds(nodes);
    require(seed_count <= most, || format!("{seed_count} seeds do not fit among the {most} agents who may be seeds"))?;
    require(seeds.listed().iter().all(|&node| simulation.may_seed(node)), || {
        "a listed seed is not among the agents who may be seeds".into()
    })
}

/// One replicate's seeds and zealots, in the order in which they were chosen.
#[derive(Default)]
pub(crate) struct Cast {
    pub seeds: Vec<u32>,
    pub zealots: Vec<u32>,
    taken: Vec<bool>,
}

impl Cast {
    /// Chooses afresh. `audience` lists for each node those whom it influences.
    pub fn choose(&mut self, simulation: &Simulation, audience: &Graph, seed: Seed) {
        let Simulation { seeds, zealots, roles, seed_pool, .. } = simulation;
        let reset = |taken: &mut Vec<bool>| {
            taken.clear();
            taken.extend(roles.of.iter().map(|&role| role != Role::Open));
            taken.resize(audience.node_count(), false);
            seeds.listed().iter().chain(zealots.listed()).for_each(|&node| taken[node] = true);
        };
        let pick = |stream, selection: &Selection, chosen: &mut Vec<u32>, taken: &mut [bool]| {
            chosen.clear();
            let wanted = selection.count(audience.node_count());
            match selection {
                Selection::Listed(listed) => chosen.extend(listed.iter().map(|&node| node as u32)),
                _ if wanted == 0 => {}
                Selection::Fraction(_, placement) | Selection::Count(_, placement) => {
                    Picker { audience, taken, chosen, wanted, rng: seed.index(stream).rng() }.place(*placement);
                }
            }
        };
        reset(&mut self.taken);
        // Seeds from a pool are chosen first, so that zealots cannot use it up.
        if let Some(pool) = seed_pool {
            self.taken.iter_mut().zip(&**pool).for_each(|(taken, is_allowed)| *taken |= !is_allowed);
            pick(1, seeds, &mut self.seeds, &mut self.taken);
            reset(&mut self.taken);
            self.seeds.iter().for_each(|&node| self.taken[node as usize] = true);
            pick(0, zealots, &mut self.zealots, &mut self.taken);
        } else {
            pick(0, zealots, &mut self.zealots, &mut self.taken);
            pick(1, seeds, &mut self.seeds, &mut self.taken);
        }
    }
}

struct Picker<'a> {
    audience: &'a Graph,
    taken: &'a mut [bool],
    chosen: &'a mut Vec<u32>,
    wanted: usize,
    rng: Generator,
}

impl Picker<'_> {
    fn place(&mut self, placement: Placement) {
        let graph = self.audience;
        match placement {
            Placement::Random => {
                while self.wants_more() {
                    self.take_random();
                }
            }
            Placement::Clustered => self.spread(),
            Placement::HighestDegree => self.take_lowest(|node| u32::MAX - graph.degree(node) as u32),
            Placement::FirstBlock => self.take_lowest(|node| graph.blocks().map_or(0, |blocks| blocks[node].min(1))),
        }
    }

    fn wants_more(&self) -> bool {
        self.chosen.len() < self.wanted
    }

    fn take(&mut self, node: u32) {
        self.taken[node as usize] = true;
        self.chosen.push(node);
    }

    fn take_random(&mut self) -> u32 {
        loop {
            let node = self.rng.random_range(0..self.taken.len() as u32);
            if !self.taken[node as usize] {
                self.take(node);
                return node;
            }
        }
    }

    /// Takes the free nodes of lowest rank, breaking ties at random.
    fn take_lowest(&mut self, rank: impl Fn(usize) -> u32) {
        let free = (0..self.taken.len()).filter(|&node| !self.taken[node]);
        let mut order: Vec<(u32, u32, u32)> = free.map(|node| (rank(node), self.rng.random(), node as u32)).collect();
        order.select_nth_unstable(self.wanted - 1);
        order.truncate(self.wanted);
        order.sort_unstable();
        order.into_iter().for_each(|(_, _, node)| self.take(node));
    }

    /// A breadth-first search, which starts again elsewhere when it runs out of neighbours.
    fn spread(&mut self) {
        let graph = self.audience;
        let mut frontier = VecDeque::new();
        while self.wants_more() {
            let centre = frontier.pop_front().unwrap_or_else(|| self.take_random()) as usize;
            let free = graph.neighbours(centre).iter().filter(|&&node| !self.taken[node as usize]);
            let closeness = |node: u32| Reverse(shared(graph.neighbours(centre), graph.neighbours(node as usize)));
            let mut next: Vec<(_, u32, _)> = free.map(|&node| (closeness(node), self.rng.random(), node)).collect();
            next.sort_unstable();
            for (_, _, node) in next.into_iter().take(self.wanted - self.chosen.len()) {
                self.take(node);
                frontier.push_back(node);
            }
        }
    }
}

/// The number of values in both sorted lists.
fn shared(a: &[u32], b: &[u32]) -> usize {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.iter().filter(|value| long.binary_search(value).is_ok()).count()
}
