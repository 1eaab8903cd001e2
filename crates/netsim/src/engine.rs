//! One population, step by step.
//!
//! Few agents change their minds in a step, so each agent's chance is kept up to date as its neighbours change. A step
//! is then one vectorised comparison of chances with random draws, and some bookkeeping for those who changed.

use std::hint::black_box;

use rand::seq::SliceRandom;
use social_graph::Graph;
use study_stats::Seed;

use crate::plan::{BELIEVES, COMMITTED, LANES, PER_BELIEVER, Plan, UNMEASURED};
use crate::selection::Cast;
use crate::{Randomness, Result, Schedule, Simulation, SimulationError};

/// From this many changes of mind at once, they are passed on in batches of this size.
const BATCH: usize = 128;
/// About as many agents as a core keeps in its own cache.
const CACHED_AGENTS: usize = 1 << 18;

/// Memory that one replicate after another reuses.
#[derive(Default)]
pub(crate) struct Buffers {
    slots: Vec<u32>,
    chances: Vec<u32>,
    changed: Vec<u32>,
    order: Vec<u32>,
    /// Those who lose a believing neighbour in one batch, and those who gain one.
    listeners: [Vec<u32>; 2],
    cast: Cast,
}

pub(crate) struct Population<'a> {
    pub plan: &'a Plan<'a>,
    table: &'a [u32],
    simulation: &'a Simulation,
    buffers: &'a mut Buffers,
    seed: Seed,
    steps_taken: u64,
    believers: u32,
    vector_unit: pulp::Arch,
}

impl<'a> Population<'a> {
    /// A population whose seeds believe, and whose zealots are chosen but not yet active.
    pub fn new(
        plan: &'a Plan,
        variant: usize,
        simulation: &'a Simulation,
        buffers: &'a mut Buffers,
        seed: Seed,
    ) -> Self {
        let (table, casting) = (&plan.tables[variant][..], plan.casting.as_ref().unwrap_or(&plan.audience));
        buffers.cast.choose(simulation, casting, seed.index(0));
        buffers.slots.clone_from(&plan.resting_slots);
        buffers.chances.clear();
        buffers.chances.extend(buffers.slots.iter().map(|&slot| table[slot as usize]));
        std::mem::swap(&mut buffers.changed, &mut buffers.cast.seeds);
        buffers.changed.extend_from_slice(&simulation.roles.believers);
        let vector_unit = pulp::Arch::new();
        let mut population = Self { plan, table, simulation, buffers, seed, steps_taken: 0, believers: 0, vector_unit };
        population.apply_changes();
        population
    }

    pub fn believers(&self) -> u32 {
        self.believers
    }

    /// Whether each agent believes.
    pub fn beliefs(&self) -> impl Iterator<Item = bool> {
        self.buffers.slots[..self.plan.audience.node_count()].iter().map(|slot| slot & BELIEVES != 0)
    }

    /// The agents who changed their minds in the last step.
    pub fn changed(&self) -> &[u32] {
        &self.buffers.changed
    }

    /// The believers in each group or block, or nothing if there are none.
    pub fn block_believers(&self) -> Vec<u32> {
        self.simulation.count_by_group(&self.plan.audience, self.beliefs())
    }

    /// Makes the first `count` of the chosen zealots active. Those released go on as ordinary believers.
    pub fn activate_zealots(&mut self, count: usize) {
        let Buffers { slots, chances, changed, cast, .. } = &mut *self.buffers;
        changed.clear();
        for (rank, &node) in cast.zealots.iter().enumerate() {
            let slot = &mut slots[node as usize];
            *slot = if rank < count { *slot | COMMITTED } else { *slot & !COMMITTED };
            chances[node as usize] = self.table[*slot as usize];
            if rank < count && *slot & BELIEVES == 0 {
                changed.push(node);
            }
        }
        self.apply_changes();
    }

    /// Lets every agent decide once.
    pub fn step(&mut self) -> Result<()> {
        self.steps_taken += 1;
        let draws = Draws::new(self.seed.index(match self.simulation.chance {
            Randomness::RepeatedTrials => self.steps_taken,
            Randomness::PersistentThresholds => 1,
        }));
        self.buffers.changed.clear();
        match self.simulation.schedule {
            Schedule::Synchronous => self.step_together(draws),
            Schedule::RandomSequential => self.step_in_turn(draws),
        }
    }

    fn step_together(&mut self, draws: Draws) -> Result<()> {
        if self.plan.has_gaps && self.buffers.chances.contains(&UNMEASURED) {
            return Err(self.unmeasured());
        }
        let Buffers { slots, chances, changed, .. } = &mut *self.buffers;
        self.vector_unit.dispatch(
            #[inline(always)]
            || find_changes(slots, chances, draws, changed),
        );
        self.apply_changes();
        Ok(())
    }

    fn step_in_turn(&mut self, draws: Draws) -> Result<()> {
        let Buffers { slots, chances, changed, order, .. } = &mut *self.buffers;
        let audience = &*self.plan.audience;
        order.clear();
        order.extend(0..audience.node_count() as u32);
        order.shuffle(&mut self.seed.child("order").index(self.steps_taken).rng());
        let mut agents = Agents { slots, chances, table: self.table, believers: self.believers };
        for &node in &*order {
            let (slot, chance) = (agents.slots[node as usize], agents.chances[node as usize]);
            if chance == UNMEASURED {
                return Err(self.unmeasured());
            }
            if draws.changes_mind(node, slot, chance) {
                changed.push(node);
                agents.change(node, audience);
            }
        }
        self.believers = agents.believers;
        Ok(())
    }

    /// Turns round the belief of each agent in `changed`, and tells its audience.
    fn apply_changes(&mut self) {
        let Buffers { slots, chances, changed, listeners, .. } = &mut *self.buffers;
        let chances = &mut chances[..slots.len()];
        let mut agents = Agents { slots, chances, table: self.table, believers: self.believers };
        let audience = &*self.plan.audience;
        if changed.len() < BATCH {
            changed.iter().for_each(|&node| agents.change(node, audience));
        } else {
            agents.change_in_batches(changed, audience, listeners);
        }
        self.believers = agents.believers;
    }

    #[cold]
    fn unmeasured(&self) -> SimulationError {
        let agents = self.buffers.slots.iter().zip(&self.buffers.chances);
        let slots: rustc_hash::FxHashSet<_> =
            agents.filter(|agent| *agent.1 == UNMEASURED).map(|agent| *agent.0).collect();
        SimulationError::Unmeasured(slots.into_iter().map(|slot| self.plan.lacking(slot)).collect())
    }
}

/// The state that changes of mind update.
struct Agents<'a> {
    slots: &'a mut [u32],
    chances: &'a mut [u32],
    table: &'a [u32],
    believers: u32,
}

impl Agents<'_> {
    #[inline(always)]
    fn change(&mut self, node: u32, audience: &Graph) {
        let believes = self.change_mind(node);
        self.tell(audience.neighbours(node as usize), believes);
    }

    /// Turns an agent's belief round, and returns whether it now believes.
    #[inline(always)]
    fn change_mind(&mut self, node: u32) -> bool {
        let slot = self.slots[node as usize] ^ BELIEVES;
        self.set(node, slot);
        let believes = slot & BELIEVES != 0;
        self.believers = self.believers + 2 * u32::from(believes) - 1;
        believes
    }

    /// Gives each listener one believing neighbour more, or one fewer.
    #[inline(always)]
    fn tell(&mut self, listeners: &[u32], believes: bool) {
        let change = if believes { PER_BELIEVER } else { PER_BELIEVER.wrapping_neg() };
        for &listener in listeners {
            self.set(listener, self.slots[listener as usize].wrapping_add(change));
        }
    }

    #[inline(always)]
    fn set(&mut self, node: u32, slot: u32) {
        self.slots[node as usize] = slot;
        self.chances[node as usize] = self.table[slot as usize];
    }

    /// Works in passes whose reads do not wait for each other, so that a large network's cache misses overlap.
    #[inline(never)]
    fn change_in_batches(&mut self, changed: &[u32], audience: &Graph, listeners: &mut [Vec<u32>; 2]) {
        let mut rows = Vec::with_capacity(BATCH);
        for batch in changed.chunks(BATCH) {
            rows.extend(batch.iter().map(|&node| (audience.neighbours(node as usize), self.change_mind(node))));
            // Reading the ends of each row brings it into the cache.
            black_box(rows.iter().fold(0, |all, (row, _)| all ^ row.first().unwrap_or(&0) ^ row.last().unwrap_or(&0)));
            rows.drain(..).for_each(|(row, believes)| listeners[usize::from(believes)].extend_from_slice(row));
            for (listeners, believes) in listeners.iter_mut().zip([false, true]) {
                if self.slots.len() > CACHED_AGENTS {
                    black_box(
                        listeners.iter().fold(0, |all, &at| all ^ self.slots[at as usize] ^ self.chances[at as usize]),
                    );
                }
                self.tell(listeners, believes);
                listeners.clear();
            }
        }
    }
}

/// Written without branches in the inner loop, for the compiler to vectorise.
#[inline(always)]
fn find_changes(slots: &[u32], chances: &[u32], draws: Draws, changed: &mut Vec<u32>) {
    let groups = slots.as_chunks::<LANES>().0.iter().zip(chances.as_chunks::<LANES>().0);
    for (group, (slots, chances)) in groups.enumerate() {
        let first = (group * LANES) as u32;
        let mut mask = 0u32;
        for lane in 0..LANES {
            mask |= u32::from(draws.changes_mind(first + lane as u32, slots[lane], chances[lane])) << lane;
        }
        while mask != 0 {
            changed.push(first + mask.trailing_zeros());
            mask &= mask - 1;
        }
    }
}

/// One step's random draws, as a keyed hash of the agent's number.
///
/// An agent's draw does not depend on what anyone else does, so runs that differ in their seeds, rule or schedule share
/// their randomness.
#[derive(Clone, Copy)]
struct Draws([u32; 2]);

impl Draws {
    fn new(seed: Seed) -> Self {
        Self([seed.value() as u32, (seed.value() >> 32) as u32])
    }

    /// A uniform 31-bit number. The shifts and multipliers are those of Wellons's `triple32` mixer.
    #[inline(always)]
    fn of(self, node: u32) -> u32 {
        let x = node ^ self.0[0];
        let x = (x ^ (x >> 17)).wrapping_mul(0xed5a_d4bb);
        let x = (x ^ (x >> 11) ^ self.0[1]).wrapping_mul(0xac4c_1b51);
        let x = (x ^ (x >> 15)).wrapping_mul(0x3184_8bab);
        (x ^ (x >> 14)) >> 1
    }

    #[inline(always)]
    fn changes_mind(self, node: u32, slot: u32, chance: u32) -> bool {
        (self.of(node) < chance) != (slot & BELIEVES != 0)
    }
}
