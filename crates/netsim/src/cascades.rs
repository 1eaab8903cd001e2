use social_graph::Summary;

use crate::{Network, Result, Rule, Simulation, engine::Population};

const NEVER: u32 = u32::MAX;

/// The outcomes of a simulation's replicates, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Cascades {
    nodes: usize,
    pub(crate) variants: usize,
    group_names: Vec<String>,
    record: Record,
}

/// Counts of believers. What is kept per replicate is laid end to end.
#[derive(Clone, Debug, Default, PartialEq)]
struct Record {
    finals: Vec<u32>,
    step_totals: Vec<u64>,
    block_sizes: Vec<u32>,
    block_finals: Vec<u32>,
    trajectories: Vec<u32>,
    adoption_times: Vec<u32>,
    networks: Vec<Summary>,
}

impl Simulation {
    /// Runs every replicate for the full number of steps.
    pub fn run<'a>(&self, network: impl Into<Network<'a>>, rule: &dyn Rule) -> Result<Cascades> {
        let network = network.into();
        let records = self.tally(network, rule, |record: &mut Record, replicate, population| {
            // The first replicate speaks for all where they share a network.
            if self.networks && (network.varies() || replicate == 0) {
                record.networks.push(population.plan.audience.summary());
            }
            record.add(self, population)
        })?;
        let record = records.into_iter().reduce(Record::join).unwrap_or_default();
        let (variants, group_names) = (self.variant_count(rule), self.group_names().to_vec());
        Ok(Cascades { nodes: network.node_count(), variants, group_names, record })
    }
}

impl Record {
    fn add(&mut self, simulation: &Simulation, mut population: Population) -> Result<()> {
        if self.step_totals.is_empty() {
            self.step_totals = vec![0; simulation.steps + 1];
            self.block_sizes = simulation.group_sizes(&population.plan.audience);
            simulation.check_recorded("block results", self.block_sizes.len())?;
        }
        population.activate_zealots(usize::MAX);
        let first_agent = self.adoption_times.len();
        if simulation.adoption_times {
            self.adoption_times.extend(population.beliefs().map(|believes| if believes { 0 } else { NEVER }));
        }
        for (step, total) in self.step_totals.iter_mut().enumerate() {
            if step > 0 {
                population.step()?;
            }
            *total += u64::from(population.believers());
            if simulation.trajectories {
                self.trajectories.push(population.believers());
            }
            if simulation.adoption_times {
                // An agent's first change of mind is an adoption, unless it believed from step 0.
                for &node in population.changed() {
                    let time = &mut self.adoption_times[first_agent + node as usize];
                    *time = (*time).min(step as u32);
                }
            }
        }
        self.finals.push(population.believers());
        self.block_finals.extend(population.block_believers());
        Ok(())
    }

    fn join(mut self, later: Self) -> Self {
        self.step_totals.iter_mut().zip(later.step_totals).for_each(|(total, more)| *total += more);
        self.finals.extend(later.finals);
        self.block_finals.extend(later.block_finals);
        self.trajectories.extend(later.trajectories);
        self.adoption_times.extend(later.adoption_times);
        self.networks.extend(later.networks);
        self
    }
}

impl Cascades {
    /// How many [variants](crate::Variants) of the rule the replicates took in turn.
    pub fn variants(&self) -> usize {
        self.variants
    }

    /// The believing share of all agents after the last step, for each replicate.
    pub fn final_fractions(&self) -> Vec<f64> {
        self.fractions(&self.record.finals)
    }

    /// The mean of [`Cascades::final_fractions`].
    pub fn mean_final_fraction(&self) -> f64 {
        self.record.step_totals.last().map_or(0.0, |&total| self.mean_fraction(total))
    }

    /// The mean believing share at the start and after each step.
    pub fn mean_trajectory(&self) -> Vec<f64> {
        self.record.step_totals.iter().map(|&total| self.mean_fraction(total)).collect()
    }

    /// The names of the simulation's [groups](Simulation::groups), which take the place of blocks.
    pub fn group_names(&self) -> &[String] {
        &self.group_names
    }

    /// For each block or group, its believing share after the last step in each replicate. Empty if there are none.
    pub fn block_final_fractions(&self) -> Vec<Vec<f64>> {
        let Record { block_sizes, block_finals, .. } = &self.record;
        let of_block = |(block, &size): (usize, &u32)| {
            let counts = block_finals.iter().skip(block).step_by(block_sizes.len());
            counts.map(|&count| f64::from(count) / f64::from(size)).collect()
        };
        block_sizes.iter().enumerate().map(of_block).collect()
    }

    /// One replicate's believing share at the start and after each step, if
    /// [recorded](Simulation::record_trajectories).
    pub fn trajectory(&self, replicate: usize) -> Option<Vec<f64>> {
        let counts = self.record.trajectories.chunks(self.record.step_totals.len()).nth(replicate)?;
        Some(self.fractions(counts))
    }

    /// The step at which each agent first believed in one replicate, if [recorded](Simulation::record_adoption_times):
    /// 0 for seeds and zealots, and `None` for an agent who never did.
    pub fn adoption_times(&self, replicate: usize) -> Option<Vec<Option<u32>>> {
        let times = self.record.adoption_times.chunks(self.nodes).nth(replicate)?;
        Some(times.iter().map(|&time| (time != NEVER).then_some(time)).collect())
    }

    /// The one network that all replicates ran on, or each replicate's own, if [recorded](Simulation::record_networks).
    pub fn networks(&self) -> &[Summary] {
        &self.record.networks
    }

    fn fractions(&self, counts: &[u32]) -> Vec<f64> {
        counts.iter().map(|&count| f64::from(count) / self.nodes as f64).collect()
    }

    fn mean_fraction(&self, total: u64) -> f64 {
        total as f64 / (self.nodes as f64 * self.record.finals.len() as f64)
    }
}
