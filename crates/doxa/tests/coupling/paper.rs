use std::collections::BTreeSet;
use std::path::Path;

use doxa::coupling::{Blocks, CouplingGain, Factorial, Regimes, TownHalls};
use doxa::validity::{Battery, InteriorFacts, ModelDiagnosis, PriorPrediction, Priors};
use doxa::{Study, Subject};
use opinion_dynamics::Planted;
use serde_json::Value;

use crate::support::{assert_near, column, finish, holds, own};

fn study_file() -> Study {
    Study::load(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/coupling_gain.toml")).unwrap()
}

/// Every text that stands under `key`, at any depth.
fn gather<'a>(value: &'a Value, key: &str, found: &mut BTreeSet<&'a str>) {
    found.extend(value[key].as_str());
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|all| all.values()));
    inner.for_each(|value| gather(value, key, found));
}

#[test]
fn the_study_file_states_the_defaults_that_the_example_runs() {
    let defaults = Study::new("", "When is emergent consensus real?")
        .with(CouplingGain::default())
        .with(Factorial::default())
        .with(Regimes::default())
        .with(Blocks::default())
        .with(TownHalls::default())
        .with(ModelDiagnosis::default())
        .with(Priors::default())
        .with(Battery::default())
        .with(InteriorFacts::default())
        .with(PriorPrediction::default());
    assert_eq!(study_file().to_toml().unwrap(), defaults.to_toml().unwrap());
}

#[test]
fn planted_agents_are_recovered_and_show_every_regime_and_verdict() {
    let run = finish(study_file().planted(true), &[]).unwrap();
    for (name, gamma, beta, eta) in
        [("averager", 0.43, -1.0, 0.0), ("prior-led", 0.25, -1.0, 0.5), ("backfiring", 0.3, 0.5, 0.0)]
    {
        let models = run.json()["coupling"]["models"].as_array().unwrap();
        let found = models.iter().find(|model| model["model"] == format!("planted {name}")).unwrap();
        assert_near(&found["gamma"], gamma, 0.01);
        assert_near(&found["beta"], beta, 0.05);
        assert_near(&found["eta"], eta, 0.01);
    }
    let all = |key| {
        let mut found = BTreeSet::new();
        gather(run.json(), key, &mut found);
        Vec::from_iter(found)
    };
    assert_eq!(all("regime"), ["consensus", "frozen", "oscillating", "pluralism", "polarising"]);
    assert_eq!(all("verdict"), ["ARTIFACT", "INCONCLUSIVE", "INERT", "MIXED", "REAL"]);
    assert_eq!(holds(&run, ""), []);
}

#[test]
fn an_agent_of_ones_own_enters_every_experiment_and_is_set_beside_the_paper() {
    let agent = Planted { gamma: 0.3, noise: 0.5, ..Planted::default() }.agent().unwrap();
    let run = finish(study_file(), &[Subject::from_agent(agent)]).unwrap();
    let found = &run.outcome::<CouplingGain>("coupling").unwrap().subjects[0];
    assert!((found.gamma.slope.value.unwrap().estimate - 0.3).abs() < 0.01);
    assert_eq!(holds(&run, "Societies average"), [Some(true); 4]);
    assert_eq!(holds(&run, "overrides the group"), [Some(false); 2]);

    let for_panels = column(&run, "published.csv", "needs_several_models");
    assert_eq!(for_panels.iter().filter(|cell| cell.to_string() == "yes").count(), 6);
    let open = holds(&run, "").iter().filter(|holds| holds.is_none()).count() - 6;
    let tally = run.report().to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(tally.contains(&format!("Cannot tell: {open}.")) && !tally.contains("Across them"), "{tally}");
    let compared: BTreeSet<_> = column(&run, "published.csv", "experiment").iter().map(ToString::to_string).collect();
    for experiment in ["coupling-factorial", "coupling-regimes", "coupling-blocks", "coupling-town-halls", "battery"] {
        assert!(compared.contains(experiment), "{experiment} is not set beside the paper");
    }
}

#[test]
fn no_finding_is_judged_outside_the_papers_conditions() {
    for (kind, settings) in [
        ("coupling-factorial", "personas = ['You like tea.']"),
        ("coupling-factorial", "topic = { name = 'remote-work', claim = 'Tea is best.' }"),
        ("coupling-regimes", "networks = ['ring:n=40', 'complete:n=40']"),
        ("coupling-regimes", "topic = 'flat-earth'"),
        ("coupling-blocks", "baseline = 'You like tea.'\nbiased = 'You like coffee.'"),
        ("coupling-town-halls", "networks = ['er:n=8,p=0.5']"),
        ("priors", "topics = [{ name = 'flat-earth', claim = 'Tea is best.' }]"),
        ("battery", "persona = 'stubborn'"),
        ("interior-facts", "members = 2"),
        ("prior-prediction", "design.channel = 'text'"),
    ] {
        assert_ne!(holds(&own(kind, [Planted::default()], ""), ""), [], "{kind}");
        assert_eq!(holds(&own(kind, [Planted::default()], settings), ""), [], "{kind}: {settings}");
    }
}
