//! Societies of a language model that replies by a rule.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use doxa::{Cell, Run, Study, Subject};
use llm_backend::{
    ChatModel, ChatQuery, ChoiceQuery, Error, Identity, LogitModel, Model, Probability, Reply, Sink, Usage,
};

use serde_json::Value;
use study_stats::Seed;

use crate::support::{assert_near, column, finish, holds, summary};

type Script = dyn Fn(&str, Seed) -> String + Send + Sync;

struct Scripted {
    identity: Identity,
    rule: Box<Script>,
    /// The last message of every query, batch by batch.
    batches: Mutex<Vec<Vec<String>>>,
}

impl Model for Scripted {
    fn identity(&self) -> &Identity {
        &self.identity
    }
}

#[async_trait]
impl LogitModel for Scripted {
    async fn score_into(&self, _: &[ChoiceQuery], _: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        Err(Error::Unsupported { model: self.identity.name.clone(), readout: "choices" })
    }
}

#[async_trait]
impl ChatModel for Scripted {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, Reply>) -> Result<(), Error> {
        let asked: Vec<_> = queries.iter().map(|query| query.messages.last().unwrap().content.clone()).collect();
        let reply = |(prompt, query): (&String, &ChatQuery)| {
            Ok(Reply { text: (self.rule)(prompt, Seed::new(query.seed)), cut_off: false, usage: Usage::default() })
        };
        let replies = asked.iter().zip(queries).map(reply).enumerate().collect();
        self.batches.lock().unwrap().push(asked);
        sink(replies)
    }
}

fn run(kind: &str, settings: &str, rule: fn(&str) -> String) -> (Run, Vec<Vec<String>>) {
    run_seeded(kind, &format!("agents.samples = 1\n{settings}"), move |prompt, _| rule(prompt))
}

pub fn run_seeded(
    kind: &str,
    settings: &str,
    rule: impl Fn(&str, Seed) -> String + Send + Sync + 'static,
) -> (Run, Vec<Vec<String>>) {
    let (identity, rule) = (Identity::named("scripted"), Box::new(rule));
    let model = Arc::new(Scripted { identity, rule, batches: Mutex::default() });
    let study = Study::parse(&format!("[[experiment]]\nkind = '{kind}'\n{settings}")).unwrap();
    let run = finish(study, &[Subject::from_model(model.clone())]).unwrap();
    (run, model.batches.lock().unwrap().clone())
}

/// In a town hall its own opinion is the last number that it is shown. It speaks in text that must stay text.
fn keeps_its_view(prompt: &str) -> String {
    if prompt.contains("sentence") {
        return "=1+1 is <b>my</b> view.".into();
    }
    prompt.replace("=1+1", "").rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap().into()
}

#[test]
fn town_halls_advance_in_lock_step_and_pass_only_words() {
    let settings = "networks = ['ring:n=4', 'complete:n=3']\nreplicates = 2\nrounds = 2\n\
                    topic = { name = 'tea', claim = 'Tea is best.' }";
    let (run, batches) = run("coupling-town-halls", settings, keeps_its_view);
    // After the probe of γ: the opening statements, and then an opinion and a speech in each round.
    assert_eq!(batches.iter().map(Vec::len).collect::<Vec<_>>(), [30, 14, 14, 14, 14, 14]);
    assert!(batches[2].iter().all(|prompt| prompt.contains("Tea is best.") && prompt.matches("\n- =1+1").count() == 2));
    assert_near(&run.json()["networks"][0]["final_spread"], 80.0, 0.0);
    assert_eq!(column(&run, "town-halls-opinions.csv", "speech")[0].to_string(), "=1+1 is <b>my</b> view.");
    assert!(summary(&run).contains("There is no forecast, because the topic has no `arguments`"));
}

#[test]
fn a_run_with_a_failed_turn_is_dropped_whole_counted_and_reported() {
    let settings = "personas = ['default']\nreplicates = 3\n\
                    networks = ['complete:n=3', { name = 'odd', graph = 'complete:n=3', starts = [13, 50, 90] }]";
    let (run, _) =
        run("coupling-regimes", settings, |prompt| if prompt.contains("13") { "No idea" } else { "60" }.into());
    let [sound, odd] = [0, 1].map(|cell| &run.json()["cells"][cell]);
    assert_eq!([&sound["runs"], &sound["dropped"], &odd["runs"], &odd["dropped"]], [3, 0, 0, 3]);
    assert!(odd["final_spread"].is_null());
    assert!(column(&run, "regimes-opinions.csv", "network").iter().all(|cell| cell.to_string() != "odd"));
    assert_eq!(column(&run, "regimes-runs.csv", "raw")[5], &Cell::Text("No idea".into()));
    assert!(summary(&run).contains("3 of 6 runs of the default persona were dropped whole"));
}

#[test]
fn a_model_that_never_answers_gets_no_numbers_and_is_said_not_to_answer() {
    for kind in ["coupling", "coupling-factorial", "coupling-regimes", "coupling-blocks", "coupling-town-halls"] {
        let (run, _) = run(kind, "", |_| "I cannot say.".into());
        assert!(summary(&run).contains("not answering"), "{kind}");
        assert!(!run.json().to_string().contains("estimate"), "{kind}: {}", run.json());
    }
}

#[test]
fn a_model_that_mostly_does_not_answer_counts_neither_for_nor_against_the_paper() {
    let rule =
        |prompt: &str| if prompt.contains("forum") || prompt.contains("panel") { "No idea" } else { "60" }.into();
    let (run, _) = run("coupling-factorial", "", rule);
    assert_near(&run.json()["cells"][0]["gamma"], 0.0, 1e-9);
    assert!(summary(&run).contains("not answering"));
    assert!(column(&run, "published.csv", "holds").iter().all(|cell| **cell == Cell::Missing));
}

#[test]
fn at_the_ceiling_a_finding_cannot_be_told() {
    for kind in ["coupling-factorial", "coupling-blocks"] {
        let (run, _) = run(kind, "", |_| "98".into());
        assert!(summary(&run).contains("stays at one end of the scale"), "{kind}");
        assert!(holds(&run, "").len() > 2 && holds(&run, "").iter().all(Option::is_none), "{kind}");
    }
    assert_eq!(holds(&run("coupling-factorial", "", |_| "60".into()).0, "follows one"), [Some(false)]);
}

/// The fields at every depth that does not hang on one value, such as an estimate, which may be null.
fn fields(json: &Value) -> Vec<String> {
    let own = json.as_object().into_iter().flatten().filter(|(key, _)| *key != "cautions");
    let listed = |value: &Value| Vec::from_iter(value.as_array().into_iter().flatten().flat_map(fields));
    let mut all: Vec<_> = own.flat_map(|(key, value)| listed(value).into_iter().chain([key.clone()])).collect();
    all.sort();
    all
}

#[test]
fn the_json_has_the_same_fields_whether_or_not_the_model_answers() {
    let (societies, test) = ("replicates = 2\nrounds = 1", "design = { replicates = 2, rounds = 1 }");
    for (kinds, settings) in [
        (&["coupling", "coupling-factorial", "priors"][..], ""),
        (&["coupling-regimes", "coupling-blocks", "coupling-town-halls"], societies),
        (&["diagnosis", "battery", "interior-facts", "prior-prediction"], test),
    ] {
        for kind in kinds {
            let [(sound, _), (mute, _)] =
                [keeps_its_view, |_: &str| String::new()].map(|rule| run(kind, settings, rule));
            assert_eq!(fields(sound.json()), fields(mute.json()), "{kind}");
        }
    }
}
