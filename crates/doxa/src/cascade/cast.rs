//! Seeds and zealots as users name them.

use std::collections::HashSet;

use netsim::{Placement, Selection};
use serde::{Deserialize, Deserializer};
use social_graph::Graph;

use crate::{Error, Result, Section};

/// The simulation refuses repeats too, but knows nodes only by number.
pub(crate) fn check_named_once(graph: &Graph, cast: &[Selection]) -> Result<()> {
    let mut seen = HashSet::new();
    for selection in cast {
        if let Selection::Listed(nodes) = selection
            && let Some(&node) = nodes.iter().find(|&&node| !seen.insert(node))
        {
            return Err(Error::invalid(format!("{:?} is named twice as a seed or zealot", graph.label(node))));
        }
    }
    Ok(())
}

/// The settings for the seeds, or for the zealots.
pub(crate) struct Group<'a> {
    role: &'static str,
    fraction: Option<f64>,
    placement: Option<Placement>,
    names: &'a [String],
}

impl<'a> Group<'a> {
    pub fn new(
        role: &'static str,
        fraction: Option<f64>,
        placement: Option<Placement>,
        names: &'a [String],
    ) -> Result<Self> {
        if !names.is_empty() && (fraction.is_some() || placement.is_some()) {
            return Err(Error::invalid(format!("the {role}s are named, so leave out their fraction and placement")));
        }
        Ok(Self { role, fraction, placement, names })
    }

    pub fn select(&self, graph: &Graph, default_fraction: f64, section: &mut Section) -> Result<Selection> {
        let role = self.role;
        if !self.names.is_empty() {
            let find = |name: &String| {
                graph.find(name.trim()).ok_or_else(|| {
                    let example = graph.label(0);
                    Error::invalid(format!(
                        "the {role} {name:?} is not in the network, which has nodes such as {example:?}"
                    ))
                })
            };
            return Ok(Selection::Listed(self.names.iter().map(find).collect::<Result<_>>()?));
        }
        let fraction = self.fraction.unwrap_or(default_fraction);
        if self.fraction.is_none() && self.placement.is_some() && fraction == 0.0 {
            return Err(Error::invalid(format!("the {role}s have a placement but no fraction; give one")));
        }
        if self.placement == Some(Placement::FirstBlock) && graph.blocks().is_none() {
            return Err(Error::invalid(format!("the network has no blocks; choose another placement for the {role}s")));
        }
        let selection = Selection::Fraction(fraction, self.placement.unwrap_or_default());
        let nodes = graph.node_count();
        if fraction > 0.0 && selection.count(nodes) == 0 {
            section.caution(None, format!("A fraction of {fraction} of {nodes} agents rounds to no {role}s at all."));
        }
        Ok(selection)
    }
}

/// Reads a name or a list of names. A whole number is a name too.
pub(crate) fn one_or_more<'de, D: Deserializer<'de>, T: From<String>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let name = |value| match value {
        toml::Value::String(name) => Ok(name.into()),
        toml::Value::Integer(number) => Ok(number.to_string().into()),
        other => Err(serde::de::Error::custom(format!("expected a name in quotes, but found {other}"))),
    };
    match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values.into_iter().map(name).collect(),
        value => Ok(vec![name(value)?]),
    }
}
