//! One population, step by step.
//!
//! Few agents change their minds in a step, so each agent's chance is kept up to date as its neighbours change. A step
//! is then one vectorised comparison of chances with random draws, and some bookkeeping for those who changed.

use rand::seq::SliceRandom;
use study_stats::Seed;

use crate::{
    Chance, Schedule, Simulation, SimulationError,
    plan::{BELIEVES, LANES, PER_BELIEVER, Plan, UNMEASURED, ZEALOT},
    selection::Cast,
};

/// Memory that one replicate after another reuses.
#[derive(Default)]
pub(crate) struct Buffers {
    slots: Vec<u32>,
    chances: Vec<u32>,
    changed: Vec<u32>,
    order: Vec<u32>,
    cast: Cast,
}

pub(crate) struct Population<'a> {
    pub plan: &'a Plan<'a>,
    simulation: &'a Simulation,
    buffers: &'a mut Buffers,
    seed: Seed,
    steps_taken: u64,
    believers: u32,
    vector_unit: pulp::Arch,
}

impl<'a> Population<'a> {
    /// A population whose seeds believe, and whose zealots are chosen but not yet active.
    pub fn new(plan: &'a Plan, simulation: &'a Simulation, buffers: &'a mut Buffers, seed: Seed) -> Self {
        buffers.cast.choose(&simulation.seeds, &simulation.zealots, &plan.audience, seed.index(0));
        buffers.slots.clone_from(&plan.resting_slots);
        buffers.chances.clear();
        buffers.chances.extend(buffers.slots.iter().map(|&slot| plan.table[slot as usize]));
        std::mem::swap(&mut buffers.changed, &mut buffers.cast.seeds);
        let vector_unit = pulp::Arch::new();
        let mut population = Self { plan, simulation, buffers, seed, steps_taken: 0, believers: 0, vector_unit };
        population.apply_changes(0);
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

    /// The believers in each block, or nothing if the network has no blocks.
    pub fn block_believers(&self) -> Vec<u32> {
        let Some(blocks) = self.plan.audience.blocks() else { return Vec::new() };
        let mut counts = vec![0; self.plan.audience.block_count()];
        blocks.iter().zip(self.beliefs()).for_each(|(&block, believes)| counts[block as usize] += u32::from(believes));
        counts
    }

    /// Makes the first `count` of the chosen zealots active. Those released go on as ordinary believers.
    pub fn activate_zealots(&mut self, count: usize) {
        let Buffers { slots, chances, changed, cast, .. } = &mut *self.buffers;
        changed.clear();
        for (rank, &node) in cast.zealots.iter().enumerate() {
            let slot = &mut slots[node as usize];
            *slot = if rank < count { *slot | ZEALOT } else { *slot & !ZEALOT };
            chances[node as usize] = self.plan.table[*slot as usize];
            if rank < count && *slot & BELIEVES == 0 {
                changed.push(node);
            }
        }
        self.apply_changes(0);
    }

    /// Lets every agent decide once.
    pub fn step(&mut self) -> Result<(), SimulationError> {
        self.steps_taken += 1;
        let draws = Draws::new(self.seed.index(match self.simulation.chance {
            Chance::RepeatedTrials => self.steps_taken,
            Chance::PersistentThresholds => 1,
        }));
        self.buffers.changed.clear();
        match self.simulation.schedule {
            Schedule::Synchronous => self.step_together(draws),
            Schedule::RandomSequential => self.step_in_turn(draws),
        }
    }

    fn step_together(&mut self, draws: Draws) -> Result<(), SimulationError> {
        if self.plan.has_gaps && self.buffers.chances.contains(&UNMEASURED) {
            return Err(self.unmeasured());
        }
        let Buffers { slots, chances, changed, .. } = &mut *self.buffers;
        self.vector_unit.dispatch(
            #[inline(always)]
            || find_changes(slots, chances, draws, changed),
        );
        self.apply_changes(0);
        Ok(())
    }

    fn step_in_turn(&mut self, draws: Draws) -> Result<(), SimulationError> {
        let mut order = std::mem::take(&mut self.buffers.order);
        order.clear();
        order.extend(0..self.plan.audience.node_count() as u32);
        order.shuffle(&mut self.seed.child("order").index(self.steps_taken).rng());
        for &node in &order {
            let (slot, chance) = (self.buffers.slots[node as usize], self.buffers.chances[node as usize]);
            if chance == UNMEASURED {
                return Err(self.unmeasured());
            }
            if draws.changes_mind(node, slot, chance) {
                self.buffers.changed.push(node);
                self.apply_changes(self.buffers.changed.len() - 1);
            }
        }
        self.buffers.order = order;
        Ok(())
    }

    /// Turns round the belief of each agent in `changed[from..]`, and tells its audience.
    fn apply_changes(&mut self, from: usize) {
        let (table, audience) = (&self.plan.table[..], &*self.plan.audience);
        let slots = &mut self.buffers.slots[..];
        let chances = &mut self.buffers.chances[..slots.len()];
        for &node in &self.buffers.changed[from..] {
            let node = node as usize;
            slots[node] ^= BELIEVES;
            chances[node] = table[slots[node] as usize];
            let sign = if slots[node] & BELIEVES == 0 { -1 } else { 1 };
            self.believers = self.believers.wrapping_add_signed(sign);
            for &listener in audience.neighbours(node) {
                let slot = &mut slots[listener as usize];
                *slot = slot.wrapping_add_signed(sign * PER_BELIEVER as i32);
                chances[listener as usize] = table[*slot as usize];
            }
        }
    }

    #[cold]
    fn unmeasured(&self) -> SimulationError {
        let agents = self.buffers.slots.iter().zip(&self.buffers.chances);
        let slots: rustc_hash::FxHashSet<_> =
            agents.filter(|agent| *agent.1 == UNMEASURED).map(|agent| *agent.0).collect();
        SimulationError::Unmeasured(slots.into_iter().map(|slot| self.plan.lacking(slot)).collect())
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
