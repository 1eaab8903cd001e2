use doxa::{Cell, Destination};

use crate::support::{exact, headline, judged, model, number, reader, run, summary, verdicts};

const FIGURE_TWO: &str = "experiment = [{ kind = 'ignition' }, { kind = 'clustering' }, { kind = 'hysteresis' }]";

#[test]
fn logistic_kernels_show_the_papers_effects_in_every_panel() {
    let study = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/belief_contagion.toml"));
    let run = judged(&study.unwrap(), 2.5, 4.5);
    for finding in [
        "Less plausible claims need more peers",
        "Shifted kernels collapse",
        "Claim, source and persona add up",
        "Ignition drops sharply",
        "Outcomes are bimodal",
        "Marginal cascades are larger on clustered networks (clustered seeds)",
        "The loop widens with implausibility",
    ] {
        assert_eq!(verdicts(&run, finding), [Some(true); 2], "{finding}, for both families");
    }
    assert_eq!(verdicts(&run, "There is a loop for the implausible"), [Some(true); 2]);
    assert!(summary(&run).contains("It locks in"));
    assert_eq!(verdicts(&run, "The population is bistable"), [Some(true)]);
    assert!((number(&run, "/clustering/tests/0/comparison/clustered/clustering") - 0.6).abs() < 1e-9);
    assert!((number(&run, "/clustering/tests/0/comparison/random/clustering") - 0.184).abs() < 0.015);

    let results = tempfile::tempdir().unwrap();
    let folder = run.save(&Destination::Inside(results.path().into()), None).unwrap();
    for panel in ('a'..='i').map(|letter| format!("1{letter}")).chain(('a'..='f').map(|letter| format!("2{letter}"))) {
        assert!(folder.join(format!("figures/figure-{panel}.svg")).is_file(), "{panel}");
    }
}

#[test]
fn a_model_that_ignores_its_peers_confirms_no_contagion() {
    let flat = [model("flat", |_, _| exact(0.6, 0.3))];
    let paper = run(FIGURE_TWO, &flat).unwrap();
    for finding in ["Ignition drops", "Outcomes are bimodal", "A consensus needs pressure", "The loop widens"] {
        assert_eq!(verdicts(&paper, finding), [Some(false)], "{finding}");
    }
    assert_eq!(verdicts(&paper, "Marginal cascades"), [None; 2]);
    for caution in ["60°C even with no peer influence", "In 3 of 3 adoption kernels behind this, the curve is flat"] {
        assert!(summary(&paper).contains(caution), "{caution}");
    }

    let spread = run("experiment = [{ kind = 'spread' }]", &flat).unwrap();
    assert_eq!(number(&spread, "/claims/0/given/mean_gain/high"), 0.0);
    assert!(summary(&spread).contains("by itself no evidence of contagion"));
}

#[test]
fn a_model_that_is_not_answering_is_not_judged_and_spoils_no_other() {
    let models = [
        model("silent", |believers, _| exact(0.001 * believers as f64 + 1e-5, 0.004)),
        model("absent", |_, _| exact(0.0, 0.0)),
        model("flat", |_, _| exact(0.6, 0.3)),
    ];
    let run = run(FIGURE_TWO, &models).unwrap();
    assert_eq!(verdicts(&run, "Ignition drops"), [None, Some(false)]);
    let summary = summary(&run);
    assert!(summary.contains("not answering the question") && summary.contains("gave no usable answer"), "{summary}");
}

#[test]
fn the_marginal_setting_is_tested_on_runs_that_did_not_choose_it() {
    let study =
        "[[experiment]]\nkind = 'clustering'\nclaim = 'x'\nseed_fractions = [0.2]\nplanted_kernel.threshold = 4.5";
    let run = run(study, &[]).unwrap();
    let [search, test] = ["clustering-search.csv", "clustering.csv"]
        .map(|name| &run.tables().iter().find(|table| table.name == name).unwrap().rows);
    let tested = number(&run, "/tests/0/comparison/random/outcome/mean_final/estimate");
    assert_eq!(test[1][9], Cell::Number(tested));
    assert!(matches!(search[0][7], Cell::Number(searched) if searched != tested && (searched - tested).abs() < 0.15));
}

#[test]
fn time_alone_confirms_neither_lock_in_nor_a_loop() {
    let folder = tempfile::tempdir().unwrap();
    // Agents who ignore their peers and never abandon the belief, each claim slower than the one before.
    let files = [0.2, 0.06, 0.02].map(|chance| {
        let path = folder.path().join(format!("{chance}.csv"));
        std::fs::write(&path, format!("k,p_adopt,p_retain\n0,{chance},1\n1,{chance},1\n")).unwrap();
        format!("'{}'", path.display())
    });
    let run = run(&format!("[[experiment]]\nkind = 'hysteresis'\nkernel_files = [{}]", files.join(", ")), &[]).unwrap();
    assert!(number(&run, "/claims/2/loops/everyone/area/low") > 0.05);
    assert!((number(&run, "/claims/2/no_zealots/estimate") - (1.0 - 0.98_f64.powi(310))).abs() < 0.005);
    assert!(
        headline(&run).starts_with("It needs no pressure") && summary(&run).contains("only be the passage of time")
    );

    let slow =
        crate::support::run("experiment = [{ kind = 'hysteresis' }]", &[model("slow", |_, _| exact(0.02, 0.98))]);
    assert!(!verdicts(&slow.unwrap(), "There is a loop").contains(&Some(true)));
}

#[test]
fn what_every_persona_does_confirms_nothing_about_one() {
    let study = "experiment = [{ kind = 'coherence' }]";
    let run = run(study, &[model("deaf", |_, _| exact(0.2, 0.7)), model("eager", |_, _| exact(0.7, 0.2))]).unwrap();
    assert_eq!(verdicts(&run, "Hardened agents are immune"), [None, Some(false)]);
    assert_eq!(verdicts(&run, "Credulous agents adopt"), [Some(false), None]);
}

#[test]
fn a_threshold_just_off_the_scale_is_not_a_whole_peer_higher() {
    assert_eq!(verdicts(&judged("experiment = [{ kind = 'coherence' }]", 9.8, 0.3), "Less plausible claims"), [None]);
}

#[test]
fn clustering_is_judged_only_on_a_network_that_has_it() {
    let on = |graph: &str| {
        judged(&format!("[[experiment]]\nkind = 'clustering'\nreplicates = 10\ngraph = '{graph}'"), 2.5, 4.5)
    };
    assert_eq!(verdicts(&on("ws:n=100,degree=4,p=0"), "Rewiring removes"), [Some(true)]);
    let ring = on("ring:n=30");
    assert_eq!(verdicts(&ring, "Marginal cascades"), [None; 2]);
    assert!(headline(&ring).contains("no more clustering than chance"));
}

#[test]
fn no_finding_is_judged_outside_the_papers_conditions() {
    let count = |kind: &str, keys: &str, finding| {
        verdicts(&judged(&format!("[[experiment]]\nkind = '{kind}'\n{keys}"), 2.5, 4.5), finding).len()
    };
    let teas = "personas = ['You like tea.', 'You like coffee.']";
    assert_eq!([count("coherence", teas, "Hardened"), count("coherence", teas, "Less plausible")], [0, 1]);
    assert_eq!(count("coherence", "claims = ['It will rain.', 'It will rain frogs.']", ""), 0);
    assert_eq!(count("ignition", "replicates = 4", ""), 2);
    for keys in [
        "claims = ['a', 'b']",
        "persona = 'You like tea.'",
        "source = 'Your peers are cats.'",
        "prior = 'It is winter.'",
        "graph = 'ba:n=30,m=3'",
        "true_counts = true",
        "prompts.peers = 4",
    ] {
        assert_eq!(count("ignition", &format!("replicates = 4\n{keys}"), ""), 0, "{keys}");
    }
    assert_eq!(verdicts(&run("experiment = [{ kind = 'ignition', replicates = 4 }]", &[]).unwrap(), ""), []);
}

#[test]
fn at_the_floor_nothing_fails_and_log_odds_still_decide() {
    let logit = |prompt: &str, believers: f64| {
        let has = |words| f64::from(prompt.contains(words));
        0.2 * believers - 6.0 - has("60°C") + has("hardened")
    };
    let study =
        "experiment = [{ kind = 'coherence' }, { kind = 'ignition' }, { kind = 'hysteresis' }, { kind = 'tipping' }]";
    let run = run(&format!("{study}\nshared.replicates = 12"), &reader(logit)).unwrap();
    for finding in [
        "Adoption needs",
        "Less plausible",
        "Enough peers",
        "Credulous",
        "Ignition drops",
        "A consensus",
        "The population is",
    ] {
        assert_eq!(verdicts(&run, finding), [None], "{finding}");
    }
    for (finding, holds) in
        [("Less plausible", true), ("Unreliable", false), ("Hardened", false), ("Claim, source", true)]
    {
        assert_eq!(verdicts(&run, &format!("On log-odds: {finding}")), [Some(holds)], "{finding}");
    }
}
