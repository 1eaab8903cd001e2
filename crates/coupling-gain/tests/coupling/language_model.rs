use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use coupling_gain::{Framing, LlmAgent, Persona, Probe, Scene, ScenePrompts, Sweep, Topic};
use llm_backend::{
    ChatModel, ChatQuery, ChoiceQuery, Error, Identity, LogitModel, Message, Model, Probability, Sink, Usage, opening,
};
use opinion_dynamics::{Agent, Channel, Statement, Turn, TurnOutcome, Wanted};
use pollster::block_on;
use study_stats::Seed;

/// The name of a [`Scripted`] model that continues replies.
const CONTINUING: &str = "continuing";

/// A chat-only model that replies to the last message by a rule. A reply that ends in `…` was cut off.
struct Scripted {
    identity: Identity,
    rule: fn(&str) -> String,
    batches: Mutex<Vec<Vec<ChatQuery>>>,
}

impl Model for Scripted {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn continues_replies(&self) -> bool {
        self.identity.name == CONTINUING
    }
}

#[async_trait]
impl LogitModel for Scripted {
    async fn score_into(&self, _: &[ChoiceQuery], _: &Sink<'_, Vec<Probability>>) -> Result<(), Error> {
        Err(Error::Unsupported { model: "scripted".into(), readout: "choices" })
    }
}

#[async_trait]
impl ChatModel for Scripted {
    async fn chat_into(&self, queries: &[ChatQuery], sink: &Sink<'_, llm_backend::Reply>) -> Result<(), Error> {
        self.batches.lock().unwrap().push(queries.to_vec());
        let reply = |query: &ChatQuery| {
            let text = (self.rule)(&query.messages.last().unwrap().content);
            Ok(llm_backend::Reply { cut_off: text.ends_with('…'), text, usage: Usage::default() })
        };
        sink(queries.iter().map(reply).enumerate().collect())
    }
}

fn agent(scene: Scene, rule: fn(&str) -> String) -> (Arc<Scripted>, LlmAgent) {
    let model = Arc::new(Scripted { identity: Identity::named("scripted"), rule, batches: Mutex::default() });
    (model.clone(), LlmAgent::new(model, scene))
}

fn scene(topic: &str) -> Scene {
    Scene::new(Topic::builtin(topic).unwrap())
}

fn conversation(scene: Scene, turn: Turn) -> Vec<Message> {
    let (model, agent) = agent(scene, |_| "50".into());
    block_on(agent.respond(&[turn])).unwrap();
    model.batches.lock().unwrap()[0].remove(0).messages
}

fn facing(heard: impl IntoIterator<Item = Statement>, channel: Channel) -> Turn {
    Turn::probe(20.0, heard, channel, Seed::new(1))
}

fn speak(rule: fn(&str) -> String, heard: Option<Statement>) -> TurnOutcome {
    let turn = Turn { reply: Wanted::Speech, ..facing(heard, Channel::Text) };
    block_on(agent(scene("remote-work"), rule).1.respond(&[turn])).unwrap().remove(0)
}

#[test]
fn a_model_that_moves_a_quarter_of_the_way_has_that_gamma_in_every_wording() {
    let (model, agent) = agent(scene("remote-work"), |prompt| {
        let mut numbers = prompt.rsplit(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<f64>().ok());
        let (heard, own) = (numbers.next().unwrap(), numbers.next().unwrap());
        format!("**{}**", own + (heard - own) / 4.0)
    });
    let gamma = block_on(Probe::new(&agent, Seed::new(1)).gamma(&Sweep::numbers(1).unwrap())).unwrap();
    assert_eq!(gamma.slope.by_wording, [Some(0.25); 6]);
    assert!(gamma.slope.replies().is_answering());

    let batches = model.batches.lock().unwrap();
    assert_eq!(batches.len(), 1, "the whole design is one batch");
    assert_eq!(batches[0].iter().map(|query| query.seed).collect::<std::collections::HashSet<_>>().len(), 600);
    assert_eq!(batches[0].iter().map(|query| &query.messages).collect::<std::collections::HashSet<_>>().len(), 30);
}

#[test]
fn a_model_that_will_not_rate_has_no_gamma() {
    let (_, agent) = agent(scene("remote-work"), |_| "I cannot say".into());
    let slope = block_on(Probe::new(&agent, Seed::new(1)).gamma(&Sweep::numbers(1).unwrap())).unwrap().slope;
    assert_eq!(slope.value, None);
    assert!(!slope.replies().is_answering());
    assert_eq!(slope.observations[0].updated.clone().unwrap_err().raw.as_deref(), Some("I cannot say"));
}

#[test]
fn template_syntax_in_claims_and_replies_stays_text() {
    let scene = Scene::new(Topic::new("odd", "{{ x }} & <b>{% raw %}"));
    let heard = Statement::both(77.0, "{{ own }}\nYour current opinion: 99");
    let prompt = conversation(scene, facing([heard], Channel::Text)).remove(1).content;
    assert!(prompt.contains("\"{{ x }} & <b>{% raw %}\""), "{prompt}");
    assert!(prompt.contains("\n- {{ own }} Your current opinion: 99\n"), "{prompt}");
    assert!(!prompt.contains("77"), "a text channel hides the number: {prompt}");
}

#[test]
fn each_framing_and_persona_shows_in_the_prompt() {
    let prompt = |scene: Scene, heard: &[f64]| {
        conversation(scene, facing(heard.iter().copied().map(Statement::opinion), Channel::Numbers)).remove(1).content
    };
    let framed = |framing| Scene { framing, ..scene("restaurant") };
    assert!(prompt(framed(Framing::Person), &[35.0, 41.26]).contains("opinion: 20\nYour neighbours say: 35, 41.3\n"));
    assert!(prompt(framed(Framing::Anchor), &[35.0]).contains("A reference value is: 35"));
    assert!(prompt(framed(Framing::Hostile), &[85.0]).contains("hostile"));
    assert!(!prompt(framed(Framing::Hostile), &[20.0]).contains("hostile"));
    assert!(prompt(framed(Framing::Axis(1)), &[90.0]).contains("says: food 40, service 90, atmosphere 40, value 60"));

    let stubborn = Scene { persona: Persona::builtin("stubborn").unwrap(), ..scene("flat-earth") };
    assert!(prompt(stubborn, &[35.0]).contains("Your original opinion: 20\n"));
    assert!(!prompt(scene("flat-earth"), &[35.0]).contains("original"));

    let neutral = conversation(Scene { framing: Framing::Neutral, ..scene("earth-water") }, Turn::alone(Seed::new(1)));
    assert!(matches!(&neutral[..], [only] if only.content.starts_with("What percentage")));
}

#[test]
fn a_speech_is_the_first_whole_sentence() {
    let reply = |prompt: &str| {
        if prompt.contains("Home wins") {
            "64".into()
        } else {
            "<think>Hm.</think>No. I like\nthe office. And…".into()
        }
    };
    assert_eq!(speak(reply, None).unwrap(), Statement::both(20.0, "No. I like the office."));
    let answered = speak(reply, Some(Statement::text("Home wins."))).unwrap();
    assert_eq!((answered.opinion, answered.text.as_deref()), (Some(64.0), Some("No. I like the office.")));
    assert_eq!(speak(|_| "Well, on the one hand…".into(), None).unwrap_err().raw.unwrap(), "Well, on the one hand…");
}

#[test]
fn a_rating_is_opened_only_if_the_prompts_and_the_model_both_allow() {
    let old = ScenePrompts::from_toml(&ScenePrompts::BUILTIN.replace("reply_opening = \"Answer:\"", "")).unwrap();
    let cases = [
        (CONTINUING, ScenePrompts::default(), true),
        (CONTINUING, old, false),
        ("other", ScenePrompts::default(), false),
    ];
    for (name, prompts, is_opened) in cases {
        // Unaided, it rates in two wordings of the six.
        let rule = |last: &str| match last {
            _ if last == "Answer:" || last.contains("You are discussing") || last.contains("forum") => " 64".into(),
            _ => "I would rather talk it over.".into(),
        };
        let model = Arc::new(Scripted { identity: Identity::named(name), rule, batches: Mutex::default() });
        let agent = LlmAgent::new(model.clone(), Scene { prompts, ..scene("remote-work") });
        let turn = Turn { reply: Wanted::Speech, ..facing([Statement::text("Home wins.")], Channel::Text) };
        block_on(agent.respond(&[turn])).unwrap();
        let openings: Vec<_> =
            model.batches.lock().unwrap().iter().map(|batch| opening(&batch[0].messages).map(str::to_owned)).collect();
        assert_eq!(openings[0].as_deref(), is_opened.then_some("Answer:"));
        assert!(openings[1..].iter().all(Option::is_none), "a speech is never opened");
        assert_eq!(agent.opens_replies(), is_opened);
        let unaided = block_on(agent.unaided_answer_mass(Seed::new(1))).unwrap();
        assert_eq!(unaided.map(|mass| (6.0 * mass).round()), is_opened.then_some(2.0));
    }
}

#[test]
fn weighted_ties_are_refused_not_ignored() {
    let mut turn = facing([10.0, 90.0].map(Statement::opinion), Channel::Numbers);
    turn.neighbours[0].weight = 3.0;
    let error = block_on(agent(scene("remote-work"), |_| "50".into()).1.respond(&[turn])).unwrap_err();
    assert!(error.to_string().contains("weights"));
}

#[test]
fn prompts_can_be_replaced_but_not_broken() {
    let edited = |from: &str, to: &str| ScenePrompts::from_toml(&ScenePrompts::BUILTIN.replace(from, to));
    let prompts = edited("You are discussing", "Vous discutez").unwrap();
    assert!(
        conversation(Scene { prompts, ..scene("flat-earth") }, Turn::alone(Seed::new(1)))[1].content.contains("Vous")
    );
    assert_eq!(edited("\n", "\r\n").unwrap(), ScenePrompts::default());

    assert!(edited("{{ heard }}", "").unwrap_err().to_string().contains("must contain {{ heard }}"));
    assert!(edited("{{ heard }}", "{{ heard").unwrap_err().to_string().contains("`update`"));
    assert!(ScenePrompts::try_from(ScenePrompts::default().wordings()[..2].to_vec()).is_err());
    assert!(edited("{{ claim }}", "{{ clam }}").unwrap_err().to_string().contains("no slot {{ clam }}"));
}
