use std::sync::Arc;

use opinion_dynamics::{
    Agent, Channel, MAX_HEARD, MAX_TURNS, Runs, Society, evenly_spaced, hearers, simulate, statements_heard,
};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use social_graph::Graph;
use study_stats::Seed;

use crate::diagnosis::{MIN_RUNS, check_starts};
use crate::{DiagnosisError, Scale};

/// Societies with randomised starts, on a scale of 0 to 100.
///
/// In each run the members are spaced evenly around a starting mean, shuffled over the network, and shifted together
/// by a random whole number. Those who hear nobody, as the committed do, are spaced apart from the rest around the same
/// mean, so that they draw a run to no other place than its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Design {
    /// The starting means. Default 20, 35, 50, 65 and 80.
    pub means: Vec<f64>,
    /// The runs from each. Default 5.
    pub replicates: usize,
    /// The rounds in each run. Default 4.
    pub rounds: usize,
    /// How far the outermost members start from the mean. Default 15.
    pub reach: f64,
    /// The largest shift of a run, up or down. Default 2.
    pub shift: u8,
    /// What members are shown of each other. Default numbers.
    pub channel: Channel,
}

impl Default for Design {
    fn default() -> Self {
        let means = vec![20.0, 35.0, 50.0, 65.0, 80.0];
        Self { means, replicates: 5, rounds: 4, reach: 15.0, shift: 2, channel: Channel::Numbers }
    }
}

impl Design {
    /// The number of societies.
    pub fn runs(&self) -> usize {
        self.means.len().saturating_mul(self.replicates)
    }

    /// The societies to run on `network`, for which the usual choice is six members who all hear each other.
    ///
    /// A design that could not be judged is refused here, before any turn is paid for. Raising `replicates` adds
    /// societies and leaves the earlier ones as they were.
    pub fn societies(&self, network: &Arc<Graph>, seed: Seed) -> Result<Vec<Society>, DiagnosisError> {
        self.check(network.node_count(), statements_heard(network))?;
        let hears = hearers(network);
        let society = |replicate: usize, level: usize| {
            let seed = seed.index(replicate as u64).index(level as u64);
            let mut rng = seed.child("starts").rng();
            let shift = i32::from(self.shift);
            let centre = self.means[level] + f64::from(rng.random_range(-shift..=shift));
            let mut dealt = [true, false].map(|kind| {
                let members = hears.iter().filter(|&&hears| hears == kind).count();
                let mut starts = evenly_spaced(centre - self.reach, centre + self.reach, members);
                starts.shuffle(&mut rng);
                starts.into_iter()
            });
            let starts = hears.iter().filter_map(|&hears| dealt[usize::from(!hears)].next()).collect();
            Society { network: network.clone(), starts, seed: seed.child("turns") }
        };
        let levels = self.means.len();
        Ok((0..self.replicates * levels).map(|run| society(run / levels, run % levels)).collect())
    }

    /// Runs those societies. Pass the result to [`Evidence::of`](crate::Evidence::of).
    pub async fn run(&self, agent: &dyn Agent, network: &Arc<Graph>, seed: Seed) -> Result<Runs, DiagnosisError> {
        Ok(simulate(agent, &self.societies(network, seed)?, self.channel, self.rounds).await?)
    }

    /// Refuses a design that could not be run or judged with so many members, who hear so many statements a round.
    pub fn check(&self, members: usize, heard: usize) -> Result<(), DiagnosisError> {
        let invalid = |problem: String| Err(DiagnosisError::Invalid(problem));
        let margin = self.reach + f64::from(self.shift);
        let runs = self.runs();
        if !(0.0..=50.0).contains(&self.reach) {
            invalid(format!("reach must be from 0 to 50, but it is {}", self.reach))
        } else if let Some(mean) = self.means.iter().find(|&mean| !(margin..=100.0 - margin).contains(mean)) {
            invalid(format!(
                "members would start up to {margin} from {mean}, outside 0 to 100; move that mean inward, or lower \
                 reach"
            ))
        } else if self.rounds == 0 {
            invalid("the test needs at least one round".into())
        } else if runs < MIN_RUNS {
            invalid(format!("the test needs {MIN_RUNS} runs, but this design has {runs}; raise replicates"))
        } else if runs as f64 * members as f64 * self.rounds as f64 > MAX_TURNS as f64 {
            invalid(format!("this design has more than {MAX_TURNS} turns; use fewer replicates, members or rounds"))
        } else if runs.saturating_mul(heard) > MAX_HEARD {
            invalid(format!(
                "this design hears more than {MAX_HEARD} statements a round; use fewer replicates or members"
            ))
        } else {
            check_starts(&self.means.repeat(self.replicates), Scale::default())
        }
    }
}
