use serde_json::Value;

use crate::support::{TWO, assert_near, find, number, planted, rows, run_on};

const ONE: &str =
    "agents.samples = 2\nagents.planted = [{ name = 'a', agent = { gamma = 0.4, eta = 0.1, noise = 3 } }]";

#[test]
fn a_roster_of_identical_members_gives_the_results_of_no_roster() {
    for (kind, nodes, keys, persona) in [
        ("coupling-regimes", 6, "replicates = 3", "personas = ['stubborn']"),
        ("coupling-town-halls", 6, "networks = ['ring:n=6,degree=2']", "persona = 'stubborn'"),
        ("coupling-blocks", 8, "replicates = 3", ""),
        ("diagnosis", 6, "", "persona = 'stubborn'"),
        ("battery", 6, "topics = ['flat-earth', 'remote-work']", "persona = 'stubborn'"),
        ("interior-facts", 6, "topics = ['air-oxygen']", "persona = 'stubborn'"),
        ("prior-prediction", 6, "", "persona = 'stubborn'"),
    ] {
        let plain = run_on(&[], kind, &format!("{ONE}\n{keys}\n{persona}"), &[]).unwrap();
        let cell = if persona.is_empty() { "" } else { "stubborn" };
        let roster = rows("persona,model,committed", nodes, |_| format!("{cell},a,no"));
        let mut listed = planted(kind, &format!("{ONE}\n{keys}"), &roster).unwrap();
        assert_eq!(listed["members"].as_array().unwrap().len() % nodes, 0);
        listed.as_object_mut().unwrap().retain(|key, _| !["classes", "members"].contains(&key.as_str()));
        assert_eq!(&listed, plain.json(), "{kind}");
    }
}

fn two_kinds(node: usize) -> String {
    if node.is_multiple_of(3) { format!("pliant,{}", 70 + node) } else { format!("firm,{}", 25 + node) }
}

#[test]
fn two_couplings_are_recovered_and_the_mixed_forecast_matches() {
    let keys = format!("{TWO}\npersonas = ['default']\nnetworks = ['ring:n=12,degree=4']\ngroup_by = 'model'");
    let json = planted("coupling-regimes", &keys, &rows("model,start", 12, two_kinds)).unwrap();
    for (model, gamma) in [("firm", 0.1), ("pliant", 0.6)] {
        assert_near(&find(&json["classes"], "model", &format!("planted {model}"))["value"], gamma, 0.01);
        let group = find(&json["groups"], "group", model);
        assert_near(&group["gamma"], gamma, 0.05);
        assert_near(&group["final"], number(&group["forecast"]), 1.0);
    }
    assert_near(&json["cells"][0]["gamma"], (0.6 + 2.0 * 0.1) / 3.0, 0.01);
    for member in json["members"].as_array().unwrap() {
        assert_near(&member["final"], number(&member["forecast"]), 2.0);
    }
}

#[test]
fn each_network_seats_members_by_name_and_the_committed_are_heard_but_never_move() {
    let agents = TWO.replace(", noise = 1", "");
    let keys = format!("{agents}\nroster = 'r.csv'\npersonas = ['default']\nnetworks = ['a.csv', 'b.csv']\nrounds = 2");
    let roster = "node,model,start,committed\nAna,pliant,20,yes\nBo,pliant,60,\nCy,firm,60,\n";
    let files =
        [("r.csv", roster), ("a.csv", "source,target\nAna,Bo\nAna,Cy\n"), ("b.csv", "source,target\nCy,Ana\nBo,Ana\n")];
    let json = run_on(&[], "coupling-regimes", &keys, &files).unwrap().json().clone();
    assert_eq!(json["members"].as_array().unwrap().len(), 6);
    for member in json["members"].as_array().unwrap() {
        let kept: f64 = [("Ana", 0.0), ("Bo", 0.4), ("Cy", 0.9)].iter().find(|it| member["node"] == it.0).unwrap().1;
        assert_near(&member["final"], 20.0 + 40.0 * kept * kept, 1e-9);
        assert_near(&member["forecast"], 20.0 + 40.0 * kept * kept, 1e-9);
    }
    assert_near(&json["cells"][1]["degroot_spread"], 40.0 * 0.81, 1e-9);
    assert_eq!(json["cells"][0]["forecast"], Value::Null);
}

#[test]
fn town_halls_and_blocks_forecast_a_mixed_society() {
    let agents = TWO.replace("noise = 1", "hostile_beyond = 100");
    let roster = "node,model,start,committed\nAna,firm,10,yes\nBo,pliant,90,\nCy,firm,70,\nDi,pliant,40,\n";
    let hall = &planted("coupling-town-halls", &agents, roster).unwrap()["networks"][0];
    assert_near(&hall["final_spread"], number(&hall["degroot_spread"]), 1e-6);
    let roster = rows("model", 8, |node| ["firm", "pliant"][node % 2].into());
    let arm = &planted("coupling-blocks", &agents, &roster).unwrap()["baseline"];
    assert_near(&arm["gap_retention"], number(&arm["forecast_retention"]), 1e-6);
}

#[test]
fn what_would_be_ignored_is_refused_by_name() {
    let column = |name: &str, nodes, cell: &str| rows(name, nodes, |_| cell.into());
    for (kind, keys, roster, expected) in [
        ("coupling-blocks", "", column("persona", 8, "default"), "the column `persona`"),
        ("coupling-blocks", "", column("start", 8, "10"), "the column `start`"),
        ("coupling-regimes", "personas = ['trusting']", column("persona", 6, "default"), "the key `personas`"),
        ("coupling-regimes", "", column("start", 6, "101"), "line 2: start is \"101\""),
        ("coupling-regimes", "", column("start", 6, "yes"), "line 2: start is \"yes\""),
        (
            "coupling-regimes",
            "networks = [{ graph = 'complete:n=2', starts = [5] }]",
            column("start", 2, "1"),
            "`starts`",
        ),
        ("diagnosis", "persona = 'stubborn'", column("persona", 6, "default"), "the key `persona`"),
        ("diagnosis", "members = 9", column("team", 4, "x"), "leave out `members`"),
        ("diagnosis", "group_by = 'tem'", column("team", 4, "x"), "no column \"tem\""),
        ("diagnosis", "", column("committed", 4, "yes"), "nobody moves"),
    ] {
        let message = planted(kind, keys, &roster).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn classical_dynamics_interpolate_between_committed_ends() {
    let roster = "node,start,committed,side\na,0,yes,left\nb,7,,left\nc,7,,right\nd,90,yes,right\n";
    let keys = "graph = 'g.csv'\nroster = 'r.csv'\nrule = 'degroot'\ngroup_by = 'side'";
    let run = run_on(&[], "dynamics", keys, &[("r.csv", roster), ("g.csv", "source,target\na,b\nb,c\nc,d\n")]).unwrap();
    for (node, limit) in [("a", 0.0), ("b", 30.0), ("c", 60.0), ("d", 90.0)] {
        assert_near(&run.json()["final"][node], limit, 1e-9);
    }
    assert_near(&find(&run.json()["groups"], "group", "right")["final"], 75.0, 1e-9);
}

/// Starts that never vary leave the regression's weight on a prior open.
#[test]
fn a_prior_is_cautioned_only_where_there_is_one() {
    let roster = "node,start,committed\nAna,20,yes\nBo,80,\nCy,60,\n";
    for (eta, cautions) in [(0.0, 0), (0.3, 1)] {
        let agent = format!("agents.planted = [{{ name = 'a', agent = {{ gamma = 0.02, eta = {eta}, noise = 1 }} }}]");
        let keys = format!("{agent}\nnetworks = []\npersonas = ['default']\nreplicates = 2\nrounds = 3\nmemory = 2");
        let json = planted("coupling-regimes", &keys, roster).unwrap();
        let found =
            Vec::from_iter(json["cautions"].as_array().unwrap().iter().filter(|it| it["kind"] == "strong_prior"));
        assert_eq!(found.len(), cautions);
        found.iter().for_each(|caution| assert_near(&caution["weight"], eta, 0.01));
    }
}

#[test]
fn a_template_with_no_roster_is_cautioned() {
    let run = run_on(&[], "diagnosis", &format!("{ONE}\npersona = 'You are {{{{ age }}}}.'"), &[]).unwrap();
    assert_eq!(find(&run.json()["cautions"], "kind", "unfilled_persona")["persona"], "You are {{ age }}.");
}
