//! Refusals that depend on the opinions, and innocent ones that do not.

use async_trait::async_trait;
use coupling_gain::{Probe, Sweep};
use opinion_dynamics::{Agent, AgentError, Statement, Turn, TurnOutcome};
use study_stats::Seed;

/// Takes the neighbour's opinion. Its first reply is a rating with the chance given for that opinion.
struct Hesitant<F> {
    answers: F,
    is_exact: bool,
}

#[async_trait]
impl<F: Fn(f64) -> f64 + Send + Sync> Agent for Hesitant<F> {
    async fn respond(&self, turns: &[Turn]) -> Result<Vec<TurnOutcome>, AgentError> {
        let reply = |turn: &Turn| {
            let heard = turn.neighbours[0].statement.clone();
            let chance = (self.answers)(heard.opinion.unwrap());
            Ok(match self.is_exact {
                true => Statement { answer_mass: Some(chance), ..heard },
                false => Statement { unreadable: (turn.seed.uniform() >= chance).into(), ..heard },
            })
        };
        Ok(turns.iter().map(reply).collect())
    }

    fn name(&self) -> String {
        "hesitant".into()
    }

    fn is_exact(&self) -> bool {
        self.is_exact
    }
}

fn is_withheld(agent: &dyn Agent, samples: usize, seed: u64) -> bool {
    let probe = Probe::new(agent, Seed::new(seed)).wordings(6).unwrap().samples(samples).unwrap();
    // Every measure has the same test, and this one has no slow bootstrap.
    let backfire = pollster::block_on(probe.backfire()).unwrap();
    assert_eq!(backfire.prior_pull.is_none(), backfire.recoil.refusals.selective.is_some());
    backfire.recoil.value.is_none()
}

#[test]
fn innocent_failures_almost_never_withhold_a_measure_and_selective_ones_do() {
    let withheld = |answers: &(dyn Fn(f64) -> f64 + Send + Sync), samples, studies| {
        (0..studies).filter(|&seed| is_withheld(&Hesitant { answers, is_exact: false }, samples, seed)).count()
    };
    let innocent = [0.98, 0.9, 0.7, 0.4].map(|chance| withheld(&move |_| chance, 5, 250));
    assert!(innocent.iter().sum::<usize>() <= 4, "{innocent:?}");
    assert_eq!(withheld(&|heard| if heard > 60.0 { 0.7 } else { 1.0 }, 20, 50), 50);
    assert_eq!(withheld(&|heard| if heard > 60.0 { 0.95 } else { 1.0 }, 500, 1), 0, "too small to matter");
}

#[test]
fn an_exact_readout_is_withheld_only_if_its_answer_mass_varies_by_a_fifth() {
    for (least, has_gamma) in [(0.85, true), (0.7, false)] {
        let agent = Hesitant { answers: |heard| if heard > 60.0 { least } else { 0.99 }, is_exact: true };
        let gamma = pollster::block_on(Probe::new(&agent, Seed::new(1)).gamma(&Sweep::numbers(1).unwrap())).unwrap();
        assert_eq!([gamma.slope.value.is_some(), !gamma.response().is_empty()], [has_gamma; 2]);
    }
}
