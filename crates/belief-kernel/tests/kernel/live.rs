use std::collections::HashSet;

use belief_kernel::{Condition, Counting, Decision, Kernel, Live, Prompts, Scenario, simulate};
use llm_backend::{ChoiceQuery, Failure, FailureKind, Probability};
use netsim::{PeerInfluence, Placement, Ramp, Rounding, Rule, Schedule, Selection, Simulation};
use pollster::block_on;
use rand::RngExt;
use social_graph::{Direction, Graph, Topology};
use study_stats::Seed;

use crate::scripted::{Scripted, counts, exact, share, text};

const ROUNDED: Counting = Counting::Rounded(Rounding::HalfEven);

fn claim() -> Condition {
    Condition::new("The lift is out of order.")
}

/// Depends on the count, and not on the share alone, and on the wording and the decision.
fn by_count(query: &ChoiceQuery) -> f64 {
    let wording = if text(query).starts_with("Claim") { 0.2 } else { 0.0 };
    let holding = if query.choices[0] == "MAINTAIN" { 0.3 } else { 0.0 };
    (0.02 + wording + holding + 0.2 * counts(query).0 as f64).min(0.97)
}

fn seeded(steps: usize, replicates: usize) -> Simulation {
    Simulation::new(steps).replicates(replicates).seeds(Selection::Count(3, Placement::Random)).retention(true)
}

fn measured(model: &Scripted) -> Kernel {
    let (adopt, retain) = block_on(model.probe(Prompts::default()).measure_both(&claim())).unwrap();
    Kernel::measured(&adopt, Some(&retain)).unwrap()
}

#[test]
fn a_live_run_has_the_distribution_of_one_call_for_each_decision() {
    const RUNS: usize = 3000;
    const STEPS: usize = 3;
    // A hub, a triangle, a tail and an agent with no neighbour.
    let graph = Graph::parse("g", "a b\na c\na d\na e\nb c\ne f\ng\n", Direction::Undirected).unwrap();
    let nodes = graph.node_count();
    let model = Scripted::with_chance(by_count);
    let (probe, condition) = (model.probe(Prompts::default()), claim());

    // The paper's procedure: every decision is a prompt of its own, here in a wording and an order drawn at random.
    let mut rng = Seed::new(5).rng();
    let mut prompts = std::collections::HashMap::new();
    let mut by_calls = vec![0.0; nodes + 1];
    for _ in 0..RUNS {
        let mut believes: Vec<bool> = (0..nodes).map(|node| node == 1).collect();
        for _ in 0..STEPS {
            let decide = |node: usize| {
                let believers = graph.neighbours(node).iter().filter(|&&peer| believes[peer as usize]).count();
                let decision = if believes[node] { Decision::Retain } else { Decision::Adopt };
                let question = Scenario { condition: &condition, decision, believers, peers: graph.degree(node) };
                let queries = prompts.entry(question).or_insert_with(|| probe.queries(question).unwrap());
                let chance = by_count(&queries[rng.random_range(0..queries.len())]);
                rng.random_bool(chance)
            };
            believes = (0..nodes).map(decide).collect();
        }
        by_calls[believes.iter().filter(|&&believes| believes).count()] += 1.0;
    }

    // Pearson's statistic for two samples of one size.
    let distance = |counting| {
        let simulation = Simulation::new(STEPS).replicates(RUNS).retention(true).seeds(Selection::Listed(vec![1]));
        let mut live = Live::new(probe.clone(), vec![claim()], counting).averaged(true);
        let outcome = block_on(live.run(|rule| simulation.ignition(&graph, rule, 0.5))).unwrap();
        let mut by_memory = vec![0.0; nodes + 1];
        outcome.final_fractions.iter().for_each(|share| by_memory[(share * nodes as f64).round() as usize] += 1.0);
        by_calls.iter().zip(by_memory).map(|(a, b): (&f64, f64)| (a - b).powi(2) / (a + b).max(1.0)).sum::<f64>()
    };
    // With seven degrees of freedom, 24.3 is exceeded once in a thousand times.
    assert!(distance(Counting::True) < 24.3, "{}", distance(Counting::True));
    assert!(distance(ROUNDED) > 100.0, "the test can tell a different kernel");
}

#[test]
fn rounded_live_runs_equal_runs_on_the_measured_kernel_and_ask_nothing_twice() {
    let chance = |query: &ChoiceQuery| {
        let slope = if text(query).starts_with("Claim") { 0.3 } else { 0.6 };
        0.02 + slope * share(query) + if query.choices[0] == "ADOPT" { 0.0 } else { 0.3 }
    };
    let kernel = measured(&Scripted::with_chance(chance));
    let ring = Topology::ring(30, 6).unwrap();
    for schedule in [Schedule::Synchronous, Schedule::RandomSequential] {
        let (model, simulation) = (Scripted::with_chance(chance), seeded(5, 20).schedule(schedule));
        let mut live = Live::new(model.probe(Prompts::default()), vec![claim()], ROUNDED);
        let spread = |rule: &dyn Rule| PeerInfluence::measure(&simulation, (&ring).into(), rule, 0.5);
        assert_eq!(block_on(live.run(spread)).unwrap(), spread(&kernel).unwrap());
        let ramp = |rule: &dyn Rule| simulation.hysteresis(&ring, rule, Ramp::new(0.3, 3)?);
        assert_eq!(block_on(live.run(ramp)).unwrap(), ramp(&kernel).unwrap());

        let asked = model.batches().concat();
        assert_eq!(asked.iter().collect::<HashSet<_>>().len(), asked.len());
        assert!(asked.iter().all(|query| [0, 2, 3, 5, 7, 8, 10].contains(&counts(query).0)), "all that degree 6 gives");
    }
}

#[test]
fn each_block_is_asked_in_its_own_persona() {
    let model = Scripted::with_chance(|query| f64::from(query.messages[0].content == "eager"));
    let conditions = ["eager", "deaf"].map(|persona| Condition { persona: persona.into(), ..claim() });
    let mut live = Live::new(model.probe(Prompts::default()), conditions.into(), Counting::True);
    let (blocks, simulation) =
        (Topology::stochastic_blocks(&[6, 4], 1.0, 0.0).unwrap(), Simulation::new(1).replicates(2));
    let outcome = block_on(live.run(|rule| simulation.ignition(&blocks, rule, 0.5))).unwrap();
    assert_eq!(outcome.blocks.iter().map(|block| block.mean_final.estimate).collect::<Vec<_>>(), [1.0, 0.0]);
    assert_eq!(model.batches().concat().iter().map(counts).collect::<HashSet<_>>(), [(0, 5), (0, 3)].into());
}

#[test]
fn bounds_widen_a_live_run_as_they_do_a_kernel() {
    let model = Scripted::new(|query| {
        let p = 0.01 + if text(query).starts_with("Claim") { 0.8 } else { 0.9 } * share(query);
        Ok(vec![if p < 0.2 { Probability::AtMost { logprob: 0.2_f64.ln() } } else { exact(p) }, exact(1.0 - p)])
    });
    let (ring, simulation) = (Topology::ring(30, 6).unwrap(), seeded(5, 20));
    let spread = |rule: &dyn Rule| PeerInfluence::measure(&simulation, (&ring).into(), rule, 0.5);
    let found = block_on(Live::new(model.probe(Prompts::default()), vec![claim()], ROUNDED).run(spread)).unwrap();
    assert_eq!(found, simulate(&[measured(&model)], Rounding::HalfEven, spread).unwrap());
    let [widened, plain] = [found, spread(&measured(&model)).unwrap()].map(|it| it.with_peers.outcome.mean_final);
    assert!(widened.estimate == plain.estimate && widened.low < plain.low, "{widened} against {plain}");
}

#[test]
fn a_failed_prompt_stops_a_live_run_and_is_named() {
    let model = Scripted::new(|query| match counts(query) {
        (1, 6) if text(query).starts_with("Claim") => Err(Failure::new(FailureKind::Call, "timed out")),
        _ => Ok(vec![exact(0.5), exact(0.5)]),
    });
    let mut live = Live::new(model.probe(Prompts::default()), vec![claim()], Counting::True);
    let ring = Topology::ring(30, 6).unwrap();
    let refusal = block_on(live.run(|rule| seeded(3, 5).ignition(&ring, rule, 0.5))).unwrap_err().to_string();
    assert!(refusal.contains("with 1 of 6 peers believing, timed out"), "{refusal}");
}
