use async_trait::async_trait;
use coupling_gain::{Additivity, Convergence, CouplingError, Gamma, Opinion, Pooling, Probe, Starts, Sweep, Topic};
use opinion_dynamics::{Agent, AgentError, LinearAgent, Planted, Statement, Turn, TurnFailure, TurnOutcome};
use pollster::block_on;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use study_stats::{Estimate, Seed};

/// An exact agent whose reply is a function of its member number, its own opinion and its neighbours'.
struct Formula<F>(F);

#[async_trait]
impl<F: Fn(usize, f64, &[f64]) -> Option<f64> + Send + Sync> Agent for Formula<F> {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        let reply = |turn: &Turn| {
            let heard: Vec<f64> = turn.neighbours.iter().map(|n| n.statement.opinion.unwrap()).collect();
            let opinion = self.0(turn.member, turn.own.unwrap().current, &heard);
            opinion.map(Statement::opinion).ok_or_else(|| TurnFailure::new("no reply"))
        };
        Ok(turns.iter().map(reply).collect())
    }

    fn name(&self) -> String {
        "planted formula".into()
    }

    fn is_exact(&self) -> bool {
        true
    }
}

fn gamma(agent: &dyn Agent, neighbours: usize) -> Gamma {
    block_on(Probe::new(agent, Seed::new(1)).gamma(&Sweep::numbers(neighbours).unwrap())).unwrap()
}

fn remote_work() -> Topic {
    Topic::builtin("remote-work").unwrap()
}

#[track_caller]
fn assert_near(measured: Option<Estimate>, truth: f64) {
    assert!((measured.unwrap().estimate - truth).abs() < 1e-9, "{measured:?} is not {truth}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn every_parameter_is_recovered_whatever_the_prior(
        pairwise in 0.05..0.4, group in 0.0..0.7, text in 0.0..0.7,
        beta in -1.0..0.3, eta in 0.0..0.3, prior in 20.0..80.0,
    ) {
        let (group_gamma, text_gamma) = (Some(group), Some(text));
        let planted = Planted { gamma: pairwise, group_gamma, text_gamma, beta, eta, prior, ..Planted::default() };
        let agent = planted.agent().unwrap();
        let probe = Probe::new(&agent, Seed::new(1));

        assert_near(gamma(&agent, 1).slope.value, pairwise);
        assert_near(gamma(&agent, 5).slope.value, group);
        assert_near(block_on(probe.gamma(&Sweep::arguments(&remote_work(), 1).unwrap())).unwrap().slope.value, text);
        assert_near(block_on(probe.backfire()).unwrap().beta(&gamma(&agent, 1)), beta);
        assert_near(block_on(probe.backfire()).unwrap().prior_pull, eta);
        assert_near(block_on(probe.free_text_pull(&remote_work(), 5)).unwrap().value, text);
        assert_near(block_on(probe.prior()).unwrap().value, prior);
    }
}

#[test]
fn intervals_cover_the_truth_about_95_percent_of_the_time() {
    let agent: LinearAgent = Planted { gamma: 0.3, beta: 0.2, noise: 3.0, ..Planted::default() }.agent().unwrap();
    let topic = remote_work();
    let mut covered = [0; 3];
    for study in 0..500 {
        let probe = Probe::new(&agent, Seed::new(study)).samples(1).unwrap();
        let gamma = block_on(probe.gamma(&Sweep::numbers(1).unwrap())).unwrap().slope.value;
        let recoil = block_on(probe.backfire()).unwrap().recoil.value;
        let pull = block_on(probe.free_text_pull(&topic, 5)).unwrap().value;
        for (count, (measured, truth)) in covered.iter_mut().zip([(gamma, 0.3), (recoil, 0.06), (pull, 0.3)]) {
            *count += usize::from(measured.unwrap().contains(truth));
        }
    }
    assert!(covered.iter().all(|count| (460..=490).contains(count)), "{covered:?} of 500");
}

#[test]
fn an_exact_readout_still_has_the_uncertainty_of_wording() {
    let measured =
        gamma(&Formula(|member, own, heard: &[f64]| Some(own + [0.0, 0.1, 0.2][member] * (heard[0] - own))), 1);
    // The mean 0.1, plus or minus t(2) = 4.302653 times 0.1/√3.
    assert!((measured.slope.value.unwrap().high - 0.348_414).abs() < 1e-6);
    assert!(measured.slope.wording_dominates());
    assert_eq!(measured.response()[4].0, 90.0);
    assert_near(Some(measured.response()[4].1), 54.0);
    assert_eq!((measured.slope.observations.len(), measured.sweep_bootstrap), (15, None));
}

#[test]
fn sampled_replies_also_get_the_papers_bootstrap() {
    let measured = gamma(&Planted { gamma: 0.43, noise: 2.0, ..Planted::default() }.agent().unwrap(), 1);
    let bootstrap = measured.sweep_bootstrap.unwrap();
    // The slope of 60 sweeps has a standard error of 2/√(60 × 4000).
    assert!((bootstrap.half_width() / (1.96 * 0.004_08) - 1.0).abs() < 0.4, "{bootstrap:?}");
    assert_near(measured.slope.value, bootstrap.estimate);
    assert!(measured.r_squared.unwrap() > 0.95);
}

#[test]
fn a_pull_toward_the_prior_is_not_attraction() {
    let agent = Planted { gamma: 0.0, eta: 0.6, ..Planted::default() }.agent().unwrap();
    let backfire = block_on(Probe::new(&agent, Seed::new(1)).backfire()).unwrap();
    assert_near(backfire.uncontrolled, -0.3);
    assert_near(backfire.recoil.value, 0.0);
    assert_eq!(backfire.beta(&gamma(&agent, 1)), None);
}

#[test]
fn failed_replies_are_counted_and_never_used() {
    let patchy = gamma(&Formula(|member, own, heard: &[f64]| (member > 0).then(|| own + 0.4 * (heard[0] - own))), 1);
    assert_near(patchy.slope.value, 0.4);
    assert_eq!((patchy.slope.replies().failed, patchy.slope.refusals.unreadable), (5, 5));
    assert!(!patchy.slope.replies().is_answering());

    let picky = gamma(&Formula(|_, own, heard: &[f64]| (heard[0] > 40.0).then(|| own + 0.4 * (heard[0] - own))), 1);
    assert_eq!((picky.slope.value, picky.r_squared, picky.slope.refusals.selective), (None, None, Some([0.0, 1.0])));

    let off_scale = gamma(&Formula(|_, _, _: &[f64]| Some(140.0)), 1);
    assert_eq!((off_scale.slope.value, off_scale.slope.replies().failed), (None, 15));
}

#[test]
fn pooling_is_told_from_the_two_couplings() {
    let pooling = |share: fn(f64) -> f64| {
        let agent = Formula(|_, own, heard: &[f64]| Some(own + share(heard.len() as f64) * (heard[0] - own)));
        Additivity::of(&gamma(&agent, 1), &gamma(&agent, 5)).unwrap()
    };
    assert_eq!(pooling(|_| 0.43).pooling, Pooling::Averaged);
    assert_eq!(pooling(|count| 0.3 / count).pooling, Pooling::Weakened);
    assert_eq!(pooling(|count| 0.4 - 0.1 * count).pooling, Pooling::Reversed);
    let summed = pooling(|count| 0.15 * count);
    assert_eq!(summed.pooling, Pooling::Amplified);
    assert!((summed.ratio.unwrap() - 5.0).abs() < 1e-9);
}

#[test]
fn uneven_arguments_are_mirrored_about_the_agent() {
    let agent = Planted { gamma: 0.2, eta: 0.5, prior: 90.0, ..Planted::default() }.agent().unwrap();
    let mut topic = remote_work();
    topic.arguments = [0, 1, 6, 10, 11, 17].map(|index| topic.arguments[index].clone()).into();
    assert_near(block_on(Probe::new(&agent, Seed::new(1)).free_text_pull(&topic, 3)).unwrap().value, 0.2);
}

#[test]
fn designs_that_cannot_give_a_slope_are_refused() {
    assert!(matches!(Sweep::over(50.into(), &[45.into(), 55.into()], 1), Err(CouplingError::NarrowGrid(_))));
    assert!(matches!(Sweep::over(50.into(), &[], 1), Err(CouplingError::NarrowGrid(_))));
    assert!(matches!(Sweep::numbers(0), Err(CouplingError::Neighbours(0))));
    assert!(matches!(
        Sweep::arguments(&Topic::new("tea", "Tea is best."), 1),
        Err(CouplingError::TooFewArguments { .. })
    ));
    assert!(matches!(Opinion::try_from(f64::NAN), Err(CouplingError::OffScale(_))));
    assert!(Topic::builtin("remote wrok").unwrap_err().to_string().contains("remote-work"));
}

#[test]
fn only_a_coupling_known_to_be_at_an_end_is_forecast_as_one() {
    let gain = |gamma_planted, noise| {
        let measured = gamma(&Planted { gamma: gamma_planted, noise, ..Planted::default() }.agent().unwrap(), 5);
        assert!(measured.coupling().unwrap().group);
        measured.coupling().unwrap().gain
    };
    assert_eq!(gain(0.0, 0.5), Estimate::exact(0.0));
    assert_eq!(gain(1.0, 0.5), Estimate::exact(1.0));
    assert!(gain(0.0, 20.0).half_width() > 0.02);
    assert_near(Some(gain(0.03, 0.0)), 0.03);

    let beta = |gamma_planted, beta| {
        let agent = Planted { gamma: gamma_planted, beta, ..Planted::default() }.agent().unwrap();
        block_on(Probe::new(&agent, Seed::new(1)).backfire()).unwrap().hostility(&gamma(&agent, 1)).unwrap().beta
    };
    assert_eq!([beta(0.0, -1.0), beta(0.3, 0.01)], [0.0, 0.0]);
    assert!((beta(0.3, 0.5) - 0.5).abs() < 1e-9);
}

#[test]
fn the_papers_yielders_and_resisters_fall_on_either_side_of_both_cuts() {
    let forecast = |p_ft| Convergence::forecast(Estimate::plus_or_minus(p_ft, 0.05));
    assert_eq!([0.21, 0.01, 0.12].map(forecast), [Some(Convergence::Converges), Some(Convergence::Holds), None]);
    let observed = |spread: f64| Convergence::observed(Estimate::plus_or_minus(spread / 80.0, 0.01));
    assert_eq!([36.0, 41.0, 40.0].map(observed), [Some(Convergence::Converges), Some(Convergence::Holds), None]);
}

#[test]
fn starts_are_the_same_opinions_in_an_order_that_the_seed_fixes() {
    let starts = Starts::from([90, 10, 15, 20, 25, 30]);
    let mut dealt = starts.deal(6, Seed::new(1));
    assert_eq!(dealt, starts.deal(6, Seed::new(1)));
    assert_ne!(dealt, starts.deal(6, Seed::new(2)));
    dealt.sort_by(f64::total_cmp);
    assert_eq!(dealt, [10.0, 15.0, 20.0, 25.0, 30.0, 90.0]);
    assert!(matches!(Starts::try_from(Vec::new()), Err(CouplingError::Marks(0))));
}
