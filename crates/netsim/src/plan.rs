//! A rule tabulated for one network.
//!
//! An agent's whole state is one index into the table, its *slot*: the start of the row for its class and degree, plus
//! [`PER_BELIEVER`] for each believing neighbour, plus its own flags. A neighbour's change of mind is one addition.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use social_graph::Graph;

use crate::{Decision, Question, Result, Rule, Simulation, Situation, error::require, network::Drawn};

pub(crate) const BELIEVES: u32 = 1;
/// It stays as it is: a zealot if it believes, and otherwise a sceptic.
pub(crate) const COMMITTED: u32 = 2;
pub(crate) const PER_BELIEVER: u32 = 4;

/// Chances are counted in units of 2⁻³¹, so that both 0 and 1 are exact.
pub(crate) const CERTAIN: u32 = 1 << 31;
pub(crate) const UNMEASURED: u32 = u32::MAX;

/// The most slots in the tables of one network, which then take a gigabyte.
const MAX_TABLE: usize = 250_000_000;

/// Agents are scanned this many at a time. The last group is filled up with slot 0, which never believes.
pub(crate) const LANES: usize = 32;

pub(crate) struct Plan<'a> {
    /// For each node, those whom it influences.
    pub audience: Cow<'a, Graph>,
    /// The network that seeds and zealots are chosen on, if it is another.
    pub casting: Option<Cow<'a, Graph>>,
    /// For each variant of the rule and each slot, the chance of believing after the next decision.
    pub tables: Vec<Vec<u32>>,
    /// Each agent's slot when nobody believes.
    pub resting_slots: Vec<u32>,
    pub has_gaps: bool,
    rule: &'a dyn Rule,
    /// The first slot of each row, and its situation there.
    rows: Vec<(u32, Situation)>,
}

impl<'a> Plan<'a> {
    /// Tabulates one or more `variants` of `rule`.
    pub fn new(
        Drawn { graph, casting }: Drawn<'a>,
        rule: &'a dyn Rule,
        variants: &[Box<dyn Rule + '_>],
        simulation: &Simulation,
    ) -> Result<Self> {
        let classes = simulation.classes.as_deref().or(graph.blocks());
        check_classes(rule, classes)?;
        let (mut tables, mut rows) = (vec![vec![0; PER_BELIEVER as usize]; variants.len()], Vec::new());
        let mut row_of = FxHashMap::default();
        let mut resting_slots = vec![0; graph.node_count().next_multiple_of(LANES)];
        for (node, slot) in resting_slots.iter_mut().enumerate().take(graph.node_count()) {
            let (class, degree) = (classes.map_or(0, |classes| classes[node] as usize), graph.degree(node));
            let next_row = tables[0].len() as u32;
            *slot = *row_of.entry((class, degree)).or_insert(next_row);
            if *slot == next_row {
                let resting = Situation { class, degree, believers: 0 };
                rows.push((next_row, resting));
                require((next_row as usize + PER_BELIEVER as usize * degree) * variants.len() <= MAX_TABLE, || {
                    "the agents differ in too many classes and degrees to tabulate the rule; use fewer blocks".into()
                })?;
                for (table, variant) in tables.iter_mut().zip(variants) {
                    tabulate(table, variant, resting, simulation.retention)?;
                }
            }
        }
        for (slot, role) in resting_slots.iter_mut().zip(&simulation.roles.of) {
            *slot |= if role.is_committed() { COMMITTED } else { 0 };
        }
        let turn = |it: Cow<'a, Graph>| if it.is_directed() { Cow::Owned(it.reversed().into_owned()) } else { it };
        let has_gaps = tables.iter().any(|table| table.contains(&UNMEASURED));
        Ok(Self { audience: turn(graph), casting: casting.map(turn), has_gaps, tables, resting_slots, rule, rows })
    }

    /// What has to be measured before an agent in this slot can decide.
    pub fn lacking(&self, slot: u32) -> Question {
        let (start, resting) = self.rows[self.rows.partition_point(|row| row.0 <= slot) - 1];
        self.rule.lacking(Question {
            decision: if slot & BELIEVES == 0 { Decision::Adopt } else { Decision::Retain },
            situation: Situation { believers: ((slot - start) / PER_BELIEVER) as usize, ..resting },
        })
    }
}

pub(crate) fn check_classes(rule: &dyn Rule, classes: Option<&[u32]>) -> Result<()> {
    let Some(wanted) = rule.class_count() else { return Ok(()) };
    let found = classes.and_then(|classes| classes.iter().max()).map_or(1, |&last| last as usize + 1);
    require(found == wanted, || format!("there are rules for {wanted} classes or blocks, but the agents form {found}"))
}

fn tabulate(table: &mut Vec<u32>, rule: &dyn Rule, resting: Situation, retention: bool) -> Result<()> {
    for believers in 0..=resting.degree {
        let units = |decision| {
            let chance = Question { decision, situation: Situation { believers, ..resting } }.ask(rule);
            chance.map(|chance| chance.map_or(UNMEASURED, |chance| (chance * f64::from(CERTAIN)).round() as u32))
        };
        let retain = if retention { units(Decision::Retain)? } else { CERTAIN };
        table.extend([units(Decision::Adopt)?, retain, 0, CERTAIN]);
    }
    Ok(())
}
