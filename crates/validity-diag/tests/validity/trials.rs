use opinion_dynamics::{Anchoring, Planted};
use validity_diag::{Design, Evidence, Scale, Trial, Verdict};

use crate::support::{assert_close, complete, runs};

#[test]
fn eta_is_recovered_under_either_anchoring_whether_or_not_that_is_given() {
    for anchoring in [Anchoring::Initial, Anchoring::Current] {
        let agent = Planted { gamma: 0.4, eta: 0.15, noise: 0.5, anchoring, ..Planted::default() };
        for known in [Some(anchoring), None] {
            let trial = Trial::of(runs(agent, &complete(), 1), known).unwrap();
            assert_close(trial.eta.unwrap().estimate, 0.15, 0.005);
            assert_eq!(trial.is(Verdict::Mixed), Some(true));
        }
    }
}

#[test]
fn a_weak_pull_is_real_for_now_and_names_the_round_of_its_takeover() {
    for (anchoring, gamma, eta) in [(Anchoring::Current, 0.4, 0.015), (Anchoring::Initial, 0.9, 0.08)] {
        let planted = Planted { gamma, eta, anchoring, noise: 1e-3, ..Planted::default() };
        let after = |rounds| {
            let (design, agent) = (Design { rounds, ..Design::default() }, planted.agent().unwrap());
            let runs = pollster::block_on(design.run(&agent, &complete(), study_stats::Seed::new(1))).unwrap();
            Trial::of(runs, Some(anchoring)).unwrap()
        };
        let round = after(4).takeover_round.unwrap();
        assert_eq!([round - 1, round].map(|rounds| after(rounds).is(Verdict::Artifact)), [Some(false), Some(true)]);
        assert_eq!(after(round).takeover_round, None);
    }
    let takeover = |planted| Trial::of(runs(planted, &complete(), 1), None).unwrap().takeover_round;
    assert_eq!(takeover(Planted { noise: 1.0, ..Planted::default() }), None);
    assert_eq!(takeover(Planted { eta: 0.1, noise: 1.0, anchoring: Anchoring::Initial, ..Planted::default() }), None);
}

/// Twenty runs on a scale of −2 to 2, whose two members end where `last` says.
fn recorded(last: impl Fn(f64, usize) -> f64) -> validity_diag::Diagnosis {
    let mut evidence = Evidence::new(Scale::new(-2.0, 2.0).unwrap());
    for run in 0..20 {
        let start = (run / 4) as f64 * 0.4 - 0.8;
        let rounds = [[start - 0.2, start + 0.2], [last(start, run).clamp(-2.0, 2.0); 2]];
        evidence.add(run.to_string(), 1, &rounds, None).unwrap();
    }
    evidence.diagnose().unwrap()
}

#[test]
fn an_attractor_past_the_end_of_the_scale_is_not_clamped() {
    for prior in [2.12, 3.0, -2.5] {
        assert_close(recorded(|start, _| f64::midpoint(start, prior)).attractor.unwrap().estimate, prior, 1e-9);
    }
}

#[test]
fn an_inconclusive_verdict_says_what_is_excluded_and_what_is_open() {
    let wobble = |run: usize, size: f64| if run.is_multiple_of(2) { size } else { -size };
    let cases = [
        (recorded(|_, run| 1.2 + wobble(run, 0.8)), "plain averaging is excluded, but whether the prior"),
        (recorded(|start, _| 3.0 * start), "both excluded"),
        (recorded(|start, run| start + wobble(run, 0.3)), "a takeover by the prior is excluded"),
        (recorded(|start, run| start + wobble(run, 1.1)), "both still open"),
    ];
    for (found, meaning) in cases {
        assert!(found.verdict == Verdict::Inconclusive && found.meaning().contains(meaning), "{found:?}");
    }
}
