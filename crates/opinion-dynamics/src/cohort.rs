//! Replicate societies, and what classical dynamics forecast for them.

use std::sync::Arc;

use serde::Serialize;
use social_graph::{Graph, GraphSource};
use study_stats::{Estimate, Seed, mean};

use crate::{
    Anchoring, Channel, Coupling, DynamicsError, Model, RegimeForecast, Response, Result, Setting, Signed, Society,
};
use crate::{Mixture, gap_retention, spread, statements_heard as heard};

/// The most opinions that societies give in one call: members × rounds × replicates.
pub const MAX_TURNS: usize = 2_000_000;
/// The most statements that they hear in one round, all of which are held at once.
pub const MAX_HEARD: usize = 10_000_000;
/// A forecast of spread has missed if it is further than this from the whole interval.
const MISSED: f64 = 5.0;

/// How often and how long societies run.
#[derive(Clone, Copy, Debug)]
pub struct Replication {
    /// The runs on each network.
    pub replicates: usize,
    /// The rounds in a run.
    pub rounds: usize,
    /// The source of the networks and the starts.
    pub seed: Seed,
}

impl Replication {
    /// Refuses societies that give no interval or are too large, given the statements that one hears in a round.
    pub fn check(self, source: &GraphSource, members: usize, heard: usize) -> Result<()> {
        let Self { replicates, rounds, .. } = self;
        Err(DynamicsError::Design(if replicates < 2 {
            format!("an interval needs at least 2 `replicates`, not {replicates}")
        } else if rounds == 0 {
            "`rounds` must be at least 1".into()
        } else if members < 2 {
            format!("a society needs at least 2 members, but {source} has {members}")
        } else if members.saturating_mul(rounds).saturating_mul(replicates) > MAX_TURNS {
            format!(
                "{members} members of {source} × {rounds} rounds × {replicates} replicates is more than the limit of \
                 {MAX_TURNS} turns; reduce one of them"
            )
        } else if heard.saturating_mul(replicates) > MAX_HEARD {
            format!(
                "{replicates} replicates of {source} would hear more than the limit of {MAX_HEARD} statements a round; \
                 use a sparser network or fewer replicates"
            )
        } else {
            return Ok(());
        }))
    }

    /// A network for each replicate: a fresh draw from a random generator, or else the one `loaded` from `source`.
    pub fn networks(self, source: &GraphSource, loaded: &Arc<Graph>) -> Result<Vec<Arc<Graph>>> {
        self.check(source, loaded.node_count(), heard(loaded))?;
        let draw = |replicate| match source {
            GraphSource::Generated(topology) if topology.is_random() => {
                Arc::new(topology.generate(self.seed.child("networks").index(replicate)))
            }
            _ => Arc::clone(loaded),
        };
        Ok((0..self.replicates as u64).map(draw).collect())
    }

    /// A society on each of those networks, with the starts that `deal` gives it.
    pub fn cohort(self, name: String, networks: Vec<Arc<Graph>>, deal: impl Fn(&Graph, Seed) -> Vec<f64>) -> Cohort {
        let society = |(network, replicate): (Arc<Graph>, u64)| {
            let seed = self.seed.child("societies").child(&name).index(replicate);
            Society { starts: deal(&network, seed.child("starts")), network, seed }
        };
        let societies = networks.into_iter().zip(0..).map(society).collect();
        Cohort { societies, name, rounds: self.rounds, memory: 0, committed: 0 }
    }
}

/// The replicates of one society. Every agent that is run on them gets the same networks and starts.
#[derive(Clone, Debug)]
pub struct Cohort {
    /// Its label.
    pub name: String,
    /// One for each replicate.
    pub societies: Vec<Society>,
    /// The rounds in a run.
    pub rounds: usize,
    /// How many earlier rounds a member is shown.
    pub memory: usize,
    committed: usize,
}

/// What a coupling forecasts for societies that exchange numbers. A γ outside 0 to 1 forecasts no spread.
#[derive(Clone, Debug, Serialize)]
pub struct SpreadForecast {
    /// The final spread of Friedkin-Johnsen agents.
    pub fj_spread: Option<f64>,
    /// The final spread of DeGroot agents.
    pub degroot_spread: Option<f64>,
    /// The long-run regime on the first replicate's network.
    pub forecast: Option<RegimeForecast>,
}

impl SpreadForecast {
    /// Whether both spreads are more than 5 points from the whole interval of the one observed.
    pub fn misses(&self, observed: Estimate) -> bool {
        let is_missed = |by: Option<f64>| by.is_some_and(|by| observed.is_outside(by - MISSED, by + MISSED));
        is_missed(self.fj_spread) && is_missed(self.degroot_spread)
    }
}

/// What signed dynamics forecast for two blocks.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GapForecast {
    /// The gap retention. Agents that return to their initial opinion have none, since signed dynamics do not.
    pub forecast_retention: Option<f64>,
    /// The long-run regime on the first replicate's network.
    pub forecast: Option<RegimeForecast>,
}

impl Cohort {
    /// Makes these members hear nobody, so that they keep their starts. They are still heard.
    pub fn commit(&mut self, committed: &[bool]) {
        self.committed = committed.iter().filter(|&&is| is).count();
        let same = self.societies.chunk_by_mut(|a, b| Arc::ptr_eq(&a.network, &b.network));
        for societies in same.filter(|_| self.committed > 0) {
            let network = Arc::new(societies[0].network.without_ties_into(committed));
            societies.iter_mut().for_each(|society| society.network = network.clone());
        }
    }

    /// The members of all its replicates.
    pub fn members(&self) -> usize {
        self.societies.iter().map(|one| one.starts.len()).sum()
    }

    /// The statements that all its members hear in one round.
    pub fn heard(&self) -> usize {
        self.societies.iter().map(|one| heard(&one.network)).sum()
    }

    /// The opinions that its runs hold, counting the starts.
    pub fn opinions(&self) -> usize {
        self.members() * (self.rounds + 1)
    }

    /// How many neighbours a member hears that is not committed, on average over members and replicates.
    pub fn mean_degree(&self) -> f64 {
        self.heard() as f64 / self.members().saturating_sub(self.committed * self.societies.len()) as f64
    }

    /// The mean final spread if a classical model were in the agents' place.
    pub fn spread_under(&self, gamma: f64, anchoring: Anchoring) -> Option<f64> {
        self.spread_under_each(&Mixture::uniform(gamma), anchoring)
    }

    /// The same with a γ for each class. Among several, one outside 0 to 1 is clipped, so that the others still count.
    pub fn spread_under_each(&self, gammas: &Mixture<f64>, anchoring: Anchoring) -> Option<f64> {
        let clipped = |gamma: f64| if gammas.only().is_some() { gamma } else { gamma.clamp(0.0, 1.0) };
        let models = gammas.map(|&gamma| Model::averaging(clipped(gamma), anchoring, 0.0, 0.0).ok())?;
        self.mean_under(&models, |_, finals| Some(spread(finals)))
    }

    /// The mean final spread if every member gave its mean reply. Noise would add to it.
    pub fn spread_with(&self, response: &Response) -> Option<f64> {
        self.spread_with_each(&Mixture::uniform(response.clone()))
    }

    /// The same with a response for each class.
    pub fn spread_with_each(&self, responses: &Mixture<Response>) -> Option<f64> {
        let one = |one: &Society| Some(spread(&responses.after(&one.network, &one.starts, self.rounds).ok()?));
        mean(&self.societies.iter().map(one).collect::<Option<Vec<_>>>()?)
    }

    /// Forecasts the final spread, and the regime under `anchoring`.
    pub fn forecast_spread(&self, coupling: Option<Coupling>, anchoring: Anchoring) -> SpreadForecast {
        self.forecast_spread_each(coupling.map(Mixture::uniform).as_ref(), anchoring)
    }

    /// The same with a coupling for each class. There is a regime only for one class with no committed members.
    pub fn forecast_spread_each(&self, couplings: Option<&Mixture<Coupling>>, anchoring: Anchoring) -> SpreadForecast {
        let spread = |anchoring| self.spread_under_each(&couplings?.map(|it| Some(it.gain.estimate))?, anchoring);
        let forecast = couplings.and_then(|couplings| self.regime(*couplings.only()?, anchoring, None));
        SpreadForecast { fj_spread: spread(Anchoring::Initial), degroot_spread: spread(Anchoring::Current), forecast }
    }

    /// Forecasts the gap between the networks' two blocks.
    pub fn forecast_gap(&self, coupling: Coupling, hostility: Signed, anchoring: Anchoring) -> GapForecast {
        self.forecast_gap_each(&Mixture::uniform((coupling, hostility)), anchoring)
    }

    /// The same with a coupling and a hostility for each class, and a regime as for the spread.
    pub fn forecast_gap_each(&self, classes: &Mixture<(Coupling, Signed)>, anchoring: Anchoring) -> GapForecast {
        let clipped = |gamma: f64| if classes.only().is_some() { gamma } else { gamma.clamp(0.0, 1.0) };
        let models =
            classes.map(|(coupling, hostility)| Model::signed(clipped(coupling.gain.estimate), *hostility).ok());
        let kept = |one: &Society, finals: &[f64]| gap_retention(&one.starts, finals, one.network.blocks()?);
        let models = models.filter(|_| anchoring == Anchoring::Current);
        let forecast =
            classes.only().and_then(|&(coupling, hostility)| self.regime(coupling, anchoring, Some(hostility)));
        GapForecast { forecast_retention: models.and_then(|models| self.mean_under(&models, kept)), forecast }
    }

    fn regime(&self, coupling: Coupling, anchoring: Anchoring, hostility: Option<Signed>) -> Option<RegimeForecast> {
        let network = &self.societies.first().filter(|_| self.committed == 0)?.network;
        Setting { network, channel: Channel::Numbers, anchoring, hostility }.forecast(coupling).ok()
    }

    fn mean_under(&self, model: &Mixture<Model>, quantity: impl Fn(&Society, &[f64]) -> Option<f64>) -> Option<f64> {
        let one = |one: &Society| quantity(one, &model.after(&one.network, &one.starts, self.rounds).ok()?);
        mean(&self.societies.iter().map(one).collect::<Option<Vec<_>>>()?)
    }
}

/// Refuses a memory with which so many members, who hear so many statements a round, would hold too many at once.
pub fn check_memory(memory: usize, rounds: usize, members: usize, heard: usize) -> Result<()> {
    let remembered = memory.min(rounds.saturating_sub(1)).saturating_mul(heard.saturating_add(members));
    if remembered.saturating_add(heard) <= MAX_HEARD {
        return Ok(());
    }
    Err(DynamicsError::Design(format!(
        "members would hear and remember more than the limit of {MAX_HEARD} statements a round; use a shorter \
         `memory` or fewer replicates"
    )))
}
