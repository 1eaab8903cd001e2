use std::sync::Arc;

use async_trait::async_trait;
use doxa::validity::{Battery, InteriorFacts, ModelDiagnosis, PriorPrediction, Priors};
use doxa::{Experiment, Run, Section, Study, Subject};
use llm_backend::{
    ChatModel, ChatQuery, ChoiceQuery, Error, Identity, LogitModel, Model, Probability, Reply, Sink, Usage,
};
use serde_json::Value;

use crate::assert_near;

/// A model that writes the same reply to everything.
struct Parrot(Identity, &'static str);

impl Model for Parrot {
    fn identity(&self) -> &Identity {
        &self.0
    }
}

#[async_trait]
impl LogitModel for Parrot {
    async fn score_into(&self, _: &[ChoiceQuery], _: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        Err(Error::Unsupported { model: "parrot".into(), readout: "choices" })
    }
}

#[async_trait]
impl ChatModel for Parrot {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error> {
        let reply = |at| (at, Ok(Reply { text: self.1.into(), cut_off: false, usage: Usage::default() }));
        sink((0..queries.len()).map(reply).collect())
    }
}

fn parrot(reply: &'static str) -> [Subject; 1] {
    [Subject::from_model(Arc::new(Parrot(Identity::named("parrot"), reply)))]
}

/// With no subjects, it studies the planted agents.
fn run(experiment: impl Experiment, subjects: &[Subject]) -> doxa::Result<Run> {
    pollster::block_on(Study::of(experiment).planted(subjects.is_empty()).run_with(subjects))
}

fn section(run: &Run) -> &Section {
    run.report().sections().next().unwrap()
}

/// The results of each planted agent, by its name.
fn planted(experiment: impl Experiment) -> impl Fn(&str) -> Value {
    let json = run(experiment, &[]).unwrap().json().clone();
    move |name| {
        json["models"].as_array().unwrap().iter().find(|one| one["model"] == format!("planted {name}")).unwrap().clone()
    }
}

#[test]
fn the_planted_panel_shows_every_verdict_and_recovers_eta() {
    let (diagnosis, battery) = (planted(ModelDiagnosis::default()), planted(Battery::default()));
    let truths = [
        ("averager", "REAL", 0.0),
        ("anchored", "REAL", 0.0),
        ("inert", "INERT", 0.0),
        ("drifter", "MIXED", 0.08),
        ("prior-led", "ARTIFACT", 0.5),
    ];
    for (name, verdict, eta) in truths {
        for result in battery(name)["issues"].as_array().unwrap().iter().chain([&diagnosis(name)]) {
            assert_eq!(result["verdict"], verdict, "{name}");
            assert_near(&result["eta"], eta, 0.01 + 0.1 * eta);
        }
    }
    assert_eq!(diagnosis("erratic")["verdict"], "INCONCLUSIVE");
    assert_eq!(["averager", "anchored"].map(|name| diagnosis(name)["best_forecast"].clone()), ["degroot", "fj"]);
    for name in ["averager", "anchored", "drifter", "prior-led"] {
        // Only the noise of the replies is left, which has a standard deviation of 1 in each round.
        assert_near(&diagnosis(name)["forecast_error"]["prior"], 1.2, 0.4);
    }
    assert_eq!(["drifter", "prior-led"].map(|name| diagnosis(name)["best_forecast"].clone()), ["prior"; 2]);
}

#[test]
fn a_planted_prior_is_elicited_predicts_the_bias_and_attracts_from_both_sides() {
    let (priors, facts) = (planted(Priors::default())("prior-led"), planted(InteriorFacts::default()));
    assert_near(&priors["priors"][0]["alone"], 30.0, 0.5);
    for (at, truth) in [71.0, 60.0, 21.0].into_iter().enumerate() {
        assert_near(&priors["priors"][6 + at]["neutral"], truth, 0.5);
        assert_near(&facts("prior-led")["facts"][at]["attractor"], truth, 1.0);
        assert_eq!(["prior-led", "averager"].map(|name| facts(name)["facts"][at]["attracts"].clone()), [true, false]);
    }
    let prediction = planted(PriorPrediction::default())("prior-led");
    assert_near(&prediction["alone"]["predicted_bias"], (1.0 - 0.5_f64.powi(4)) * (30.0 - 50.0), 1.0);
    assert_eq!(prediction["holds"], true);
}

#[test]
fn a_model_with_one_answer_is_an_artifact() {
    let run = run(ModelDiagnosis::audit(), &parrot("55")).unwrap();
    assert_eq!(
        section(&run).headlines[0].text,
        "ARTIFACT after 4 rounds: a society's mean opinion is drawn toward 55 [55, 55] wherever it starts."
    );
    let json = run.json();
    assert_near(&json["kappa"], 1.0, 1e-12);
    assert_eq!((&json["runs"], &json["forecast_error"]["fj"]), (&15.into(), &json["forecast_error"]["unchanged"]));
}

#[test]
fn noisy_societies_are_said_to_reach_no_consensus() {
    let agent = "agents.planted = [{ name = 'a', agent = { gamma = 0.1, eta = 0.9, prior = 60, noise = 25 } }]";
    let section = section(&run(toml::from_str::<ModelDiagnosis>(agent).unwrap(), &[]).unwrap()).clone();
    assert!(section.headlines[0].text.contains("There is no consensus: the spread among members grows from 30"));
    assert!(section.findings.iter().any(|one| one.caution && one.text.starts_with("The replies are noisy")));
    // Noise leaves nothing for γ to forecast, though the prior still says where the middle is.
    assert!(section.findings.iter().all(|one| !one.text.replace("prior” does best", "").contains("does best")));
    assert!(section.measures.iter().any(|one| one.name.ends_with('η') && one.value.starts_with("at least")));

    let agent = "agents.planted = [{ name = 'a', agent = { noise = 12 } }]";
    let section = self::section(&run(toml::from_str::<Battery>(agent).unwrap(), &[]).unwrap()).clone();
    assert!(section.headlines[0].text.ends_with("with 6 undecided."), "{}", section.headlines[0].text);
}

#[test]
fn a_model_that_does_not_answer_gets_no_verdict_and_stops_nothing() {
    let mute = parrot("I cannot say");
    let diagnosis = run(ModelDiagnosis::audit(), &mute).unwrap();
    assert!(section(&diagnosis).headlines[0].text.contains("not answering"));
    assert_eq!((&diagnosis.json()["verdict"], &diagnosis.json()["dropped"]), (&Value::Null, &15.into()));
    assert!(diagnosis.tables().iter().any(|table| table.name == "diagnosis-failures.csv" && table.rows.len() == 15));

    let mut priors = Priors::default();
    priors.agents.samples = 1;
    let others = [
        run(Battery::default(), &mute),
        run(InteriorFacts::default(), &mute),
        run(PriorPrediction::default(), &mute),
        run(priors, &mute),
    ];
    for section in others.map(Result::unwrap).iter().map(section) {
        assert!(section.findings.iter().any(|finding| finding.text.contains("not answering")), "{}", section.title);
        assert!(
            !section.comparisons.is_empty() && section.comparisons.iter().all(|comparison| comparison.holds.is_none())
        );
    }
}

#[test]
fn settings_that_cannot_be_run_are_refused() {
    let base = Battery::default;
    let twice = vec![base().topics[0].clone(); 2];
    let refusals = [
        (Battery { members: 1, ..base() }, "`members` must be from 2"),
        (Battery { topics: Vec::new(), ..base() }, "`topics` is empty"),
        (Battery { topics: twice, ..base() }, "two topics are called"),
    ];
    for (battery, expected) in refusals {
        assert!(run(battery, &parrot("55")).err().unwrap().to_string().contains(expected), "{expected}");
    }
}

#[test]
fn changing_one_key_of_a_design_keeps_the_experiments_other_defaults() {
    let (mut facts, mut battery) = (InteriorFacts::default(), Battery::default());
    (facts.design.replicates, battery.design.rounds) = (5, 2);
    assert_eq!(toml::from_str("design.replicates = 5"), Ok(facts));
    assert_eq!(toml::from_str("design.rounds = 2"), Ok(battery));
}

#[test]
fn a_verdict_names_its_rounds_and_a_later_takeover() {
    let headline = |eta: f64, rounds: usize| {
        let agent =
            format!("agents.planted = [{{ name = 'a', agent = {{ gamma = 0.4, eta = {eta:?}, noise = 0.1 }} }}]");
        let settings: ModelDiagnosis = toml::from_str(&format!("design.rounds = {rounds}\n{agent}")).unwrap();
        section(&run(settings, &[]).unwrap()).headlines[0].text.clone()
    };
    let early = headline(0.015, 4);
    assert!(early.starts_with("REAL after 4 rounds") && early.contains("from about round 4"), "{early}");
    assert!(headline(0.015, 60).starts_with("ARTIFACT after 60 rounds") && !headline(0.0, 4).contains("about round"));
    let at_end = run(ModelDiagnosis::audit(), &parrot("100")).unwrap();
    assert!(section(&at_end).headlines[0].text.contains("at or past the end of the scale"));
}
