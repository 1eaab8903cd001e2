use std::sync::Arc;

use social_graph::Graph;
use study_stats::{Seed, mean};

use crate::error::{check_range, check_rounds};
use crate::ties::{check_opinions, check_unsigned, ties};
use crate::{
    Agent, Channel, DynamicsError, Neighbour, PastRound, RefusalTally, Refusals, Result, Stance, Statement, Turn,
    TurnFailure, Wanted, take_turns,
};

/// A network, its members' starting opinions, and the seed of its run.
#[derive(Clone, Debug)]
pub struct Society {
    /// Who hears whom.
    pub network: Arc<Graph>,
    /// One opinion from 0 to 100 for each node.
    pub starts: Vec<f64>,
    /// The source of this society's randomness. Give each replicate its own.
    pub seed: Seed,
}

/// What one society did, with no turn missing.
#[derive(Clone, Debug)]
pub struct SocietyRun {
    /// The society's position in the list given to [`simulate`].
    pub society: usize,
    /// Its network.
    pub network: Arc<Graph>,
    /// `opinions[round][member]`, where round 0 holds the starts.
    pub opinions: Vec<Vec<f64>>,
    /// In a town hall, `speeches[round][member]`, where round 0 holds the opening statements. Otherwise empty.
    pub speeches: Vec<Vec<Option<Arc<str>>>>,
    /// How many earlier rounds its members were shown.
    pub memory: usize,
}

impl SocietyRun {
    /// The rounds that members remember in `round`: those before the one whose statements they are answering.
    pub fn remembered(&self, round: usize) -> std::ops::Range<usize> {
        let latest = round.saturating_sub(1);
        latest.saturating_sub(self.memory)..latest
    }

    /// The starting opinions.
    pub fn starts(&self) -> &[f64] {
        self.opinions.first().map_or(&[], Vec::as_slice)
    }

    /// The opinions after the last round.
    pub fn finals(&self) -> &[f64] {
        self.opinions.last().map_or(&[], Vec::as_slice)
    }

    /// The final [`spread`](crate::spread).
    pub fn spread(&self) -> f64 {
        crate::spread(self.finals())
    }

    /// The [`gap_retention`](crate::gap_retention) between the network's first two blocks.
    pub fn gap_retention(&self) -> Option<f64> {
        crate::gap_retention(self.starts(), self.finals(), self.network.blocks()?)
    }
}

/// A run that was dropped whole, with its first failed turn.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Dropped {
    /// The society's position in the list given to [`simulate`].
    pub society: usize,
    /// The round of the failure; 0 is a town hall's opening statements.
    pub round: usize,
    /// The member whose turn failed.
    pub member: usize,
    /// Why.
    pub failure: TurnFailure,
}

/// The outcome of every society, in the order given. Report the dropped runs: failures may select outcomes.
#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// The runs in which every turn succeeded.
    pub complete: Vec<SocietyRun>,
    /// The others.
    pub dropped: Vec<Dropped>,
    /// The unreadable replies in all of them, by the fifth of the scale in which a member and its neighbours stood.
    pub refusals: Refusals,
}

/// Runs societies of `agent` in lock-step, so that each round of them all is one batch.
///
/// Every member updates at once, from what its neighbours said in the round before. A member with no neighbours holds
/// still, so [`Graph::without_ties_into`] commits members to their starts.
///
/// [`Channel::Text`] makes a town hall: members first state the view that they were given, and then read each
/// other's words. A society's run does not depend on the others in the list.
pub async fn simulate(agent: &dyn Agent, societies: &[Society], channel: Channel, rounds: usize) -> Result<Runs> {
    simulate_with_memory(agent, societies, channel, rounds, 0).await
}

/// [`simulate`], with members whose turns also hold the [history](Turn::history) of up to `memory` rounds.
pub async fn simulate_with_memory(
    agent: &dyn Agent,
    societies: &[Society],
    channel: Channel,
    rounds: usize,
    memory: usize,
) -> Result<Runs> {
    let mut tally = RefusalTally::default();
    let runs = simulate_into(&mut tally, agent, societies, channel, rounds, memory).await?;
    Ok(Runs { refusals: tally.judge(false), ..runs })
}

/// Leaves the refusals in `tally`, to be judged with those of other societies.
pub(crate) async fn simulate_into(
    tally: &mut RefusalTally,
    agent: &dyn Agent,
    societies: &[Society],
    channel: Channel,
    rounds: usize,
    memory: usize,
) -> Result<Runs> {
    check_rounds(rounds)?;
    let start = |(position, society)| Living::new(position, society, memory);
    let (mut living, mut dropped) = (societies.iter().enumerate().map(start).collect::<Result<Vec<_>>>()?, Vec::new());
    let first_round = usize::from(channel == Channel::Numbers);
    for round in first_round..=rounds {
        let by_society: Vec<Vec<Turn>> = living.iter().map(|society| society.turns(round, channel)).collect();
        let counts: Vec<usize> = by_society.iter().map(Vec::len).collect();
        let turns: Vec<Turn> = by_society.into_iter().flatten().collect();
        let outcomes = take_turns(agent, &turns).await.map_err(DynamicsError::Agent)?;
        turns.iter().zip(&outcomes).for_each(|(turn, outcome)| tally.add(fifth(turn), outcome));
        let (mut taken, mut counts) = (turns.iter().map(|turn| turn.member).zip(outcomes), counts.into_iter());
        living.retain_mut(|society| {
            let own = taken.by_ref().take(counts.next().unwrap_or(0)).collect();
            society.record(round, channel, own).map_err(|failure| dropped.push(failure)).is_ok()
        });
    }
    dropped.sort_by_key(|run| run.society);
    let complete = living.into_iter().map(|society| society.run).collect();
    Ok(Runs { complete, dropped, refusals: Refusals::default() })
}

/// The fifth of the scale that lies midway between a member's opinion and its neighbours'.
fn fifth(turn: &Turn) -> usize {
    let own = turn.own.map_or(0.0, |own| own.current);
    let heard: Vec<f64> = turn.neighbours.iter().filter_map(|neighbour| neighbour.statement.opinion).collect();
    ((own.midpoint(mean(&heard).unwrap_or(own)) / 20.0) as usize).min(4)
}

/// A society that has not yet failed.
struct Living {
    run: SocietyRun,
    seed: Seed,
    said: Vec<Statement>,
    held: Vec<f64>,
    /// The members' names, if they remember who said what.
    names: Vec<Arc<str>>,
}

impl Living {
    fn new(position: usize, society: &Society, memory: usize) -> Result<Self> {
        let Society { network, starts, seed } = society.clone();
        // Nobody is shown their own opinion as a neighbour's, so forecasts and weighted means must not count it.
        let has_self_loops = network.self_loops().next().is_some();
        let network = if has_self_loops { Arc::new(Graph::clone(&network).without_self_loops()) } else { network };
        check_unsigned(&network)?;
        check_opinions(&network, &starts)?;
        starts.iter().try_for_each(|&start| check_range("a starting opinion", start, 0.0, 100.0).map(drop))?;
        Ok(Self {
            seed,
            said: starts.iter().copied().map(Statement::opinion).collect(),
            held: starts.clone(),
            names: (0..starts.len()).filter(|_| memory > 0).map(|member| network.label(member).into()).collect(),
            run: SocietyRun { society: position, network, opinions: vec![starts], speeches: Vec::new(), memory },
        })
    }

    fn turns(&self, round: usize, channel: Channel) -> Vec<Turn> {
        let turn = |member: usize| {
            let heard = ties(&self.run.network, member).filter(|_| round > 0);
            Turn {
                member,
                own: Some(Stance { initial: self.run.starts()[member], current: self.held[member] }),
                neighbours: heard
                    .map(|(from, weight)| Neighbour { statement: self.said[from].clone(), weight })
                    .collect(),
                history: self.run.remembered(round).map(|round| self.past(round, member)).collect(),
                channel,
                reply: if channel == Channel::Text { Wanted::Speech } else { Wanted::Draw },
                seed: self.seed.index(round as u64).index(member as u64),
            }
        };
        (0..self.held.len()).map(turn).filter(|turn| round == 0 || !turn.neighbours.is_empty()).collect()
    }

    fn past(&self, round: usize, member: usize) -> PastRound {
        let said = |by: usize| Statement {
            text: self.run.speeches.get(round).and_then(|speeches| speeches[by].clone()),
            ..Statement::opinion(self.run.opinions[round][by])
        };
        let heard = ties(&self.run.network, member).map(|(from, _)| (self.names[from].clone(), said(from)));
        PastRound { round, said: said(member), heard: heard.collect() }
    }

    fn record(
        &mut self,
        round: usize,
        channel: Channel,
        taken: Vec<(usize, crate::TurnOutcome)>,
    ) -> Result<(), Dropped> {
        for (member, outcome) in taken {
            let dropped = |failure| Dropped { society: self.run.society, round, member, failure };
            let statement = outcome.map_err(dropped)?;
            if channel == Channel::Text && statement.text.is_none() {
                return Err(dropped(TurnFailure::new("the agent gave no words for its neighbours to read")));
            }
            // An opening statement puts the given start into words; it does not change it.
            if round > 0 {
                self.held[member] = statement.rating().map_err(dropped)?;
            }
            self.said[member] = Statement { opinion: Some(self.held[member]), ..statement };
        }
        if round > 0 {
            self.run.opinions.push(self.held.clone());
        }
        if channel == Channel::Text {
            self.run.speeches.push(self.said.iter().map(|statement| statement.text.clone()).collect());
        }
        Ok(())
    }
}
