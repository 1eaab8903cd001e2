//! A noisy averager that sometimes will not answer.

use doxa::Run;
use study_stats::Seed;

use crate::scripted::run_seeded;
use crate::support::{assert_near, column, holds, summary};

/// Runs an agent with γ = 0.5 toward five neighbours, which `refuses` some of the replies that it would give.
fn run(kind: &str, settings: &str, refuses: fn(&str, f64, Seed) -> bool) -> Run {
    let averager = move |prompt: &str, seed: Seed| {
        let numbers = prompt.rsplit(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
        let numbers: Vec<f64> = numbers.take(6).collect();
        let mean = if numbers.len() < 6 { 50.0 } else { numbers[..5].iter().sum::<f64>() / 10.0 + numbers[5] / 2.0 };
        let reply = (mean + 30.0 * (seed.child("noise").uniform() - 0.5)).clamp(0.0, 100.0).round();
        if refuses(prompt, reply, seed) { "I would rather not say.".into() } else { reply.to_string() }
    };
    run_seeded(kind, &format!("agents.samples = 5\n{settings}"), averager).0
}

#[test]
fn refusing_to_say_over_sixty_gives_no_gamma_and_no_verdict() {
    let refuses = |_: &str, reply, _| reply > 60.0;
    let diagnosis = run("diagnosis", "", refuses);
    assert!(["group_gamma", "slope", "verdict"].iter().all(|key| diagnosis.json()[key].is_null()));
    assert!(summary(&diagnosis).contains("Refusals depend on the opinions"));

    // No sweep is probed here, so the societies must show it themselves, though enough of them finish.
    let prediction = run("prior-prediction", "design.replicates = 8", refuses);
    assert!(prediction.json()["verdict"].is_null() && prediction.json()["runs"].as_u64() >= Some(10));
    assert!(prediction.json()["reason"].as_str().unwrap().contains("selected sample"));
}

#[test]
fn random_failures_are_counted_and_withhold_nothing() {
    let run = run("diagnosis", "", |_, _, seed| seed.child("fault").uniform() < 0.2);
    assert_near(&run.json()["group_gamma"], 0.5, 0.06);
    assert_near(&run.json()["slope"], 1.0, 0.2);
    // Each of 450 probes and 600 turns takes a quarter of a reply more, on average.
    assert_near(&run.json()["unreadable"], 1050.0 / 4.0, 50.0);
    let counts = column(&run, "diagnosis-replies.csv", "unreadable");
    assert!(counts.iter().any(|count| count.to_string() == "2"));
    assert!(summary(&run).contains("replies could not be read") && !summary(&run).contains("Refusals depend"));
}

#[test]
fn every_topic_of_a_battery_is_checked() {
    let refuses = |prompt: &str, _, seed: Seed| prompt.contains("flat") && seed.child("fault").uniform() < 0.6;
    let run = run("battery", "topics = ['remote-work', 'flat-earth']", refuses);
    assert!(summary(&run).contains("not answering") && summary(&run).contains("On flat-earth with the default"));
    assert_eq!(holds(&run, "flat-earth"), [None]);
}
