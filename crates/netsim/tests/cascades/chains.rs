//! Exact Markov chains, written without the engine's tables or rounding.

use netsim::{Cascades, Placement, Ramp, Schedule, Selection, Simulation, TableRule};
use social_graph::{Direction, Graph};

use crate::support::*;

struct Kernel {
    adopt: Vec<f64>,
    retain: Vec<f64>,
}

impl Kernel {
    fn with_retention() -> Self {
        Self { adopt: logistic(4.5, 0.6), retain: logistic(1.0, 0.5) }
    }

    fn without_retention(threshold: f64, slope: f64) -> Self {
        Self { adopt: logistic(threshold, slope), retain: vec![1.0; 11] }
    }

    fn rule(&self) -> TableRule {
        TableRule::new(self.adopt.clone(), Some(self.retain.clone())).unwrap()
    }

    fn chance(&self, believes: bool, believers: usize, degree: usize) -> f64 {
        let k = (10.0 * believers as f64 / degree.max(1) as f64).round_ties_even() as usize;
        if believes { self.retain[k] } else { self.adopt[k] }
    }
}

/// The chain over all 2ᴺ states, in which node 0 is a seed and node 1 a zealot.
struct Small<'a> {
    graph: &'a Graph,
    kernel: &'a Kernel,
}

impl Small<'_> {
    fn chance(&self, state: usize, node: usize) -> f64 {
        let neighbours = self.graph.neighbours(node);
        let believers = neighbours.iter().filter(|&&other| state >> other & 1 == 1).count();
        if node == 1 { 1.0 } else { self.kernel.chance(state >> node & 1 == 1, believers, neighbours.len()) }
    }

    fn step_together(&self, before: &[f64]) -> Vec<f64> {
        let mut after = vec![0.0; before.len()];
        for (state, &mass) in before.iter().enumerate().filter(|(_, mass)| **mass > 0.0) {
            let next = (0..self.graph.node_count()).fold(vec![mass], |partial, node| {
                let chance = self.chance(state, node);
                [1.0 - chance, chance].iter().flat_map(|p| partial.iter().map(move |mass| mass * p)).collect()
            });
            after.iter_mut().zip(next).for_each(|(total, mass)| *total += mass);
        }
        after
    }

    /// Averages over all orders, by tracking the set of agents who have had their turn.
    fn step_in_turn(&self, before: &[f64]) -> Vec<f64> {
        let nodes = self.graph.node_count();
        let mut by_done = vec![vec![0.0; before.len()]; before.len()];
        by_done[0] = before.to_vec();
        for done in 0..before.len() {
            let waiting: Vec<_> = (0..nodes).filter(|node| done >> node & 1 == 0).collect();
            for (state, mass) in by_done[done].clone().into_iter().enumerate() {
                for &node in &waiting {
                    let (chance, mass) = (self.chance(state, node), mass / waiting.len() as f64);
                    by_done[done | 1 << node][state | 1 << node] += mass * chance;
                    by_done[done | 1 << node][state & !(1 << node)] += mass * (1.0 - chance);
                }
            }
        }
        by_done.pop().unwrap()
    }

    fn check(&self, schedule: Schedule) {
        const STEPS: usize = 3;
        let nodes = self.graph.node_count();
        let mut exact = vec![0.0; 1 << nodes];
        exact[0b11] = 1.0;
        for _ in 0..STEPS {
            exact =
                if schedule == Schedule::Synchronous { self.step_together(&exact) } else { self.step_in_turn(&exact) };
        }
        // With a block for each agent, the results by block are the whole state.
        let graph = self.graph.clone().with_blocks((0..nodes as u32).collect()).unwrap();
        let simulation = Simulation::new(STEPS).replicates(20_000).retention(true).schedule(schedule);
        let simulation = simulation.seeds(Selection::Listed(vec![0])).zealots(Selection::Listed(vec![1]));
        let beliefs = simulation.run(&graph, &self.kernel.rule()).unwrap().block_final_fractions();
        let state = |replicate: usize| (0..nodes).map(|node| (beliefs[node][replicate] as usize) << node).sum();
        assert_distribution((0..20_000).map(state), &exact);
    }
}

/// Node 2 has four neighbours, so rounding ties arise, and the last node has none.
const EDGES: [(usize, usize); 8] = [(0, 2), (1, 3), (3, 2), (4, 2), (5, 2), (3, 4), (4, 5), (3, 0)];

#[test]
fn small_graphs_follow_the_exact_chain_over_all_states() {
    for direction in [Direction::Undirected, Direction::Directed] {
        let graph = Graph::from_edges(7, direction, EDGES).unwrap();
        for kernel in [Kernel::with_retention(), Kernel::without_retention(5.0, 0.5)] {
            Small { graph: &graph, kernel: &kernel }.check(Schedule::Synchronous);
            Small { graph: &graph, kernel: &kernel }.check(Schedule::RandomSequential);
        }
    }
    Small { graph: &graph("ws:n=10,degree=4,p=0.3"), kernel: &Kernel::with_retention() }.check(Schedule::Synchronous);
}

fn convolve(a: &[f64], b: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; a.len() + b.len() - 1];
    for (i, a) in a.iter().enumerate() {
        b.iter().enumerate().for_each(|(j, b)| sum[i + j] += a * b);
    }
    sum
}

fn binomial(trials: usize, p: f64) -> Vec<f64> {
    (0..trials).fold(vec![1.0], |sum, _| convolve(&sum, &[1.0 - p, p]))
}

/// Steps the distribution of the number of believers, zealots included, on a complete graph.
fn complete_steps(mut counts: Vec<f64>, kernel: &Kernel, zealots: usize, steps: usize) -> Vec<f64> {
    let nodes = counts.len() - 1;
    let from = |believers: usize| {
        let stay = binomial(believers - zealots, kernel.chance(true, believers.saturating_sub(1), nodes - 1));
        convolve(&stay, &binomial(nodes - believers, kernel.chance(false, believers.min(nodes - 1), nodes - 1)))
    };
    let transitions: Vec<_> = (zealots..=nodes).map(from).collect();
    for _ in 0..steps {
        let mut after = vec![0.0; nodes + 1];
        for (mass, row) in counts[zealots..].iter().zip(&transitions) {
            after[zealots..].iter_mut().zip(row).for_each(|(total, chance)| *total += mass * chance);
        }
        counts = after;
    }
    counts
}

fn certainly(believers: usize, nodes: usize) -> Vec<f64> {
    (0..=nodes).map(|count| f64::from(count == believers)).collect()
}

fn counts(cascades: &Cascades, nodes: usize) -> Vec<usize> {
    cascades.final_fractions().iter().map(|fraction| (fraction * nodes as f64).round() as usize).collect()
}

#[test]
fn complete_graphs_follow_the_binomial_chain() {
    // Forty agents fill more than one of the engine's groups.
    let kernel = Kernel { adopt: logistic(5.0, 0.8), retain: logistic(1.5, 0.8) };
    let simulation = Simulation::new(4).replicates(4000).retention(true);
    let simulation = simulation.seeds(Selection::Count(5, Placement::Random));
    for zealots in [0, 3] {
        let simulation = simulation.clone().zealots(Selection::Count(zealots, Placement::Random));
        let cascades = simulation.run(&graph("complete:n=40"), &kernel.rule()).unwrap();
        assert_distribution(counts(&cascades, 40), &complete_steps(certainly(5 + zealots, 40), &kernel, zealots, 4));
    }
}

/// The exact mean believing share at 0, 1, ... `peak` zealots, on the way up and on the way down, and the loop's area.
fn exact_loop(kernel: &Kernel, nodes: usize, peak: usize, dwell: usize) -> ([Vec<f64>; 2], f64) {
    let share = |counts: &[f64]| (0..).zip(counts).map(|(n, mass)| f64::from(n) * mass).sum::<f64>() / nodes as f64;
    let (mut counts, mut up, mut down) = (certainly(0, nodes), Vec::new(), Vec::new());
    for zealots in 0..=peak {
        // The new zealot is any of the others, and may believe already.
        for believers in (zealots.saturating_sub(1)..nodes).rev().filter(|_| zealots > 0) {
            let converted = counts[believers] * (nodes - believers) as f64 / (nodes - zealots + 1) as f64;
            counts[believers] -= converted;
            counts[believers + 1] += converted;
        }
        counts = complete_steps(counts, kernel, zealots, dwell);
        up.push(share(&counts));
    }
    down.push(up[peak]);
    for zealots in (0..peak).rev() {
        counts = complete_steps(counts, kernel, zealots, dwell);
        down.insert(0, share(&counts));
    }
    let gap = |level: usize| down[level] - up[level];
    let area = (0..peak).map(|level| (gap(level) + gap(level + 1)) / 2.0 / nodes as f64).sum();
    ([up, down], area)
}

#[test]
fn hysteresis_and_its_control_follow_the_exact_chain() {
    let kernel = Kernel { adopt: logistic(4.5, 1.0), retain: logistic(2.0, 1.0) };
    let simulation = Simulation::new(2).replicates(1500);
    let found = simulation.hysteresis(&graph("complete:n=12"), &kernel.rule(), Ramp::new(0.5, 6).unwrap()).unwrap();
    let control = Kernel { adopt: kernel.adopt.clone(), retain: kernel.adopt.clone() };
    for (kernel, found) in [(&kernel, &found.everyone), (&control, &found.control)] {
        let ([up, down], area) = exact_loop(kernel, 12, 6, 2);
        assert_mean(&found.areas, area);
        assert!(area > 0.05, "there is lock-in even when retention equals adoption");
        assert!((found.normalised_area.estimate - 2.0 * found.area.estimate).abs() < 1e-12);
        for (level, point) in found.points.iter().enumerate() {
            assert_eq!(point.zealot_fraction, level as f64 / 12.0);
            for (estimate, exact) in [(point.up, up[level]), (point.down, down[level])] {
                assert!((estimate.estimate - exact).abs() < ERRORS / 2.0 * estimate.half_width() + 1e-3, "{level}");
            }
        }
    }
    let gain = found.everyone.area.estimate - found.control.area.estimate;
    assert!((found.retention_effect.estimate - gain).abs() < 1e-12);
    for (all, others) in found.everyone.points.iter().zip(&found.non_zealots.points) {
        let zealots = all.zealot_fraction;
        assert!((zealots + (1.0 - zealots) * others.up.estimate - all.up.estimate).abs() < 1e-9);
    }
}

#[test]
fn the_loop_closes_as_the_dwell_grows() {
    let kernel = Kernel::without_retention(4.0, 1.0);
    let areas = [1, 10, 1000].map(|dwell| {
        let simulation = Simulation::new(dwell).replicates(if dwell < 1000 { 400 } else { 4 });
        let found = simulation.hysteresis(&graph("complete:n=12"), &kernel.rule(), Ramp::new(0.5, 6).unwrap()).unwrap();
        assert_mean(&found.everyone.areas, exact_loop(&kernel, 12, 6, dwell).1);
        found.everyone.area.estimate
    });
    assert!(areas[0] > areas[1] && areas[1] > areas[2] && areas[2] == 0.0, "{areas:?}");
}
