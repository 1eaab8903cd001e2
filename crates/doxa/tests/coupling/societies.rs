//! Societies of noiseless planted agents against closed forms.

use std::fs;

use doxa::Study;
use opinion_dynamics::Planted;

use crate::support::{assert_near, column, estimate, finish, holds, own, planted, planted_study, summary};

const EXACT: f64 = 1e-6;

#[test]
fn spread_on_the_complete_graph_follows_both_closed_forms() {
    let settings = "networks = ['complete:n=6']\nreplicates = 3\nrounds = 30";
    let run = planted("coupling-regimes", &["{ gamma = 0.1, group_gamma = 0.15 }"], settings).unwrap();
    let (degroot, fj) = (80.0 * (1.0 - 0.15 * 1.2_f64).powi(30), 80.0 * 0.85 / (1.0 + 0.15 / 5.0));
    for (cell, spread, regime) in [(0, degroot, "consensus"), (1, fj, "pluralism")] {
        let cell = &run.json()["cells"][cell];
        assert_near(&cell["gamma"], 0.15, EXACT);
        assert_near(&cell["final_spread"], spread, EXACT);
        assert_near(&cell["degroot_spread"], degroot, EXACT);
        assert_near(&cell["fj_spread"], fj, EXACT);
        assert_near(&cell["prior_spread"], spread, EXACT);
        assert_eq!(cell["forecast"]["regime"], regime);
        assert!(cell["forecast"]["mismatch"].is_null());
    }
}

#[test]
fn the_anchoring_regression_tells_the_personas_apart_and_finds_a_prior() {
    let run = planted("coupling-regimes", &["{ gamma = 0.3, eta = 0.3, noise = 0.5 }"], "").unwrap();
    let anchoring = &run.json()["anchoring"];
    assert_eq!([&anchoring["default"]["anchoring"], &anchoring["stubborn"]["anchoring"]], ["current", "initial"]);
    assert_near(&anchoring["default"]["fit"]["prior_weight"], 0.3, 0.02);
    assert!(summary(&run).contains("of each new opinion comes from a prior"));
    assert!(summary(&run).contains("Both forecasts miss on “ring 2”"));
    for cell in run.json()["cells"].as_array().unwrap() {
        assert_near(&cell["prior_spread"], estimate(&cell["final_spread"]).estimate, 1.5);
    }
}

#[test]
fn the_gap_between_blocks_grows_by_the_papers_factor() {
    // Each member has 4 of its 7 ties to the other block.
    let settings = "graph = 'sbm:sizes=4+4,p_in=1,p_out=1'\nblock_starts = [[20], [80]]\nrounds = 2\nreplicates = 2";
    for (beta, regime) in [(-0.5, "consensus"), (0.0, "frozen"), (0.5, "polarising")] {
        let run = planted("coupling-blocks", &[&format!("{{ gamma = 0.2, beta = {beta} }}")], settings).unwrap();
        let (baseline, biased) = (&run.json()["baseline"], &run.json()["biased"]);
        let retention = (1.0 + 2.0 * 0.2 * beta * 4.0 / 7.0_f64).powi(2);
        assert_near(&baseline["gap_retention"], retention, EXACT);
        assert_near(&baseline["forecast_retention"], retention, EXACT);
        assert_eq!(baseline["forecast"]["regime"], regime);
        assert_near(&biased["gap_retention"], 1.0, EXACT);
    }
}

#[test]
fn the_paired_test_across_models_matches_one_done_by_hand() {
    let settings = "graph = 'sbm:sizes=3+3,p_in=1,p_out=1'\nblock_starts = [[20], [80]]\nrounds = 1\nreplicates = 2";
    let run = planted("coupling-blocks", &["{ gamma = 0.1 }", "{ gamma = 0.2 }", "{ gamma = 0.3 }"], settings).unwrap();
    // The differences are 1.2γ: their mean is 0.24 and their standard deviation 0.12.
    let test = &run.json()["paired_test"];
    assert_near(&test["difference"], 0.24, EXACT);
    assert_near(&test["t"], 2.0 * 3.0_f64.sqrt(), EXACT);
    assert_eq!(test["degrees_of_freedom"], 2.0);
}

#[test]
fn p_ft_orders_town_halls_where_pairwise_gamma_orders_them_backwards() {
    let panel = [(0.45, 0.0), (0.4, 0.02), (0.3, 0.05), (0.2, 0.4), (0.1, 0.6)];
    let agents = panel.map(|(gamma, text)| format!("{{ gamma = {gamma}, text_gamma = {text:?} }}"));
    let run = planted("coupling-town-halls", &agents.each_ref().map(String::as_str), "").unwrap();
    let json = run.json();
    for (model, (_, text)) in json["models"].as_array().unwrap().iter().zip(panel) {
        let (complete, expected) = (&model["networks"][0], if text > 0.1 { "converges" } else { "holds" });
        assert_near(&complete["final_spread"], 80.0 * (1.0 - 1.2_f64 * text).powi(4), EXACT);
        assert_eq!([&model["forecast"], &complete["observed"]], [expected; 2]);
    }
    for (pair, rho) in [("p_ft_and_spread", -1.0), ("gamma_and_spread", 1.0), ("gamma_and_p_ft", -1.0)] {
        let spearman = &json["panel"][pair]["spearman"];
        assert_near(&spearman["coefficient"], rho, EXACT);
        assert_near(&spearman["p_value"], 2.0 / 120.0, EXACT);
    }
    assert_eq!(json["separated_networks"].as_array().unwrap().len(), 5);
    assert_eq!(column(&run, "panel-leave-one-out.csv", "without").len(), 3 * 2 * 5);
}

#[test]
fn societies_that_stay_apart_by_chance_confirm_nothing() {
    let agent = Planted { gamma: 0.0, eta: 1.0, noise: 30.0, ..Planted::default() };
    let run = own("coupling-town-halls", [agent], "replicates = 10\nagents.samples = 2000");
    assert_eq!([&run.json()["forecast"], &run.json()["networks"][0]["observed"]], ["holds"; 2]);
    assert!(column(&run, "published.csv", "holds").iter().all(|cell| **cell == doxa::Cell::Missing));
    assert!(summary(&run).contains("vary by chance"));
}

#[test]
fn a_panel_ruled_by_chance_confirms_nothing_either() {
    let agents = [10.0, 15.0, 20.0, 25.0, 30.0].map(|noise| Planted {
        gamma: 3.0 / noise,
        eta: 0.7,
        noise,
        ..Planted::default()
    });
    for (kind, claim) in [("coupling-town-halls", "lower final spread"), ("coupling-regimes", "keeps more spread")] {
        let run = own(kind, agents, "replicates = 10");
        let holds = holds(&run, claim);
        assert!(!holds.is_empty() && holds.iter().all(Option::is_none), "{kind}: {holds:?}");
        assert!(summary(&run).contains("replies vary by chance"), "{kind}");
    }
}

#[test]
fn sampling_noise_is_no_effect_of_wording_and_a_tiny_recoil_is_no_backfire() {
    let agents = [0.2, 0.3, 0.4, 0.5].map(|gamma| Planted { gamma, noise: 20.0, ..Planted::default() });
    assert_eq!(holds(&own("coupling-factorial", agents, "personas = ['default']"), "wording"), [None; 4]);
    let run = planted("coupling", &["{ gamma = 0.3, beta = 0.01 }"], "").unwrap();
    assert!(summary(&run).contains("holds its ground"));
}

#[test]
fn a_network_gives_the_same_runs_whatever_is_run_beside_it() {
    let spread = |networks: &str, at: usize| {
        let settings = format!("networks = [{networks}]");
        let run = planted("coupling-town-halls", &["{ noise = 3.0 }"], &settings).unwrap();
        estimate(&run.json()["networks"][at]["final_spread"])
    };
    let alone = spread("'er:n=8,p=0.5'", 0);
    assert_eq!(alone, spread("'complete:n=4', 'er:n=8,p=0.5'", 1));
    assert!(alone.half_width() > 0.0, "replicates differ");
}

#[test]
fn a_network_from_a_file_keeps_its_names_and_is_divided_by_them() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("ties.csv"), "from;to\r\nAna;Bo\r\nBo;Cy\r\nCy;Zoë\r\n").unwrap();
    let run = |first_block: &str| {
        let settings = format!("graph = 'ties.csv'\nrounds = 1\nblock_starts = [[10], [90]]\n{first_block}");
        let path = folder.path().join("study.toml");
        fs::write(&path, planted_study("coupling-blocks", &["{ gamma = 0.5 }"], &settings)).unwrap();
        finish(Study::load(path).unwrap(), &[]).map_err(|error| error.to_string())
    };
    // Only Bo and Cy move, each by a quarter of the gap.
    let divided = run("first_block = ['Ana', 'Bo']").unwrap();
    assert_near(&divided.json()["baseline"]["gap_retention"], 0.75, EXACT);
    assert_eq!(column(&divided, "blocks-opinions.csv", "agent")[3].to_string(), "Zoë");
    assert!(run("").err().unwrap().contains("`first_block`"));
    assert!(run("first_block = ['Al']").err().unwrap().contains("no such node"));
}

#[test]
fn settings_that_cannot_be_run_name_their_cause() {
    for (kind, settings, cause) in [
        ("coupling-regimes", "replicates = 1", "at least 2 `replicates`"),
        ("coupling-regimes", "rounds = 0", "`rounds`"),
        ("coupling-regimes", "personas = []", "`personas` is empty"),
        ("coupling-regimes", "personas = ['default', 'default']", "two personas"),
        ("coupling-regimes", "networks = []", "`networks` is empty"),
        ("coupling-regimes", "networks = ['ring:n=6', 'ring:n=6']", "its own `name`"),
        ("coupling-regimes", "networks = ['ring:n=1000000']", "limit"),
        ("coupling-regimes", "replicates = 9000000000000000000", "limit"),
        ("coupling-regimes", "networks = [{ graph = 'ring:n=6', start = [1] }]", "starts"),
        ("coupling-town-halls", "networks = [{ graph = 'ring:n=6', starts = [] }]", "starting opinions"),
        ("coupling-town-halls", "networks = [{ graph = 'ring:n=6', starts = [10, 140] }]", "0 to 100"),
        ("coupling-town-halls", "networks = ['complete:n=1']", "2 members"),
        ("coupling-town-halls", "group = 20", "20 or more on each side"),
        ("coupling-blocks", "block_starts = [[50], [40, 60]]", "start level"),
        ("coupling-blocks", "biased = 'default'", "two personas"),
        ("coupling-town-halls", "topic = 'flat-earth'\ngroup = 3", "`group` counts arguments"),
        ("coupling", "observations = 'updates.csv'\ntopic = 'flat-earth'", "asks no agent"),
        ("coupling-regimes", "replicates = 30000", "over the limit"),
        ("battery", "design.replicates = 5000", "over the limit"),
        ("diagnosis", "members = 101\ndesign.replicates = 200", "statements a round"),
    ] {
        let message = planted(kind, &["{}"], settings).err().map(|error| error.to_string());
        assert!(message.as_ref().is_some_and(|message| message.contains(cause)), "{settings}: {message:?}");
    }
}

#[test]
fn the_limit_counts_every_agent() {
    let error = planted("coupling-factorial", &["{}"; 8], "agents.samples = 1000").err().unwrap();
    assert!(error.to_string().contains("from 8 model(s) or planted agents"), "{error}");
}
