//! Agents with classes, roles and groups of their own.

use netsim::{MeanField, Network, PerClass, Placement, Ramp, Randomness, Role, Schedule};
use netsim::{Selection, Simulation, TableRule};
use rand::RngExt;
use study_stats::Seed;

use crate::support::*;

const ROLES: [Role; 5] = [Role::Open, Role::Undecided, Role::Believer, Role::Zealot, Role::Sceptic];

fn each_alone(simulation: Simulation, nodes: u32) -> Simulation {
    simulation.groups((0..nodes).map(|node| node.to_string()).collect(), (0..nodes).collect())
}

#[test]
fn the_committed_never_change_and_seeds_are_exactly_as_many_as_asked_and_from_their_pool() {
    let topology = topology("sbm:sizes=20+20,p_in=0.3,p_out=0.05");
    let placements = [Placement::Random, Placement::Clustered, Placement::HighestDegree, Placement::FirstBlock];
    for case in 0..96 {
        let mut rng = Seed::from(case as u64).rng();
        let roles: Vec<_> = (0..40).map(|_| ROLES[rng.random_range(0..9_usize).saturating_sub(4)]).collect();
        let pool: Vec<bool> = (0..40).map(|_| case % 5 == 0 || rng.random()).collect();
        let mut chances = || (0..5).map(|_| rng.random()).collect();
        let rule = TableRule::new(chances(), Some(chances())).unwrap();
        let lasting = |steps| {
            let simulation = Simulation::new(steps).replicates(4).random_seed(case as u64).retention(true);
            let simulation = each_alone(simulation.roles(roles.clone()), 40)
                .schedule([Schedule::Synchronous, Schedule::RandomSequential][case / 4 % 2])
                .chance([Randomness::RepeatedTrials, Randomness::PersistentThresholds][case / 8 % 2]);
            if case % 5 > 0 { simulation.seeds_among(pool.clone()) } else { simulation }
        };
        let is_free = |node: usize| roles[node] == Role::Open && pool[node];
        let room = (0..40).filter(|&node| is_free(node)).count();
        let count = if case % 2 == 0 { room } else { room / 2 };
        let seeded = |steps, count| lasting(steps).seeds(Selection::Count(count, placements[case / 16 % 4]));
        let plain = Network::from(&topology);
        let network = [plain, plain.rewired(), plain.rewired_after_seeding()][case % 3];
        assert!(seeded(0, room + 1).run(network, &rule).is_err());

        let starts = seeded(0, count).run(network, &rule).unwrap().block_final_fractions();
        for start in (0..4).map(|replicate| Vec::from_iter(starts.iter().map(|runs| runs[replicate]))) {
            let believes = |node: usize| start[node] == 1.0;
            assert_eq!((0..40).filter(|&node| is_free(node) && believes(node)).count(), count);
            assert!((0..40).all(|node| is_free(node) || believes(node) == roles[node].believes()));
        }

        // Zealots come and go among the others, who change their minds at random.
        let ramp = Ramp::new(0.1, 2).unwrap().placement(placements[case % 4]);
        let loops = lasting(3).hysteresis(network, &rule, ramp).unwrap().blocks;
        let ends = seeded(1 + case % 7, count).run(network, &rule).unwrap().block_final_fractions();
        for node in (0..40).filter(|&node| roles[node].is_committed()) {
            let stays = f64::from(roles[node].believes());
            assert!(loops[node].points.iter().all(|point| [point.up.estimate, point.down.estimate] == [stays; 2]));
            assert_eq!(ends[node], [stays; 4]);
        }
    }
}

#[test]
fn zealots_leave_the_seeds_their_pool() {
    let simulation = Simulation::new(0).replicates(20).seeds_among((0..10).map(|node| node < 3).collect());
    let [seeds, zealots] = [3, 7].map(|count| Selection::Count(count, Placement::Random));
    let cascades = simulation.seeds(seeds).zealots(zealots).run(&graph("ring:n=10"), &step(5)).unwrap();
    assert_eq!(cascades.mean_trajectory(), [1.0]);
}

#[test]
fn shares_of_the_others_leave_out_the_committed() {
    // Nobody who can change ever adopts or keeps the belief, so nobody is won over, whatever the committed hold.
    let roles = [[Role::Zealot; 5], [Role::Sceptic; 5], [Role::Open; 5], [Role::Open; 5]].concat();
    let (simulation, graph) = (Simulation::new(2).replicates(4).roles(roles), graph("complete:n=20"));
    let never = TableRule::new(vec![0.0], Some(vec![0.0])).unwrap();
    let found = simulation.hysteresis(&graph, &never, Ramp::new(0.25, 1).unwrap()).unwrap();
    let peak = (found.everyone.points[1].up.estimate, found.non_zealots.points[1].up.estimate);
    assert_eq!((peak, found.no_zealots.estimate, found.won_over.estimate), ((0.5, 0.0), 0.25, 0.0));

    let seeded = simulation.seeds(Selection::Count(5, Placement::Random));
    let converted = |rule: &TableRule| seeded.try_seeds((&graph).into(), (&graph).into(), rule).unwrap().converted;
    assert_eq!((converted(&never), converted(&step(0))), (0.0, 1.0));
}

/// Of every twenty agents, one is a zealot and two are sceptics. The classes alternate.
fn mixed(steps: usize, nodes: usize) -> Simulation {
    let role = |node| [Role::Zealot, Role::Sceptic, Role::Sceptic].get(node % 20).copied().unwrap_or_default();
    let classes = (0..nodes).map(|node| node as u32 % 2).collect();
    Simulation::new(steps).replicates(4).classes(classes).roles((0..nodes).map(role).collect())
}

#[test]
fn the_mixed_mean_field_matches_a_large_dense_random_network() {
    // It is a limit of high degree: under thresholds it is 0.02 too high at a degree of 20.
    let (graph, soft) = (graph("er:n=4000,degree=80"), |at| logistic(at, 0.4));
    let rule =
        PerClass([(3.0, 1.0), (7.0, 5.0)].map(|it| TableRule::new(soft(it.0), Some(soft(it.1))).unwrap()).into());
    let thresholds = mixed(30, 4000).chance(Randomness::PersistentThresholds);
    for simulation in [mixed(30, 4000).retention(true), thresholds] {
        let forecast = MeanField::of(&simulation, &graph, &rule).unwrap().fixed_points()[0].fraction;
        let found = simulation.replicates(40).run(&graph, &rule).unwrap().mean_final_fraction();
        assert!((0.2..0.8).contains(&found) && (found - forecast).abs() < 0.01, "{found} against {forecast}");
    }
}

#[test]
fn the_mixed_mean_field_knows_where_seeds_come_from() {
    // The eager follow once 25% believe, which rounds to 3 in 10, and the others from 65%.
    let (rule, graph) = (PerClass(vec![step(3), step(7)]), graph("complete:n=400"));
    let critical = |class: usize, cutoff| {
        let simulation = mixed(10, 400).seeds_among((0..400).map(|node| node % 2 == class).collect());
        let forecast = MeanField::of(&simulation, &graph, &rule).unwrap().critical_seed_fraction(cutoff);
        let found = simulation.critical_seed_fraction(&graph, &rule, Placement::Random, cutoff).unwrap().fraction;
        (forecast, found.map(|it| it.estimate))
    };
    // Seeds among the eager add nobody who would not follow, so they stop at 45%. Others add to that until 65% believe.
    assert_eq!(critical(0, 0.8), (None, None));
    let (forecast, found) = critical(1, 0.8);
    assert!((found.unwrap() - 0.2).abs() <= 0.005 && (forecast.unwrap() - 0.2).abs() < 0.06, "{forecast:?} {found:?}");
}
