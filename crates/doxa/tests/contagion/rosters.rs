//! Populations whose members differ, as a roster says.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use doxa::Run;
use llm_backend::LanguageModel;
use tempfile::TempDir;

use crate::support::*;

const KINDS: [&str; 5] = ["spread", "ignition", "clustering", "hysteresis", "tipping"];

/// A roster of numbered members, and the key that names it.
fn roster(nodes: usize, columns: &str, row: impl Fn(usize) -> String) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("people.csv"), (0..nodes).map(|node| format!("{node},{}\n", row(node))));
    std::fs::write(&path, format!("node,{columns}\n{}", String::from_iter(rows))).unwrap();
    (folder, format!("roster = '{}'", path.display()))
}

fn study(kind: &str, keys: &str) -> String {
    format!("[[experiment]]\nkind = '{kind}'\nclaim = 'It rains.'\n{keys}")
}

fn column(run: &Run, table: &str, heading: &str) -> Vec<String> {
    let table = run.tables().iter().find(|it| it.name.trim_end_matches(".csv") == table).unwrap();
    let at = table.columns.iter().position(|it| it == heading).unwrap();
    table.rows.iter().map(|row| row[at].to_string()).collect()
}

/// Two models that differ by wording and persona, and in how many peers they need.
fn pair() -> [Arc<dyn LanguageModel>; 2] {
    [("eager", 2.0), ("wary", 6.0)].map(|(name, needs)| {
        named_reader(name, move |prompt, believers| believers - needs - (prompt.len() % 5) as f64 / 4.0)
    })
}

#[test]
fn identical_members_give_exactly_the_results_of_no_roster() {
    let (_folder, key) = roster(30, "persona,model,start,committed,team", |node| format!("trusting,eager,,no,t{node}"));
    let model = &pair()[..1];
    for kind in KINDS {
        let alone = run(&study(kind, "replicates = 12\npersona = 'trusting'"), model).unwrap();
        assert_eq!(
            run(&study(kind, &format!("replicates = 12\n{key}")), model).unwrap().json(),
            alone.json(),
            "{kind}"
        );
    }
}

#[test]
fn each_planted_group_follows_its_own_threshold_as_the_exact_chain_says() {
    // Of 11 who all hear each other, two are zealots and one is a sceptic.
    let (_folder, key) = roster(11, "persona,start,committed,team", |node| match node {
        0 | 1 => "trusting,yes,yes,fixed".into(),
        2 => "trusting,no,yes,fixed".into(),
        3..7 => "trusting,,,low".into(),
        _ => "hardened,,,high".into(),
    });
    let keys = "graph = 'complete:n=11'\ngroup_by = 'team'\nsteps = 2\nreplicates = 4000\nplanted_kernel.slope = 1";
    let found = run(&study("ignition", &format!("{key}\n{keys}")), &[]).unwrap();

    let chance = |threshold: f64, believers: i32| 1.0 / (1.0 + (threshold - f64::from(believers)).exp());
    let binomial = |p: f64, k: i32| [1.0, 4.0, 6.0, 4.0, 1.0][k as usize] * p.powi(k) * (1.0 - p).powi(4 - k);
    for (at, name, threshold) in [(1, "low", 2.5), (2, "high", 3.5)] {
        let mut truth = 0.0;
        for (low, high) in (0..=4).flat_map(|low| (0..=4).map(move |high| (low, high))) {
            let share = f64::from(if at == 1 { low } else { high }) / 4.0;
            let end = share + (1.0 - share) * chance(threshold, 2 + low + high);
            truth += binomial(chance(2.5, 2), low) * binomial(chance(3.5, 2), high) * end;
        }
        let group = format!("/claims/0/outcome/blocks/{at}");
        assert_eq!(found.json().pointer(&format!("{group}/group")).unwrap(), name);
        let [mean, high] = ["estimate", "high"].map(|end| number(&found, &format!("{group}/mean_final/{end}")));
        assert!((mean - truth).abs() < 2.0 * (high - mean) && high - mean < 0.012, "{name}: {mean} against {truth}");
    }
    assert!((number(&found, "/claims/0/outcome/blocks/0/mean_final/estimate") - 2.0 / 3.0).abs() < 1e-9);
    assert_eq!(column(&found, "ignition", "group"), ["everyone", "fixed", "low", "high"]);
    assert_eq!(column(&found, "ignition-kernels", "persona")[10..12], ["trusting", "hardened"]);
}

#[test]
fn two_models_make_one_society_in_every_experiment_measured_or_live() {
    let (_folder, key) = roster(30, "model,age,start,committed,arm", |node| {
        let (model, arm) = [("wary", "control"), ("eager", "b")][node % 2];
        format!("{model},{},{},{arm}", 20 + node % 3, if node == 7 { "no,yes" } else { "," })
    });
    let keys = format!("{key}\npersona = 'You are {{{{ age }}}}.'\ngroup_by = 'arm'\nreplicates = 12");
    for kind in KINDS {
        let [measured, live] =
            ["", "live = true"].map(|it| run(&study(kind, &format!("{keys}\n{it}")), &pair()).unwrap());
        let (json, results) = (measured.json(), if kind == "clustering" { "tests" } else { "claims" });
        assert_eq!((&json["model"], json["classes"].as_array().unwrap().len()), (&"wary + eager".into(), 6));
        assert_eq!(json["classes"][0]["persona"]["text"], "You are 20.");
        assert_eq!(json[results], live.json()[results], "{kind}");
        assert!(json[results].to_string().contains("\"group\":\"arm control\""), "{kind}");
    }
    // Members keep their models on the shuffled network and on an unrelated one.
    for random in ["", "random_graph = 'er:n=30,degree=6'"] {
        let found = run(&study("spread", &format!("{keys}\n{random}\nsteps = 2")), &pair()).unwrap();
        let end = |at| number(&found, &format!("/claims/0/random/with_peers/outcome/blocks/{at}/mean_final/estimate"));
        assert!(end(1) > end(0) + 0.1, "{} against {}", end(1), end(0));
        assert_eq!(column(&found, "spread-nodes", "reached")[7], "0");
    }
}

#[test]
fn a_class_is_measured_once_and_the_committed_not_at_all() {
    static ASKED: AtomicUsize = AtomicUsize::new(0);
    let model = reader(|prompt, believers| {
        assert!(!prompt.contains("hardened"));
        ASKED.fetch_add(1, Ordering::Relaxed);
        believers - 3.0
    });
    let rows = ["trusting,,", "credulous,,", "hardened,no,yes"];
    let (_folder, key) = roster(30, "persona,start,committed", |node| rows[node % 3].into());
    run(&study("ignition", &format!("{key}\nreplicates = 2")), &model).unwrap();
    assert_eq!(ASKED.load(Ordering::Relaxed), 2 * 11 * 6 * 2);
}

#[test]
fn a_wording_that_one_model_fails_is_left_out_for_all_and_cautions_name_their_model() {
    let (_folder, key) = roster(30, "model", |node| ["a", "b"][node % 2].into());
    let wording =
        |name: &&str| format!("{{ name = '{name}', adopt = '<{name}> {SLOTS}', retain = '<{name}> {SLOTS}' }}");
    const SLOTS: &str = "{{ claim }} {{ peers }} {{ first }} {{ second }}";
    let found = |wordings: &[&str], fails: bool| {
        let models = [("a", fails), ("b", false)].map(|(name, fails)| {
            named_reader(name, move |prompt, believers| match ["<x>", "<y>", "<z>"].map(|it| prompt.contains(it)) {
                [true, ..] if fails => f64::NEG_INFINITY,
                [x, y, _] => believers - 2.0 - 6.0 * f64::from(x) - 3.0 * f64::from(y),
            })
        });
        let wordings = Vec::from_iter(wordings.iter().map(wording)).join(", ");
        run(&study("ignition", &format!("{key}\nreplicates = 12\nprompts.wordings = [{wordings}]")), &models).unwrap()
    };
    let failed = found(&["x", "y", "z"], true);
    assert_eq!(failed.json()["claims"], found(&["y", "z"], false).json()["claims"]);
    let cautions = failed.json()["cautions"].to_string();
    assert!(cautions.contains("no run uses them: x.") && cautions.contains("\"a: In the kernel"), "{cautions}");
}

#[test]
fn seeds_come_from_their_group_and_published_findings_are_not_judged() {
    let (_folder, key) = roster(30, "team,start,committed", |node| match node {
        0 => "sales,no,yes".into(),
        1..4 => "sales,,".into(),
        _ => "other,,".into(),
    });
    for group in ["'sales'", "{ team = 'sales' }"] {
        let found = run(&study("ignition", &format!("{key}\ngroup_by = 'team'\nsteps = 0\nseed_group = {group}")), &[]);
        assert_eq!(column(&found.unwrap(), "ignition", "final")[1..], ["0.750", "0"]);
    }
    let paper = "[[experiment]]\nkind = 'ignition'\nreplicates = 4\n";
    assert!(!verdicts(&judged(paper, 2.5, 4.5), "Ignition").is_empty());
    assert!(verdicts(&judged(&format!("{paper}{key}"), 2.5, 4.5), "").is_empty());
}

#[test]
fn conflicts_are_refused_by_name() {
    let (_folder, key) = roster(30, "persona,team,start,committed", |node| match node {
        0 => "trusting,sales,no,yes".into(),
        1 => "trusting,sales,,".into(),
        2..12 => "trusting,other,,".into(),
        _ => "trusting,other,yes,".into(),
    });
    let (_other, startless) = roster(30, "committed", |node| (node == 3).to_string());
    let (_third, full) = roster(30, "start", |node| (node == 3).to_string());
    for (kind, roster, keys, cause) in [
        ("spread", &key[..], "seed_nodes = [0]", "\"0\" is a committed sceptic, so `seed_nodes`"),
        ("spread", &key, "seed_nodes = [12]", "has a `start` of its own"),
        ("spread", &key, "seed_nodes = [1]\nseed_group.team = 'sales'", "`seed_nodes` or `seed_group`"),
        ("spread", &key, "seed_group.team = 'sales'", "needs 3 of all 30 members as seeds, but only 1"),
        ("spread", &key, "seed_group.team = 'sails'", "such as sales, other"),
        ("spread", &key, "seed_group = 'sales'", "give one in `group_by`"),
        ("spread", &key, "group_by = 'floor'", "no column \"floor\""),
        ("spread", &key, "persona = 'hardened'", "leave out the study's `persona`"),
        ("spread", &key, "block_personas = ['hardened']", "or `roster`"),
        ("spread", "", "group_by = 'team'", "give one in `roster`"),
        ("tipping", "", "seed_group = 'sales'", "give one in `roster`"),
        ("hysteresis", &key, "", "`zealot_peak` needs 15"),
        ("ignition", &startless, "", "a committed member needs a `start`"),
        ("ignition", &full, "seed_fraction = 0.1", "`start` is empty"),
        ("clustering", &full, "", "`seed_fractions` needs 3"),
        ("tipping", &full, "", "`start` is empty"),
    ] {
        let refusal = run(&study(kind, &format!("{roster}\n{keys}")), &[]).err().map(|it| it.to_string());
        assert!(refusal.as_ref().is_some_and(|it| it.contains(cause)), "{kind} {keys}: {refusal:?}");
    }
}
