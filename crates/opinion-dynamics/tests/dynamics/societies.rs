use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use opinion_dynamics::{
    Agent, AgentError, Anchoring, Backtest, Channel, Forecast, Model, Planted, Runs, Society, Statement, Turn,
    TurnFailure, TurnOutcome, anchoring_regression, gap_retention, simulate,
};
use social_graph::Graph;
use study_stats::Seed;

use crate::support::{assert_close, network, opinions, prism, tangle};

/// Replies by a rule, and keeps the batches that it was given.
struct Scripted(fn(&Turn) -> TurnOutcome, Mutex<Vec<Vec<Turn>>>);

#[async_trait]
impl Agent for Scripted {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        self.1.lock().unwrap().push(turns.to_vec());
        Ok(turns.iter().map(self.0).collect())
    }

    fn name(&self) -> String {
        "scripted".into()
    }
}

fn societies(network: Graph, count: u64) -> Vec<Society> {
    let network = Arc::new(network);
    let starts = |run| opinions(network.node_count(), run).iter().map(|x| 30.0 + 0.4 * x).collect();
    (0..count).map(|run| Society { network: network.clone(), starts: starts(run), seed: Seed::new(run) }).collect()
}

fn run(planted: Planted, societies: &[Society], rounds: usize) -> Runs {
    pollster::block_on(simulate(&planted.agent().unwrap(), societies, Channel::Numbers, rounds)).unwrap()
}

#[test]
fn noiseless_planted_societies_follow_the_classical_rules() {
    for anchoring in [Anchoring::Initial, Anchoring::Current] {
        let all = societies(tangle(12, 2.0, true, 0.0, 2), 1);
        let runs = run(Planted { gamma: 0.4, eta: 0.1, prior: 71.0, anchoring, ..Planted::default() }, &all, 5);
        let expected = Model::averaging(0.4, anchoring, 0.1, 71.0).unwrap().after(&all[0].network, &all[0].starts, 5);
        assert_close(runs.complete[0].finals(), &expected.unwrap(), 1e-9);
    }
}

#[test]
fn planted_hostility_scales_the_gap_between_blocks_by_the_mean_field_factor() {
    let society =
        [Society { network: prism(3).into(), starts: vec![40.0, 40.0, 40.0, 60.0, 60.0, 60.0], seed: Seed::new(0) }];
    for beta in [-1.0, 0.0, 0.5] {
        let runs = run(Planted { gamma: 0.3, beta, hostile_beyond: 5.0, ..Planted::default() }, &society, 3);
        assert_close(&[runs.complete[0].gap_retention().unwrap()], &[(1.0 + 0.2 * beta).powi(3)], 1e-9);
    }
    assert_eq!(gap_retention(&[5.0, 5.0], &[1.0, 9.0], &[0, 1]), None);
}

#[test]
fn replicates_differ_repeat_and_do_not_depend_on_each_other() {
    let (noisy, mut all) = (Planted { noise: 2.0, ..Planted::default() }, societies(network("ring:n=6"), 10));
    all.iter_mut().for_each(|society| society.starts = vec![50.0; 6]);
    let runs = run(noisy, &all, 3).complete;
    assert!((1..10).all(|later| runs[..later].iter().all(|run| run.finals() != runs[later].finals())));
    assert_eq!(run(noisy, &all[7..8], 3).complete[0].opinions, runs[7].opinions);
}

#[test]
fn a_failed_turn_drops_its_run_whole_and_spares_the_others() {
    let reply = |turn: &Turn| match turn.own.unwrap() {
        own if (own.initial, own.current) == (1.0, 2.0) => Err(TurnFailure::new("timed out")),
        own => Ok(Statement::opinion(own.current + 1.0)),
    };
    let (agent, mut all) = (Scripted(reply, Mutex::default()), societies(network("complete:n=3"), 4));
    (all[1].starts[2], all[3].starts[0]) = (1.0, 100.0);
    let runs = pollster::block_on(simulate(&agent, &all, Channel::Numbers, 3)).unwrap();
    assert_eq!(runs.complete.iter().map(|run| run.society).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(
        runs.dropped.iter().map(|run| (run.society, run.round, run.member)).collect::<Vec<_>>(),
        [(1, 2, 2), (3, 1, 0)]
    );
    // A reply off the scale is a failure, never clipped.
    assert_eq!(runs.dropped[1].failure.raw.as_deref(), Some("101"));
    assert_eq!(agent.1.lock().unwrap().iter().map(Vec::len).collect::<Vec<_>>(), [12, 9, 6]);
}

#[test]
fn a_town_hall_opens_with_speeches_that_neighbours_then_read() {
    let reply = |turn: &Turn| Ok(Statement::both(99.0, format!("{} heard {}", turn.member, turn.neighbours.len())));
    let (agent, all) = (Scripted(reply, Mutex::default()), societies(network("complete:n=3"), 1));
    let run = pollster::block_on(simulate(&agent, &all, Channel::Text, 1)).unwrap().complete.remove(0);
    assert_eq!(run.opinions, [all[0].starts.clone(), vec![99.0; 3]]);
    assert_eq!(run.speeches[1][2].as_deref(), Some("2 heard 2"));
    assert_eq!(agent.1.lock().unwrap()[1][0].neighbours[0].statement.text.as_deref(), Some("1 heard 0"));

    let mute = Scripted(|_| Ok(Statement::opinion(50.0)), Mutex::default());
    assert_eq!(pollster::block_on(simulate(&mute, &all, Channel::Text, 1)).unwrap().dropped[0].round, 0);
}

#[test]
fn the_anchoring_is_recovered_or_said_to_be_unidentified() {
    let all = societies(network("ring:n=6"), 25);
    for (anchoring, other) in [(Anchoring::Initial, Forecast::Fj), (Anchoring::Current, Forecast::Degroot)] {
        let runs = run(Planted { gamma: 0.4, noise: 1.0, anchoring, ..Planted::default() }, &all, 4).complete;
        let test = anchoring_regression(&runs);
        assert_eq!(test.anchoring, Some(anchoring));
        assert_close(&[test.fit.unwrap().neighbours.estimate], &[0.4], 0.02);
        assert_eq!(Backtest::of(0.4, &runs).unwrap().best(), Some(other));
    }
    let unidentified = [(0.0, 0.0, 4), (0.4, 1.0, 1), (1.0, 1.0, 4), (0.4, 1.0, 0)];
    for (gamma, noise, rounds) in unidentified {
        let test = anchoring_regression(&run(Planted { gamma, noise, ..Planted::default() }, &all, rounds).complete);
        assert!(test.anchoring.is_none() && test.explanation.contains("not identified"), "{test:?}");
    }
}

#[test]
fn a_forecast_that_misleads_loses_to_assuming_no_change() {
    let frozen = run(Planted { gamma: 0.0, ..Planted::default() }, &societies(network("complete:n=6"), 5), 4).complete;
    let misled = Backtest::of(0.5, &frozen).unwrap();
    assert_eq!((misled.best(), misled.error(Forecast::Unchanged).unwrap().estimate), (Some(Forecast::Unchanged), 0.0));
    let clipped = Backtest::of(-0.1, &frozen).unwrap();
    assert_eq!((clipped.gamma(), clipped.best()), (0.0, None));
    assert_eq!(Backtest::of(0.5, &[]).unwrap().error(Forecast::Fj), None);
}
