//! A roster's columns, with each distinct value held once.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// The members, divided by the values of one column.
#[derive(Clone, Debug, PartialEq)]
pub struct Groups {
    /// The column's heading.
    pub by: String,
    /// Its distinct values, in the order of the file.
    pub values: Vec<Arc<str>>,
    /// Each node's position in `values`.
    pub of: Vec<u32>,
}

/// The position of a missing value.
pub(super) const MISSING: u32 = u32::MAX;

impl Groups {
    /// One node's value.
    pub fn value(&self, node: usize) -> Option<&str> {
        self.values.get(self.of[node] as usize).map(|value| &**value)
    }

    /// The nodes that have each value.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.values.len()];
        for (node, &value) in self.of.iter().enumerate().filter(|(_, value)| **value != MISSING) {
            members[value as usize].push(node);
        }
        members
    }
}

/// A column that is being filled.
pub(super) struct Interner {
    pub groups: Groups,
    positions: FxHashMap<Arc<str>, u32>,
}

impl Interner {
    pub fn new(heading: &str, nodes: usize) -> Self {
        let groups = Groups { by: heading.into(), values: Vec::new(), of: vec![MISSING; nodes] };
        Self { groups, positions: FxHashMap::default() }
    }

    /// Gives a node its value, and says whether it is the first to have it.
    pub fn set(&mut self, node: usize, value: &str) -> bool {
        let (known, next) = (self.positions.get(value).copied(), self.groups.values.len() as u32);
        if known.is_none() {
            let value = Arc::<str>::from(value);
            self.positions.insert(value.clone(), next);
            self.groups.values.push(value);
        }
        self.groups.of[node] = known.unwrap_or(next);
        known.is_none()
    }
}
