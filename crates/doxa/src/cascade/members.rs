//! A roster as cascades use it: who starts how, who never changes, and the groups of results and of seeds.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::str::FromStr;

use coupling_gain::Persona;
use netsim::{Role, Simulation};
use serde::{Deserialize, Serialize};
use social_graph::Graph;
use study_tables::fold;

use crate::roster::{Groups, Roster};
use crate::{Context, Error, Result, refuse_if};

/// What tables call results that are not a group's.
const RESERVED: [&str; 3] = ["everyone", "non-zealots", "control"];

/// The members from whom seeds are drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "toml::Value")]
pub enum SeedGroup {
    /// Those with this value in the column `group_by`.
    Value(String),
    /// Those with these values in these columns.
    Columns(BTreeMap<String, String>),
}

impl TryFrom<toml::Value> for SeedGroup {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = |value| match value {
            toml::Value::String(text) => Ok(text),
            toml::Value::Integer(number) => Ok(number.to_string()),
            _ => Err("expected a value in quotes, or columns with their values, such as { team = \"sales\" }"),
        };
        match value {
            toml::Value::Table(table) if !table.is_empty() => {
                table.into_iter().map(|(by, value)| Ok((by, text(value)?))).collect::<Result<_, _>>().map(Self::Columns)
            }
            value => text(value).map(Self::Value),
        }
    }
}

/// As a flag, it is `sales` or `team=sales`.
impl FromStr for SeedGroup {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let column = |(by, value): (&str, &str)| Self::Columns([(by.into(), value.into())].into());
        Ok(text.split_once('=').map_or_else(|| Self::Value(text.into()), column))
    }
}

/// The keys `roster`, `group_by` and `seed_group`, read and checked.
pub(crate) struct Members {
    pub roster: Roster,
    pub roles: Vec<Role>,
    pub groups: Option<Groups>,
    /// Whether each member is in the seeds' group, and that group in words.
    pool: Option<(Vec<bool>, String)>,
}

impl Members {
    /// Those whose rows name no persona have `persona`.
    pub fn read(
        (roster, group_by, seed_group): (Option<&Path>, Option<&str>, Option<&SeedGroup>),
        graph: &Graph,
        persona: &Persona,
        context: &mut Context,
    ) -> Result<Option<Self>> {
        let Some(path) = roster else {
            refuse_if(group_by.is_some(), "`group_by` names a column of a roster; give one in `roster`")?;
            refuse_if(seed_group.is_some(), "`seed_group` names members of a roster; give one in `roster`")?;
            return Ok(None);
        };
        let roster = context.roster(path, graph, persona)?;
        let (starts, committed) = (roster.start_flags()?, roster.committed());
        if let Some(node) = roster.first_in_file(|node| committed[node] && starts[node].is_none()) {
            return Err(roster.error(node, "a committed member needs a `start`: yes to believe always, or no never to"));
        }
        let problem = format!("every member of {} is `committed`, so nothing can spread", roster.file());
        refuse_if(!committed.contains(&false), problem)?;
        let role = |(start, is_committed): (Option<bool>, &bool)| match (start, is_committed) {
            (None, _) => Role::Open,
            (Some(false), false) => Role::Undecided,
            (Some(true), false) => Role::Believer,
            (Some(true), true) => Role::Zealot,
            (Some(false), true) => Role::Sceptic,
        };
        let roles = starts.into_iter().zip(committed).map(role).collect();
        let groups = group_by.map(|by| groups(&roster, graph, by)).transpose()?;
        let pool = seed_group.map(|wanted| pool(&roster, graph, wanted, group_by)).transpose()?;
        Ok(Some(Self { roster, roles, groups, pool }))
    }

    /// The simulation with these members' roles and groups.
    pub fn enrol(&self, simulation: Simulation) -> Simulation {
        let mut simulation = simulation.roles(self.roles.clone());
        if let Some(Groups { by, values, of }) = &self.groups {
            let name = |value: &str| if RESERVED.contains(&value) { format!("{by} {value}") } else { value.into() };
            simulation = simulation.groups(values.iter().map(|value| name(value)).collect(), of.clone());
        }
        match &self.pool {
            Some((allowed, _)) => simulation.seeds_among(allowed.clone()),
            None => simulation,
        }
    }

    pub fn count(&self, role: Role) -> usize {
        self.roles.iter().filter(|&&it| it == role).count()
    }

    pub fn has_seed_group(&self) -> bool {
        self.pool.is_some()
    }

    /// Whether the roster itself says who believes at first, so that seeds are drawn only if they are asked for.
    pub fn gives_seeds(&self) -> bool {
        self.roles.iter().any(|role| role.believes()) || !self.roles.contains(&Role::Open)
    }

    /// Refuses to make a seed or a zealot of a member whose row says how it starts.
    pub fn check_named(&self, nodes: &[usize], part: &str, graph: &Graph) -> Result<()> {
        let Some(&node) = nodes.iter().find(|&&node| self.roles[node] != Role::Open) else { return Ok(()) };
        let what = match self.roles[node] {
            Role::Sceptic => "is a committed sceptic",
            Role::Zealot => "is a committed believer",
            _ => "has a `start` of its own",
        };
        Err(self.roster.error(node, format!("{:?} {what}, so `{part}_nodes` cannot name it", graph.label(node))))
    }

    /// Refuses more seeds or zealots than there are members to draw them from.
    pub fn check_room(&self, wanted: usize, part: &str, key: &str) -> Result<()> {
        let pool = self.pool.as_ref().filter(|_| part == "seed");
        let is_free = |&node: &usize| self.roles[node] == Role::Open && pool.is_none_or(|pool| pool.0[node]);
        let (room, among) = ((0..self.roles.len()).filter(is_free).count(), pool.map_or("", |_| " in `seed_group`"));
        let problem = format!(
            "`{key}` needs {wanted} of all {} members as {part}s, but only {room} in {} can be: those{among} whose \
             `start` is empty",
            self.roles.len(),
            self.roster.file()
        );
        refuse_if(wanted > room, problem)
    }

    /// For the methods.
    pub fn describe(&self) -> String {
        let mut text = format!("The members are those of {}, on every network.", self.roster.file());
        let roles = [
            (Role::Believer, "believe at the start"),
            (Role::Zealot, "believe throughout"),
            (Role::Sceptic, "never believe"),
        ];
        for (count, what) in roles.map(|(role, what)| (self.count(role), what)).into_iter().filter(|it| it.0 > 0) {
            text += &format!(" Members who {what}: {count}.");
        }
        if self.roster.has("start") {
            text += " They count in every share. Seeds and zealots are drawn from those who have no start.";
        }
        if let Some((_, group)) = &self.pool {
            text += &format!(" Seeds are drawn only from those whose {group}.");
        }
        if let Some(groups) = &self.groups {
            text += &format!(" Results are also given by {}.", groups.by);
        }
        text
    }
}

/// How many groups, or else blocks, have results of their own.
pub(crate) fn count_groups(graph: &Graph, members: Option<&Members>) -> usize {
    let groups = members.and_then(|members| members.groups.as_ref());
    groups.map_or_else(|| graph.blocks().map_or(0, |_| graph.block_count()), |groups| groups.values.len())
}

/// By `node`, each member is a group of its own.
fn groups(roster: &Roster, graph: &Graph, by: &str) -> Result<Groups> {
    if fold(by) != "node" {
        return roster.groups(by);
    }
    let nodes = 0..graph.node_count();
    let values = nodes.clone().map(|node| graph.label(node).into()).collect();
    Ok(Groups { by: "node".into(), values, of: nodes.map(|node| node as u32).collect() })
}

fn pool(roster: &Roster, graph: &Graph, wanted: &SeedGroup, group_by: Option<&str>) -> Result<(Vec<bool>, String)> {
    let columns = match (wanted, group_by) {
        (SeedGroup::Columns(columns), _) => columns.clone(),
        (SeedGroup::Value(value), Some(by)) => [(by.into(), value.clone())].into(),
        (SeedGroup::Value(value), None) => {
            return Err(Error::invalid(format!("`seed_group` names {value:?} but no column; give one in `group_by`")));
        }
    };
    let (mut allowed, mut clauses) = (vec![true; graph.node_count()], Vec::new());
    for (by, value) in columns {
        let Groups { by, values, of } = groups(roster, graph, &by)?;
        let at = values.iter().position(|known| **known == *value.trim()).ok_or_else(|| {
            let (file, such) = (roster.file(), values[..values.len().min(8)].join(", "));
            Error::invalid(format!("`seed_group` names {value:?}, but in {file} {by} has values such as {such}"))
        })?;
        allowed.iter_mut().zip(of).for_each(|(is_allowed, group)| *is_allowed &= group as usize == at);
        clauses.push(format!("{by} is “{value}”"));
    }
    Ok((allowed, clauses.join(" and whose ")))
}
