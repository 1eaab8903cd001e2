//! What is settled about each agent before any run: its role, its group, and whether it may be a seed.
//!
//! All of it goes by the agent's number, so agents keep it on every network that a simulation draws or rewires.

use std::sync::Arc;

use social_graph::Graph;

use crate::{Result, Simulation, error::require};

/// How an agent starts, and whether it can change. Only an open one is ever chosen as a seed or a zealot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It does not believe at the start, unless it is chosen.
    #[default]
    Open,
    /// It does not believe at the start.
    Undecided,
    /// It believes at the start.
    Believer,
    /// It believes throughout.
    Zealot,
    /// It never believes.
    Sceptic,
}

impl Role {
    /// Whether it believes at the start.
    pub fn believes(self) -> bool {
        matches!(self, Self::Believer | Self::Zealot)
    }

    /// Whether it never changes.
    pub fn is_committed(self) -> bool {
        matches!(self, Self::Zealot | Self::Sceptic)
    }
}

/// Every agent's role. Where none are given, all are open.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Roles {
    pub of: Vec<Role>,
    pub believers: Vec<u32>,
    pub zealots: usize,
    pub sceptics: usize,
    /// How many are not open.
    pub settled: usize,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Groups {
    names: Vec<String>,
    of: Vec<u32>,
}

impl Simulation {
    /// Each agent's role. Those who believe by it do so beside any seeds and zealots, and count in every fraction.
    pub fn roles(self, of: Vec<Role>) -> Self {
        let count = |wanted| of.iter().filter(|&&role| role == wanted).count();
        let believers = (0..).zip(&of).filter(|(_, role)| role.believes()).map(|(node, _)| node).collect();
        let (zealots, sceptics, settled) = (count(Role::Zealot), count(Role::Sceptic), of.len() - count(Role::Open));
        Self { roles: Arc::new(Roles { of, believers, zealots, sceptics, settled }), ..self }
    }

    /// Whether each agent may be a seed. A fraction of seeds is still one of all agents.
    pub fn seeds_among(self, allowed: Vec<bool>) -> Self {
        Self { seed_pool: Some(allowed.into()), ..self }
    }

    /// Gives results for these groups, in place of the network's blocks. `of` has each agent's position in `names`.
    pub fn groups(self, names: Vec<String>, of: Vec<u32>) -> Self {
        Self { groups: Some(Arc::new(Groups { names, of })), ..self }
    }

    /// The most seeds that there is room for among `nodes` agents.
    pub fn most_seeds(&self, nodes: usize) -> usize {
        let open = nodes.saturating_sub(self.roles.settled).saturating_sub(self.zealots.count(nodes));
        if self.seed_pool.is_none() {
            return open;
        }
        let zealots = self.zealots.listed().iter().filter(|&&node| self.may_seed(node)).count();
        open.min((0..nodes).filter(|&node| self.may_seed(node)).count().saturating_sub(zealots))
    }

    /// How many of `nodes` agents neither believe by their roles nor are sceptics.
    pub fn persuadable(&self, nodes: usize) -> usize {
        nodes.saturating_sub(self.roles.believers.len() + self.roles.sceptics)
    }

    pub(crate) fn role(&self, node: usize) -> Role {
        self.roles.of.get(node).copied().unwrap_or_default()
    }

    pub(crate) fn may_seed(&self, node: usize) -> bool {
        self.role(node) == Role::Open && self.seed_pool.as_ref().is_none_or(|pool| pool.get(node) == Some(&true))
    }

    /// The groups' names. Blocks have none.
    pub(crate) fn group_names(&self) -> &[String] {
        self.groups.as_ref().map_or(&[], |groups| &groups.names)
    }

    /// How many of each group, or else of each block, are `counted`. It is empty if there are neither.
    pub(crate) fn count_by_group(&self, graph: &Graph, counted: impl Iterator<Item = bool>) -> Vec<u32> {
        let (of, mut counts) = match (&self.groups, graph.blocks()) {
            (Some(groups), _) => (&groups.of[..], vec![0; groups.names.len()]),
            (None, Some(blocks)) => (blocks, vec![0; graph.block_count()]),
            (None, None) => return Vec::new(),
        };
        of.iter().zip(counted).for_each(|(&group, is_counted)| counts[group as usize] += u32::from(is_counted));
        counts
    }

    pub(crate) fn group_sizes(&self, graph: &Graph) -> Vec<u32> {
        self.count_by_group(graph, std::iter::repeat(true))
    }

    pub(crate) fn check_members(&self, nodes: usize) -> Result<()> {
        for (what, given) in [
            ("classes", self.classes.as_ref().map(|classes| classes.len())),
            ("roles", Some(self.roles.of.len()).filter(|&given| given > 0)),
            ("permissions to be a seed", self.seed_pool.as_ref().map(|pool| pool.len())),
            ("groups", self.groups.as_ref().map(|groups| groups.of.len())),
        ] {
            let given = given.unwrap_or(nodes);
            require(given == nodes, || format!("{given} {what} were given for {nodes} agents; give one for each"))?;
        }
        let Some(groups) = &self.groups else { return Ok(()) };
        let mut is_used = vec![false; groups.names.len()];
        let are_named = groups.of.iter().all(|&group| is_used.get_mut(group as usize).map(|it| *it = true).is_some());
        require(are_named && !is_used.contains(&false), || "every group needs a name and a member".into())
    }
}
