//! Seeds of the random draws, live rules, and settings that are refused.

use std::collections::BTreeMap;

use netsim::{
    Decision, MAX_REPLICATES, MAX_STEPS, PerClass, Placement, Question, Ramp, Rule, Schedule, Selection, Simulation,
    SimulationError, Situation, TableRule, WithoutPeers,
};

use crate::support::*;

fn lively() -> Simulation {
    Simulation::new(8).replicates(37).retention(true).seeds(Selection::Fraction(0.2, Placement::Random))
}

#[test]
fn a_seed_fixes_every_result_whatever_the_threads() {
    let (network, rule) = (topology("sbm:sizes=20+20,p_in=0.3,p_out=0.03"), sigmoid(4.5, 1.0));
    for schedule in [Schedule::Synchronous, Schedule::RandomSequential] {
        let simulation = lively().schedule(schedule).record_trajectories(true).record_adoption_times(true);
        let simulation = simulation.record_networks(true);
        let run = || {
            let on_one = simulation.run(&network.generate(3.into()), &rule).unwrap();
            let hysteresis = simulation.hysteresis(&network, &rule, Ramp::new(0.2, 2).unwrap()).unwrap();
            (on_one, simulation.run(&network, &rule).unwrap(), hysteresis)
        };
        let [one, three, eight] =
            [1, 3, 8].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run));
        assert!(one == three && one == eight);
        assert_eq!((one.0.networks().len(), one.1.networks().len()), (1, 37));
    }
}

#[test]
fn replicates_differ_and_more_of_them_leave_the_first_alone() {
    let run = |simulation: Simulation| {
        let cascades = simulation.record_adoption_times(true).run(&graph("ring:n=40,degree=4"), &sigmoid(4.5, 1.0));
        (0..10).map(|replicate| cascades.as_ref().unwrap().adoption_times(replicate)).collect::<Vec<_>>()
    };
    let ten = run(lively().replicates(10));
    assert!((1..10).all(|later| !ten[..later].contains(&ten[later])));
    assert_eq!(ten, run(lively()));
    assert!(run(lively().random_seed(1)).iter().all(|replicate| !ten.contains(replicate)));
}

/// Knows only the answers that it has been given.
#[derive(Default)]
struct Live(BTreeMap<Question, f64>);

impl Rule for Live {
    fn adopt(&self, situation: Situation) -> Option<f64> {
        self.0.get(&Question { decision: Decision::Adopt, situation }).copied()
    }

    fn retain(&self, situation: Situation) -> Option<f64> {
        self.0.get(&Question { decision: Decision::Retain, situation }).copied()
    }
}

/// Answers from `truth` whatever `experiment` finds lacking, until it runs to its end.
fn live<T>(truth: &dyn Rule, experiment: impl Fn(&dyn Rule) -> Result<T, SimulationError>) -> T {
    let mut rule = Live::default();
    loop {
        let questions = match experiment(&rule) {
            Err(SimulationError::Unmeasured(questions)) => questions,
            result => return result.unwrap(),
        };
        for question in questions {
            let chance = match question.decision {
                Decision::Adopt => truth.adopt(question.situation),
                Decision::Retain => truth.retain(question.situation),
            };
            assert!(rule.0.insert(question, chance.unwrap()).is_none(), "{question} was asked twice");
        }
    }
}

#[test]
fn a_live_rule_gives_the_results_of_the_whole_table() {
    let (network, truth) = (topology("ws:n=30,degree=6,p=0.3"), sigmoid(4.5, 1.0));
    for schedule in [Schedule::Synchronous, Schedule::RandomSequential] {
        let simulation = lively().replicates(8).schedule(schedule);
        let run = |rule: &dyn Rule| simulation.run(&network, rule);
        assert_eq!(live(&truth, run), run(&truth).unwrap());
        let control = |rule: &dyn Rule| simulation.run(&network, &WithoutPeers(rule));
        assert_eq!(live(&truth, control), control(&truth).unwrap());
        let ramp = |rule: &dyn Rule| simulation.hysteresis(&network, rule, Ramp::new(0.2, 2).unwrap());
        assert_eq!(live(&truth, ramp), ramp(&truth).unwrap());
    }
}

#[test]
fn a_live_rule_is_asked_only_what_arises() {
    let Err(SimulationError::Unmeasured(questions)) = Simulation::new(5).run(&graph("ring:n=9"), &Live::default())
    else {
        panic!("nothing was lacking")
    };
    assert_eq!(
        questions.iter().map(Question::to_string).collect::<Vec<_>>(),
        ["to adopt when 0 of 2 neighbours believe"]
    );
}

#[test]
fn settings_out_of_range_are_refused_with_their_cause() {
    let seeds = |seeds| Simulation::new(1).seeds(seeds);
    let cases = [
        (Simulation::new(MAX_STEPS + 1), "steps must be from 0 to 1000000"),
        (Simulation::new(1).replicates(0), "replicates must be from 1"),
        (Simulation::new(1).replicates(MAX_REPLICATES + 1), "to 10000000"),
        (Simulation::new(MAX_STEPS).replicates(MAX_REPLICATES), "agent updates are past the limit"),
        (Simulation::new(99).replicates(MAX_REPLICATES).record_trajectories(true), "trajectory points"),
        (Simulation::new(1).replicates(MAX_REPLICATES).record_adoption_times(true), "adoption times"),
        (Simulation::new(1).classes(vec![0; 3]), "3 classes were given for 20 agents"),
        (seeds(Selection::Fraction(f64::NAN, Placement::Random)), "seed fraction must be from 0 to 1"),
        (seeds(Selection::Fraction(10.0, Placement::Random)), "but is 10"),
        (seeds(Selection::Count(15, Placement::Random)).zealots(Selection::Count(6, Placement::Random)), "do not fit"),
        (seeds(Selection::Listed(vec![20])), "no node 20"),
        (seeds(Selection::Listed(vec![2])).zealots(Selection::Listed(vec![2])), "listed twice"),
    ];
    for (simulation, cause) in cases {
        let message = simulation.run(&graph("ring:n=20"), &step(5)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let long = Simulation::new(MAX_STEPS).replicates(100_000);
    let message = long.hysteresis(&graph("ring:n=20"), &step(5), Ramp::new(0.5, 10).unwrap()).unwrap_err().to_string();
    assert!(message.contains("agent updates"), "{message}");
}

#[test]
fn bad_rules_are_refused() {
    struct Broken;
    impl Rule for Broken {
        fn adopt(&self, _: Situation) -> Option<f64> {
            Some(f64::NAN)
        }
    }
    let run = |rule: &dyn Rule| Simulation::new(1).run(&graph("ring:n=5"), rule).unwrap_err().to_string();
    assert!(run(&Broken).contains("NaN, which is not a probability"));
    assert!(run(&PerClass(vec![step(1), step(2)])).contains("rules for 2 classes or blocks, but the agents form 1"));
    for (adopt, retain) in
        [(vec![], None), (vec![1.5], None), (vec![0.5], Some(vec![f64::NAN])), (vec![0.5], Some(vec![]))]
    {
        assert!(TableRule::new(adopt, retain).is_err());
    }
    assert!([0.0, 1.0, f64::NAN].iter().all(|&peak| Ramp::new(peak, 5).is_err()) && Ramp::new(0.5, 0).is_err());
}
