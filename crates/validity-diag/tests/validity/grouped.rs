//! Logs whose runs come in topics.

use study_stats::Seed;
use study_tables::Table;
use validity_diag::{DiagnosisError, Log, Scale, Verdict};

/// Runs of two members in topics of the given sizes. `ends` gives a run's starting and final mean from three draws of
/// ±½: its topic's, and two of its own. Members keep a fifth of their differences.
fn log(study: u64, sizes: &[u64], ends: impl Fn([f64; 3]) -> (f64, f64)) -> Log {
    let mut text = "topic,seed,agent,before,after\n".to_owned();
    for (topic, &size) in (0..).zip(sizes) {
        for run in 0..size {
            let seed = Seed::new(study).index(topic);
            let draws = [seed, seed.index(2 * run), seed.index(2 * run + 1)].map(|seed| seed.uniform() - 0.5);
            let (start, end) = ends(draws);
            text += &format!("t{topic},{run},a,{},{}\n", start - 5.0, end - 1.0);
            text += &format!("t{topic},{run},b,{},{}\n", start + 5.0, end + 1.0);
        }
    }
    let columns = "run=topic+seed,opinion=before+after".parse().unwrap();
    Log::read_by(&Table::from_text("runs.csv", text), Scale::default(), &columns, &[]).unwrap().remove(0).1
}

#[test]
fn runs_that_start_at_their_topics_prior_are_not_taken_for_averaging() {
    let log =
        log(1, &[6; 12], |[topic, start, noise]| (50.0 + 80.0 * topic + 8.0 * start, 50.0 + 80.0 * topic + noise));
    let runs = log.complete(None).unwrap();
    assert_eq!(runs.diagnose(Some(&[]), None).unwrap().verdict, Verdict::Real);
    let within = runs.diagnose(Some(&["topic".into()]), None).unwrap();
    assert!(within.verdict == Verdict::Artifact && within.slope.contains(0.0));
    let refusal = runs.diagnose(None, None).unwrap_err().to_string();
    assert!(refusal.contains("REAL over all runs") && refusal.contains("--control topic"), "{refusal}");
}

#[test]
fn topics_that_change_nothing_rarely_stop_the_test() {
    // As in a designed study, the group all but sets the start, so the slope within groups is very uncertain.
    let ends = |[topic, start, noise]: [f64; 3]| {
        let start = 50.0 + 70.0 * topic + 4.0 * start;
        (start, start + 6.0 * noise)
    };
    let is_stopped = |study: &u64| {
        matches!(
            log(*study, &[5; 5], ends).complete(None).unwrap().diagnose(None, None),
            Err(DiagnosisError::Confounded { .. })
        )
    };
    let stopped = (0..300).filter(is_stopped).count();
    println!("{stopped} of 300 stopped");
    assert!(stopped <= 6);
}

#[test]
fn clustered_intervals_cover_when_topics_differ_in_their_pull() {
    let ends = |[topic, start, noise]: [f64; 3]| {
        (50.0 + 60.0 * start, 53.0 + (0.6 + 0.4 * topic) * 60.0 * start + 10.0 * topic + 4.0 * noise)
    };
    let mut covered = [[0; 4]; 2];
    for study in 0..300 {
        let log = log(study, &[4, 5, 6, 8, 10, 14], ends);
        for (counts, cluster) in covered.iter_mut().zip([None, Some("topic")]) {
            let found = log.complete(None).unwrap().diagnose(Some(&[]), cluster).unwrap();
            let bias = 3.0 - 0.4 * (found.initial_mean - 50.0);
            let pairs =
                [(Some(found.slope), 0.6), (Some(found.bias), bias), (found.contraction, 0.4), (found.attractor, 57.5)];
            for (count, (estimate, truth)) in counts.iter_mut().zip(pairs) {
                *count += usize::from(estimate.is_some_and(|estimate| estimate.contains(truth)));
            }
        }
    }
    println!("slope, bias, contraction and attractor covered in {covered:?} of 300, by run and by topic");
    assert!(covered[0].iter().all(|&count| count < 240) && covered[1].iter().all(|count| (270..=297).contains(count)));
}
