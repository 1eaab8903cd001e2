use opinion_dynamics::{Anchoring, Planted, spread};
use study_stats::{Estimate, Line, Seed, jackknife, mean};
use validity_diag::{Design, Diagnosis, DiagnosisError, Evidence, Scale, Verdict};

use crate::support::{assert_close, complete, diagnose, runs, star};

/// Runs of two members, `reach` to each side of every start, who both end at `end(start, member's start)`.
fn handmade(starts: &[f64], reach: f64, end: impl Fn(f64, f64) -> f64) -> Result<Diagnosis, DiagnosisError> {
    let mut evidence = Evidence::new(Scale::default());
    for (run, &start) in starts.iter().enumerate() {
        let members = [start - reach, start + reach];
        evidence.add(run.to_string(), 1, &[members, members.map(|own| end(start, own))], None)?;
    }
    evidence.diagnose()
}

fn grid() -> Vec<f64> {
    [20.0, 35.0, 50.0, 65.0, 80.0].repeat(2)
}

#[test]
fn planted_agents_get_every_verdict() {
    let base = Planted { noise: 1.0, prior: 30.0, ..Planted::default() };
    let panel = [
        (base, Verdict::Real),
        (Planted { gamma: 0.0, noise: 0.0, ..base }, Verdict::Inert),
        (Planted { gamma: 0.0, noise: 0.3, ..base }, Verdict::Inert),
        (Planted { eta: 0.08, ..base }, Verdict::Mixed),
        (Planted { eta: 0.5, ..base }, Verdict::Artifact),
        (Planted { noise: 15.0, ..base }, Verdict::Inconclusive),
    ];
    for (planted, expected) in panel {
        assert_eq!(diagnose(planted, 1).verdict, expected, "{planted:?}");
    }
}

#[test]
fn noiseless_runs_give_the_closed_forms() {
    let (gamma, eta, prior) = (0.4_f64, 0.2, 71.0);
    let slopes = [(Anchoring::Initial, 1.0 - eta / 0.6 * (1.0 - gamma.powi(4))), (Anchoring::Current, 0.8_f64.powi(4))];
    for (anchoring, slope) in slopes {
        let planted = Planted { gamma, eta, prior, anchoring, ..Planted::default() };
        // Stationary weights make the identities exact on an irregular network too.
        for network in [complete(), star()] {
            let found = Evidence::of(&runs(planted, &network, 1)).unwrap().diagnose().unwrap();
            assert_close(found.kappa.estimate, 1.0 - slope, 1e-9);
            assert_close(found.bias.estimate, (1.0 - slope) * (prior - found.initial_mean), 1e-9);
            assert_close(found.eta(anchoring, gamma).unwrap().estimate, eta, 1e-9);
            assert_close(found.attractor.unwrap().estimate, prior, 1e-7);
            assert!(
                found.check_prior(Estimate::exact(prior)).agrees && !found.check_prior(Estimate::exact(50.0)).agrees
            );
        }
    }
}

#[test]
fn the_one_pass_jackknife_equals_refitting_without_each_run() {
    let evidence = Evidence::of(&runs(Planted { eta: 0.1, noise: 5.0, ..Planted::default() }, &complete(), 2)).unwrap();
    let (found, runs) = (evidence.diagnose().unwrap(), evidence.runs());
    let refit = |left_out: usize| {
        let kept = runs.iter().enumerate().filter(|(run, _)| *run != left_out);
        let (starts, finals): (Vec<f64>, Vec<f64>) = kept.map(|(_, run)| (run.initial_mean, run.final_mean)).unzip();
        let line = Line::fit(&starts, &finals).unwrap();
        (line.slope, line.at(found.initial_mean) - found.initial_mean)
    };
    let (slopes, biases): (Vec<f64>, Vec<f64>) = (0..25).map(refit).unzip();
    assert_close(found.slope.high, jackknife(refit(25).0, &slopes, 23).unwrap().high, 1e-9);
    assert_close(found.bias.low, jackknife(refit(25).1, &biases, 23).unwrap().low, 1e-9);
}

#[test]
fn the_attractors_interval_covers_the_prior() {
    let planted = Planted { eta: 0.15, prior: 71.0, noise: 6.0, ..Planted::default() };
    let covered = (0..200).filter(|&seed| diagnose(planted, seed).attractor.unwrap().contains(71.0)).count();
    assert!((182..=197).contains(&covered), "{covered} of 200");
}

#[test]
fn a_prior_that_any_other_would_match_is_not_confirmed() {
    let check = diagnose(Planted { noise: 1.0, ..Planted::default() }, 1).check_prior(Estimate::exact(5.0));
    assert_eq!((check.agrees, check.holds), (true, None));
}

#[test]
fn a_frozen_society_is_real_only_within_the_intervals_error_rate() {
    let real = |noise, studies| {
        let frozen = Planted { gamma: 0.0, noise, ..Planted::default() };
        (0..studies).filter(|&seed| diagnose(frozen, seed).verdict == Verdict::Real).count()
    };
    assert_eq!((real(0.0, 10), real(0.5, 40)), (0, 0));
    assert!(real(2.0, 200) <= 5);
}

#[test]
fn an_irregular_network_alone_is_no_artifact() {
    for seed in 0..10 {
        let runs = runs(Planted { gamma: 0.5, noise: 1.0, ..Planted::default() }, &star(), seed);
        assert_eq!(Evidence::of(&runs).unwrap().diagnose().unwrap().verdict, Verdict::Real);
        let mut plain = Evidence::new(Scale::default());
        runs.complete.iter().for_each(|run| plain.add(String::new(), 4, &run.opinions, None).unwrap());
        assert!(plain.diagnose().unwrap().slope.low > 0.5);
    }
}

#[test]
fn shrinkage_toward_a_central_prior_is_neither_bias_nor_contraction() {
    let found = handmade(&grid(), 10.0, |_, own| 50.0 + 0.3 * (own - 50.0)).unwrap();
    assert_eq!(found.verdict, Verdict::Artifact);
    assert_close(found.bias.estimate.abs() + found.contraction.unwrap().estimate.abs(), 0.0, 1e-9);
}

#[test]
fn an_inconclusive_test_names_what_failed_and_the_remedy() {
    let unanimous = handmade(&grid(), 0.0, |start, _| start).unwrap();
    let clipped = handmade(&grid(), 10.0, |start, _| (start + 25.0).min(100.0)).unwrap();
    for (found, expected) in [(unanimous, "start unanimous"), (clipped, "20% of replies are on the ends")] {
        assert!(found.verdict == Verdict::Inconclusive && found.reason.contains(expected), "{found:?}");
        assert_eq!(found.runs_needed, None);
    }
    assert_eq!(handmade(&grid(), 10.0, |start, _| start + 15.0).unwrap().verdict, Verdict::Mixed);

    let scattered = |copies: usize| {
        let mut evidence = Evidence::new(Scale::default());
        for (start, error) in grid().repeat(copies).into_iter().zip([6.0, -6.0].into_iter().cycle()) {
            evidence.add(String::new(), 1, &[[start - 9.0, start + 9.0], [start + error; 2]], None).unwrap();
        }
        evidence.diagnose().unwrap()
    };
    let few = scattered(1);
    assert!(few.verdict == Verdict::Inconclusive && few.reason.starts_with("The slope"), "{few:?}");
    assert_eq!(scattered(few.runs_needed.unwrap().div_ceil(10)).verdict, Verdict::Real);
}

#[test]
fn runs_that_cannot_identify_a_slope_are_refused_with_what_to_run_instead() {
    let refusals = [
        (grid()[..9].to_vec(), "needs 10 complete runs, but has 9"),
        ([20.0, 80.0].repeat(10), "3 or more starting means, but these have 2"),
        ([45.0, 50.0, 55.0].repeat(10), "too close together"),
    ];
    for (starts, expected) in refusals {
        let error = handmade(&starts, 5.0, |start, _| start).unwrap_err().to_string();
        assert!(error.contains(expected) && error.contains("Run five societies"), "{error}");
    }
}

#[test]
fn the_design_spaces_shuffles_and_shifts_its_starts() {
    let societies =
        |replicates| Design { replicates, ..Design::default() }.societies(&complete(), Seed::new(1)).unwrap();
    let (all, mut shifts) = (societies(40), Vec::new());
    for (society, centre) in all.iter().zip(grid().into_iter().cycle()) {
        assert_close(spread(&society.starts), 30.0, 1e-9);
        shifts.push((mean(&society.starts).unwrap() - centre).round() as i32);
    }
    assert_eq!(std::collections::BTreeSet::from_iter(shifts), (-2..=2).collect());
    let offsets: Vec<f64> = all.iter().map(|society| society.starts[0] - mean(&society.starts).unwrap()).collect();
    assert_close(mean(&offsets).unwrap(), 0.0, 2.0);
    assert!(societies(2).iter().zip(&all).all(|(a, b)| (&a.starts, a.seed) == (&b.starts, b.seed)));
}

#[test]
fn a_design_that_could_not_be_judged_is_refused_before_any_turn() {
    let base = Design::default;
    let designs = [
        (Design { replicates: 1, ..base() }, "raise replicates"),
        (Design { replicates: usize::MAX, ..base() }, "more than 2000000 turns"),
        (Design { rounds: 0, ..base() }, "at least one round"),
        (Design { reach: f64::NAN, ..base() }, "reach"),
        (Design { means: vec![5.0, 50.0, 80.0], ..base() }, "outside 0 to 100"),
        (Design { means: vec![45.0, 50.0, 55.0], ..base() }, "too close together"),
    ];
    for (design, expected) in designs {
        let error = design.societies(&complete(), Seed::new(1)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn only_an_interior_prior_draws_from_both_sides() {
    let inward = |eta, prior| {
        let runs = runs(Planted { eta, prior, noise: 1.0, ..Planted::default() }, &complete(), 3);
        Evidence::of(&runs).unwrap().approach().unwrap().is_inward()
    };
    assert_eq!([inward(0.5, 60.0), inward(0.5, 0.0), inward(0.0, 60.0)], [Some(true), Some(false), None]);
    assert_eq!(Evidence::new(Scale::default()).approach(), None);
}
