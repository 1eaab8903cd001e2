use std::fs;

use llm_backend::Probability;

use crate::support::{exact, headline, model, number, run, summary};

#[test]
fn a_claim_spreads_from_a_named_agent_by_true_counts() {
    let folder = tempfile::tempdir().unwrap();
    let office = folder.path().join("office.csv");
    fs::write(&office, "from,to\nAna,Bo\nBo,Cy\nCy,Di\nDi,Ed\nFay,Gus\nHal\n").unwrap();
    let study = format!(
        "[[experiment]]\nkind = 'spread'\nclaim = '=1+1'\ngraph = '{}'\n\
         seed_nodes = 'Ana'\nsteps = 3\ntrue_counts = true",
        office.display()
    );
    // Exactly one believer convinces it, which a count out of ten would never show at these degrees.
    let run =
        run(&study, &[model("counter", |believers, _| exact(f64::from(believers == 1), f64::from(believers != 1)))]);
    let run = run.unwrap();
    assert_eq!(run.json()["final_fraction"], serde_json::json!(vec![0.5; 100]));
    assert_eq!((number(&run, "/graph/nodes"), number(&run, "/graph/edges")), (8.0, 5.0));
    assert_eq!(number(&run, "/claims/0/given/final_gain/estimate"), 3.0 / 8.0);
    assert_eq!(number(&run, "/claims/0/given/mean_gain/estimate"), 1.5 / 8.0);
    let nodes = run.tables().iter().find(|table| table.name == "spread-nodes.csv").unwrap();
    let reached = |column: usize| -> Vec<String> {
        nodes.rows.iter().filter(|row| row[column] == doxa::Cell::Number(1.0)).map(|row| row[2].to_string()).collect()
    };
    assert_eq!(reached(4), ["Ana", "Bo", "Cy", "Di"]);
    assert_eq!(reached(7), ["Ana"]);
}

#[test]
fn live_runs_and_saved_kernels_give_the_results_of_a_measured_kernel() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kernel.csv");
    belief_kernel::Planted::new(2.5, -3.0, 3.0).unwrap().kernel().unwrap().save(&path).unwrap();
    for (kind, pointer) in [
        ("spread", "/claims/0/random"),
        ("ignition", "/claims/0/outcome"),
        ("clustering", "/tests/0/comparison"),
        ("hysteresis", "/claims/0/loops"),
        ("tipping", "/claims/0/simulated"),
    ] {
        let result = |keys: &str| {
            let study = format!("[[experiment]]\nkind = '{kind}'\nreplicates = 10\n{keys}");
            run(&study, &[]).unwrap().json().pointer(pointer).unwrap().clone()
        };
        let measured = result("claim = 'x'");
        assert_eq!(result("claim = 'x'\nlive = true"), measured, "{kind}");
        assert_eq!(result(&format!("kernel_files = ['{}']", path.display())), measured, "{kind}");
    }
}

#[test]
fn blocks_have_their_own_personas_and_results() {
    let study = "
        experiment = [{ kind = 'spread' }, { kind = 'ignition' }, { kind = 'hysteresis' }]
        [shared]
        claim = 'x'
        graph = 'sbm:sizes=10+20,p_in=1,p_out=0'
        block_personas = ['credulous', 'hardened']
        seed_fraction = 0
        planted_kernel = { threshold = -0.5, slope = 100 }";
    let run = run(study, &[]).unwrap();
    let finals =
        [0, 1].map(|block| number(&run, &format!("/ignition/claims/0/outcome/blocks/{block}/mean_final/estimate")));
    assert_eq!(finals, [1.0, 0.0]);
    assert_eq!(number(&run, "/hysteresis/claims/0/loops/blocks/0/area/estimate"), 0.0);
    assert!(number(&run, "/hysteresis/claims/0/loops/blocks/1/area/low") > 0.0);
    assert!(
        (number(&run, "/spread/claims/0/random/without_peers/outcome/mean_final/estimate") - 1.0 / 3.0).abs() < 1e-9
    );
}

#[test]
fn a_bound_on_adopting_alone_leaves_the_outcome_open() {
    let hidden = model("hidden", |_, _| [Probability::AtMost { logprob: 0.2_f64.ln() }, exact(0.2, 0.8)[1]]);
    let run = run("experiment = [{ kind = 'spread' }]", &[hidden]).unwrap();
    let [low, high] =
        ["low", "high"].map(|end| number(&run, &format!("/claims/0/given/with_peers/outcome/mean_final/{end}")));
    assert!((low - 0.1).abs() < 1e-9 && high > 0.85, "from {low} to {high}");
    assert!(summary(&run).contains("its own intervals cover both") && !summary(&run).contains("spontaneous"));
}

#[test]
fn mistakes_are_named_before_a_model_is_asked() {
    let untouched = [model("untouched", |_, _| panic!("the model was asked"))];
    for (kind, keys, cause) in [
        ("spread", "claim = 'a'\nclaims = ['b']", "not both"),
        ("spread", "seed_nodes = ['Zed']", "\"Zed\" is not in the network"),
        ("spread", "seed_nodes = [3, 3]", "\"3\" is named twice"),
        ("spread", "random_graph = 'er:n=31,p=0.2'", "needs 30 agents"),
        ("spread", "seed_fracton = 0.2", "seed_fraction"),
        ("ignition", "replicates = 1", "at least 2"),
        ("ignition", "cutoff = nan", "`cutoff` must be from 0 to 1"),
        ("ignition", "seed_fraction = 1.5", "seed fraction must be from 0 to 1"),
        ("ignition", "block_personas = ['trusting', 'hardened']", "has 0 blocks"),
        ("ignition", "family = 'bostn'", "did you mean \"boston\""),
        ("clustering", "seed_fractions = []", "at least one entry"),
        ("clustering", "seed_fractions = [0.001]", "some but not all"),
        ("hysteresis", "zealot_placement = 'first-block'", "has no blocks"),
        ("hysteresis", "zealot_peak = 1", "between 0 and 1"),
        ("tipping", "graph = 'er:n=5,p=0'", "needs a network with edges"),
        ("tipping", "kernel_files = ['k.csv']\nlive = true", "already measured"),
        ("tipping", "kernel_files = ['k.csv']\nreadout = 'first-token'", "or `readout`"),
        ("tipping", "kernel_files = ['k.csv']\nprompts.peers = 4", "or `prompts`"),
        ("spread", "claim = 'a'\nfamily = 'commute'", "`family` or your own claims"),
        ("spread", "true_counts = true\nrounding = 'half-up'", "or `rounding`"),
        ("spread", "block_personas = ['trusting']\npersona = 'hardened'", "or `persona`"),
        ("spread", "calibration.claim = 'x'", "needs `persona = \"calibrated\"`"),
        ("spread", "persona = 'calibrated'\ncalibration.sources = []", "one source"),
        ("ignition", "replicates = 500000", "3500000 rows"),
        ("spread", "steps = 800000\nreplicates = 2", "the limit is 3000000"),
        ("hysteresis", "replicates = 350000", "the limit is 3000000"),
        ("clustering", "graph = 'ws:n=2e7,degree=6,p=0'", "differs between runs"),
        ("coherence", "prompts.peers = 10000", "the limit is 500000"),
        ("kernel", "persona = 'sceptical'", "did you mean \"skeptical\""),
        ("kernel", "persona = 'calibrate'", "did you mean \"calibrated\""),
        ("kernel", "source = 'expret'", "did you mean \"expert\""),
        ("kernel", "temperature = -1", "zero or more"),
        ("coherence", "personas = ['trusting', 'hardend']", "did you mean \"hardened\""),
    ] {
        let refusal =
            run(&format!("[[experiment]]\nkind = '{kind}'\n{keys}"), &untouched).err().map(|it| it.to_string());
        assert!(refusal.as_ref().is_some_and(|refusal| refusal.contains(cause)), "{keys}: {refusal:?}");
    }
}

#[test]
fn named_seeds_do_not_become_the_hubs_of_the_random_networks() {
    let on_random = |seeds: &str| {
        let study = format!("[[experiment]]\nkind = 'spread'\nrandom_graph = 'ba:n=30,m=3'\n{seeds}");
        run(&study, &[]).unwrap().json().pointer("/claims/0/random").unwrap().clone()
    };
    assert_eq!(on_random("seed_nodes = [0, 1, 2]"), on_random("seed_fraction = 0.1"));
}

#[test]
fn a_trace_of_influence_is_not_called_contagion() {
    let faint = model("faint", |believers, _| exact(0.02 + 0.0005 * believers as f64, 0.98));
    let run = run("experiment = [{ kind = 'spread' }]", &[faint]).unwrap();
    assert!(number(&run, "/claims/0/given/final_gain/low") > 0.0);
    assert!(headline(&run).starts_with("Peers make no practical difference"));
}

#[test]
fn names_that_differ_only_in_case_are_pointed_out() {
    let folder = tempfile::tempdir().unwrap();
    let office = folder.path().join("office.csv");
    fs::write(&office, "from,to\nAna,Bo\nBo,Cy\nCy,ana\n").unwrap();
    let run = run(&format!("[[experiment]]\nkind = 'spread'\ngraph = '{}'", office.display()), &[]).unwrap();
    assert!(summary(&run).contains("“Ana” and “ana” were read as two nodes"));
}

#[test]
fn only_the_edges_differ_on_the_random_networks() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hubs.csv");
    let spokes = (0..40).map(|leaf| format!("hub{},leaf{leaf}\n", leaf % 2)).collect::<String>();
    let others = (0..20).map(|pair| format!("a{pair},b{pair}\n")).collect::<String>();
    fs::write(&path, format!("from,to\n{spokes}{others}")).unwrap();
    let finals = |keys: &str| {
        let study = format!("[[experiment]]\nkind = 'spread'\ngraph = '{}'\nsteps = 1\n{keys}", path.display());
        let run = run(&format!("{study}\nseed_nodes = ['hub0', 'hub1']"), &[]).unwrap();
        let share = |on| number(&run, &format!("/claims/0/{on}/with_peers/outcome/mean_final/estimate"));
        ([share("given"), share("random")], summary(&run).contains("named seeds are ordinary agents"))
    };
    // The hubs convert their 40 neighbours on any network with these degrees, or 38 if they are joined.
    let ([given, random], is_cautioned) = finals("");
    assert!((given - 42.0 / 82.0).abs() < 0.005 && (given - random).abs() < 0.03 && !is_cautioned, "{random}");
    let ([_, random], is_cautioned) = finals("keep_degrees = false");
    assert!(random < 0.1 && is_cautioned, "{random}");
}

#[test]
fn the_shape_of_the_json_does_not_depend_on_which_model_fails() {
    let keys = |value: &serde_json::Value| value.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let models = [model("absent", |_, _| exact(0.0, 0.0)), model("flat", |_, _| exact(0.6, 0.3))];
    for kind in ["kernel", "spread", "ignition", "clustering", "hysteresis", "tipping"] {
        let size = if kind == "kernel" { "" } else { "replicates = 2" };
        let run = run(&format!("[[experiment]]\nkind = '{kind}'\nclaim = 'x'\n{size}"), &models).unwrap();
        assert_eq!(keys(&run.json()["models"][0]), keys(&run.json()["models"][1]), "{kind}");
    }
}

#[test]
fn the_cautions_of_a_saved_kernel_travel_with_it() {
    let (folder, silent) = (tempfile::tempdir().unwrap(), [model("silent", |_, _| exact(0.03, 0.01))]);
    let measured = run("experiment = [{ kind = 'kernel' }]", &silent).unwrap();
    let path = measured.save(&doxa::Destination::Inside(folder.path().into()), None).unwrap().join("kernel.json");
    for keys in
        ["kind = 'spread'\nkernel_files = ['@']", "kind = 'cascade'\ngraph = 'ring:n=9'\nsteps = 9\nkernel = '@'"]
    {
        let run = run(&format!("[[experiment]]\n{}", keys.replace('@', path.to_str().unwrap())), &[]).unwrap();
        let cautions = run.json()["cautions"].to_string();
        assert!(cautions.contains("\"flat\"") && cautions.contains("\"not_answering\""), "{cautions}");
        assert!(headline(&run).contains("not answering"));
    }
}
