//! Replicate societies of planted agents, against closed forms.

use opinion_dynamics::{
    Anchoring, Channel, Cohort, Coupling, Planted, Regime, Replicates, Replication, Signed, anchoring_regression,
    evenly_spaced,
};
use study_stats::{Estimate, Seed};

use crate::support::{assert_close, network};

fn cohort(generator: &str, replicates: usize, starts: &[f64]) -> Cohort {
    let design = Replication { replicates, rounds: 3, seed: Seed::new(1) };
    let networks = design.networks(&generator.parse().unwrap(), &network(generator).into()).unwrap();
    design.cohort(generator.into(), networks, |_, _| starts.to_vec())
}

fn run(planted: Planted, cohort: &Cohort) -> Replicates {
    let (agent, cohorts) = (planted.agent().unwrap(), std::slice::from_ref(cohort));
    pollster::block_on(Replicates::run(&agent, cohorts, Channel::Numbers, Seed::new(2))).unwrap().0.remove(0)
}

fn coupling(gamma: f64) -> Coupling {
    Coupling { gain: Estimate::exact(gamma), channel: Channel::Numbers, group: true }
}

#[test]
fn spread_and_its_forecast_follow_the_closed_form_unless_a_prior_pulls() {
    let cohort = cohort("complete:n=6", 2, &evenly_spaced(10.0, 90.0, 6));
    let (runs, truth) = (run(Planted::default(), &cohort), 80.0 * (1.0 - 0.3 * 1.2_f64).powi(3));
    let forecast = cohort.forecast_spread(Some(coupling(0.3)), Anchoring::Current);
    assert_close(&[runs.final_spread.unwrap().estimate, forecast.degroot_spread.unwrap()], &[truth; 2], 1e-9);
    assert_eq!((runs.runs, runs.dropped, runs.initial_spread, cohort.mean_degree()), (2, 0, 80.0, 5.0));
    let led = run(Planted { eta: 0.5, noise: 0.1, ..Planted::default() }, &cohort);
    assert!(forecast.misses(led.final_spread.unwrap()) && !forecast.misses(runs.final_spread.unwrap()));
    assert!(runs.spread_beyond(&led).unwrap().contains(truth - 80.0 * 0.14_f64.powi(3)));
}

#[test]
fn the_gap_between_blocks_grows_as_forecast() {
    let cohort = cohort("sbm:sizes=2+2,p_in=1,p_out=1", 2, &[20.0, 20.0, 80.0, 80.0]);
    let hostile = |beta| run(Planted { gamma: 0.2, beta, noise: 1e-3, ..Planted::default() }, &cohort);
    let forecast = cohort.forecast_gap(coupling(0.2), Signed { beta: 0.5, ..Signed::default() }, Anchoring::Current);
    let (truth, beyond) = ((1.0 + 0.2 * 2.0 / 3.0_f64).powi(3), hostile(0.5).retention_beyond(&hostile(0.0)).unwrap());
    assert_close(&[forecast.forecast_retention.unwrap(), 1.0 + beyond.estimate], &[truth; 2], 1e-4);
    assert_eq!(forecast.forecast.unwrap().regime, Regime::Polarising);
}

#[test]
fn chance_and_a_strong_prior_are_told_from_plain_averaging() {
    let cohort = cohort("er:n=8,p=0.6", 20, &evenly_spaced(10.0, 90.0, 8));
    let test = |eta, noise| anchoring_regression(run(Planted { eta, noise, ..Planted::default() }, &cohort).complete());
    assert!(!test(0.0, 1.0).is_mostly_chance() && test(0.7, 20.0).is_mostly_chance());
    assert_eq!(test(0.0, 1.0).strong_prior(), None);
    assert_close(&[test(0.3, 1.0).strong_prior().unwrap()], &[0.3], 0.03);
}
