//! Personas, the calibration, wordings, and what a saved study holds.

use belief_kernel::{Catalogue, Prompts};
use doxa::Study;

use crate::support::{number, reader, run};

const KINDS: [&str; 7] = ["kernel", "coherence", "spread", "ignition", "clustering", "hysteresis", "tipping"];

/// A small experiment of this kind.
fn study(kind: &str, keys: &str) -> String {
    let size = if KINDS[..2].contains(&kind) { "" } else { "replicates = 6\n" };
    format!("[[experiment]]\nkind = '{kind}'\n{size}{keys}\n")
}

#[test]
fn a_known_name_stands_for_its_text_in_every_experiment() {
    let model = reader(|prompt, _| {
        assert!(
            prompt.starts_with("You are a stubborn person.") && prompt.contains("Your peers are experts"),
            "{prompt}"
        );
        0.0
    });
    for kind in KINDS {
        let lists = if kind == "coherence" { "personas = []\nsources = []" } else { "" };
        run(&study(kind, &format!("claim = 'x'\npersona = 'Stubborn'\nsource = 'expert'\n{lists}")), &model).unwrap();
    }
    let unspaced = run(&study("kernel", "persona = '你是怀疑论者'"), &[]).unwrap();
    assert_eq!(unspaced.json()["elicitation"]["persona"]["text"], "你是怀疑论者");
}

#[test]
fn every_experiment_runs_at_the_calibrated_point_and_an_explicit_source_stays() {
    let model = reader(|prompt, believers| {
        let has = |words| f64::from(prompt.contains(words));
        (0.1 + 0.4 * has("trusting person") + 0.2 * has("experts")) * (believers - 5.0)
    });
    for kind in KINDS {
        let run = run(&study(kind, "claim = 'x'\npersona = 'calibrated'"), &model).unwrap();
        let asked = &run.json()["elicitation"];
        assert_eq!([&asked["persona"]["name"], &asked["source"]["name"]], ["trusting", "expert"], "{kind}");
        let ladder = run.tables().iter().find(|table| table.name == format!("{kind}-calibration.csv")).unwrap();
        assert_eq!(ladder.rows.len(), 15);
    }
    for (source, slope) in [("", 0.7), ("source = 'unreliable'", 0.5), ("source = ''", 0.5)] {
        let run = run(&study("kernel", &format!("persona = 'calibrated'\n{source}")), &model).unwrap();
        assert!((number(&run, "/p_adopt/10") - 1.0 / (1.0 + f64::exp(-5.0 * slope))).abs() < 1e-9, "{source}");
    }
}

#[test]
fn brackets_cover_wordings_in_every_population_experiment() {
    let model = reader(|prompt, believers| {
        let is_easy = ["\nClaim:", "\nYou hear", "\nYou have not"].iter().any(|start| prompt.contains(start));
        2.0 * (believers - if is_easy { 3.0 } else { 6.0 })
    });
    for (kind, pointer) in [
        ("spread", "/claims/0/given/with_peers/outcome/mean_final"),
        ("ignition", "/claims/0/outcome/mean_final"),
        ("clustering", "/tests/0/comparison/random/outcome/mean_final"),
        ("hysteresis", "/claims/0/loops/everyone/points/8/up"),
        ("tipping", "/claims/0/simulated/fraction"),
    ] {
        let width = |keys: &str| {
            let run = run(&format!("[[experiment]]\nkind = '{kind}'\nclaim = 'x'\n{keys}"), &model).unwrap();
            number(&run, &format!("{pointer}/high")) - number(&run, &format!("{pointer}/low"))
        };
        let (covering, mixed) = (width(""), width("mix_wordings = true"));
        assert!(covering > 1.5 * mixed && covering > 0.05, "{kind}: {covering} against {mixed}");
    }
}

#[test]
fn a_saved_study_holds_every_text_that_was_asked_and_gives_the_same_results() {
    let Catalogue { families, personas, sources, calibration_claim, source_priors, .. } = Catalogue::built_in();
    let model = reader(|prompt, believers| believers - (prompt.len() % 9) as f64);
    for (kind, keys, texts) in [
        ("kernel", "persona = 'calibrated'", vec![calibration_claim, &personas[4].text, &sources[2].text]),
        ("kernel", "persona = 'trusting'\nsource = 'expert'", vec![&personas[1].text, &sources[0].text]),
        (
            "coherence",
            "family = 'commute'",
            vec![&families[1].claim_priors[2].text, &families[1].sources[0].text, &source_priors[1].text],
        ),
        ("hysteresis", "", vec![&families[0].claims[6].text, &personas[2].text]),
        (
            "spread",
            "graph = 'sbm:n=8,blocks=2,p_in=1,p_out=0'\nblock_personas = ['credulous', 'hardened']",
            vec![&personas[0].text],
        ),
    ] {
        let saved = Study::parse(&study(kind, keys)).unwrap().to_toml().unwrap();
        let wordings = Prompts::default().wordings;
        for text in texts.into_iter().map(String::as_str).chain(["Answer:", wordings[5].retain.lines().last().unwrap()])
        {
            assert!(saved.contains(text), "{kind} lacks {text}");
        }
        assert_eq!(run(&saved, &model).unwrap().json(), run(&study(kind, keys), &model).unwrap().json(), "{kind}");
    }
}

#[test]
fn format_1_asks_as_it_did_and_keeps_what_is_now_refused() {
    let model = reader(|prompt, _| {
        assert!(prompt.starts_with("stubborn\n") && prompt.contains("\nexpret "), "{prompt}");
        0.0
    });
    let keys = "persona = 'stubborn'\nsource = 'expret'\nclaim = 'x'\nfamily = 'boston'\ntrue_counts = true\nrounding = 'half-up'";
    let old = run(&format!("format = 1\n{}", study("spread", keys)), &model).unwrap();
    let json = old.json();
    assert_eq!((&json["elicitation"]["readout"], &json["elicitation"]["wordings"]), (&"first-token".into(), &3.into()));
    assert_eq!(json["random_graph"], "ws:n=30,degree=6,p=1");

    // Its lists saved a built-in name as a table that repeated it.
    let lists = "personas = [{ name = 'trusting', text = 'trusting' }, { name = 'grumpy', text = 'grumpy' }]";
    let saved = Study::parse(&format!("format = 1\n{}", study("coherence", lists))).unwrap().to_toml().unwrap();
    assert!(saved.contains("You are a trusting person") && saved.contains("text = \"grumpy\""));
}
