use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use doxa::Subject;
use opinion_dynamics::{Agent, AgentError, Statement, Turn, TurnOutcome};

use crate::support::{assert_near, run_on};

#[test]
fn the_regression_recovers_the_planted_weights_of_the_past() {
    let keys = "personas = ['default']\nnetworks = ['ring:n=12,degree=2']\nrounds = 8\nreplicates = 60\nmemory = 2\n\
                agents.planted = [{ name = 'a', agent = { gamma = 0.3, past_own = 0.1, past_heard = 0.25, noise = 2, \
                hostile_beyond = 100 } }]";
    let run = run_on(&[], "coupling-regimes", keys, &[]).unwrap();
    let fit = &run.json()["anchoring"]["default"]["fit"];
    for (weight, truth) in
        [("past_own", 0.1), ("past_heard", 0.25), ("neighbours", 0.3), ("previous", 0.35), ("initial", 0.0)]
    {
        assert_near(&fit[weight], truth, 0.04);
    }
    assert_near(&fit["prior_weight"], 0.0, 0.02);
}

/// Adds one to its opinion, and keeps every turn.
struct Counter(Arc<Mutex<Vec<Turn>>>);

#[async_trait]
impl Agent for Counter {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        self.0.lock().unwrap().extend_from_slice(turns);
        Ok(turns.iter().map(|turn| Ok(Statement::opinion(turn.own.map_or(0.0, |own| own.current) + 1.0))).collect())
    }

    fn name(&self) -> String {
        "counter".into()
    }
}

#[test]
fn an_agent_sees_its_last_rounds_and_who_said_what() {
    let turns = Arc::default();
    let keys = "personas = ['default']\nnetworks = ['g.csv']\nroster = 'r.csv'\nmemory = 2\nreplicates = 2";
    let files = [("g.csv", "source,target\nAna,Bo\n"), ("r.csv", "node,start\nAna,10\nBo,60\n")];
    run_on(&[Subject::from_agent(Counter(Arc::clone(&turns)))], "coupling-regimes", keys, &files).unwrap();
    let last = turns.lock().unwrap().pop().unwrap();
    let seen =
        last.history.iter().map(|past| (past.round, past.said.opinion, &*past.heard[0].0, past.heard[0].1.opinion));
    assert_eq!(Vec::from_iter(seen), [(1, Some(61.0), "Ana", Some(11.0)), (2, Some(62.0), "Ana", Some(12.0))]);
    assert_eq!(last.neighbours[0].statement.opinion, Some(13.0));
}

#[test]
fn a_memory_that_is_idle_or_too_large_is_refused() {
    for (kind, keys, expected) in [
        ("coupling-blocks", "memory = 1\nrounds = 1", "nothing to remember"),
        ("diagnosis", "members = 101\nmemory = 50\ndesign.rounds = 60", "a shorter `memory`"),
        ("coupling-regimes", "networks = ['complete:n=200']\nmemory = 30\nrounds = 40", "a shorter `memory`"),
    ] {
        let message = run_on(&[], kind, keys, &[]).err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
