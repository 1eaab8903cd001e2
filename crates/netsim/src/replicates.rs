//! Shares replicates out among threads.

use rayon::prelude::*;

use crate::engine::{Buffers, Population};
use crate::error::pool;
use crate::plan::Plan;
use crate::rule::variant_of;
use crate::{MAX_VARYING, Network, Result, Rule, Simulation};

/// The most agents simulated at once, so that many threads do not multiply the memory of a large population.
const AGENTS_IN_FLIGHT: usize = 40_000_000;

impl Simulation {
    /// How many variants of the rule the replicates take.
    pub(crate) fn variant_count(&self, rule: &dyn Rule) -> usize {
        rule.variants().len().min(self.replicates).max(1)
    }

    /// Calls `run` on each replicate's number and population. Consecutive replicates share a tally, and tallies come
    /// back in order. Their number depends on the threads, so they must be combined exactly.
    pub(crate) fn tally<T: Default + Send>(
        &self,
        network: Network,
        rule: &dyn Rule,
        run: impl Fn(&mut T, usize, Population) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        self.check(network.node_count())?;
        if network.varies() {
            network.check_varying()?;
        }
        let variants: Vec<_> = (0..self.variant_count(rule)).map(|at| variant_of(rule, at)).collect();
        let plan_for = |seed, variants| Plan::new(network.draw(seed), rule, variants, self);
        let shared = (!network.varies()).then(|| plan_for(self.seed, &variants[..])).transpose()?;
        let in_flight =
            if network.varies() { MAX_VARYING / network.size() } else { AGENTS_IN_FLIGHT / network.node_count() };
        let batches = (4 * rayon::current_num_threads()).min(in_flight);
        let batches = batches.clamp(1, self.replicates);
        let first_of = |batch: usize| (batch as u64 * self.replicates as u64 / batches as u64) as usize;
        let streams = self.seed.child("replicates");

        let run_batch = |batch: usize| {
            let (mut tally, mut buffers) = (T::default(), Buffers::default());
            let replicates = (first_of(batch)..first_of(batch + 1)).map(|replicate| {
                let seed = streams.index(replicate as u64);
                let variant = replicate % variants.len();
                let (plan, table) = match &shared {
                    Some(plan) => (plan, variant),
                    None => (&plan_for(seed, &variants[variant..=variant])?, 0),
                };
                run(&mut tally, replicate, Population::new(plan, table, self, &mut buffers, seed))
            });
            pool(replicates).map(|_| tally)
        };
        pool((0..batches).into_par_iter().map(run_batch).collect::<Vec<_>>())
    }
}
